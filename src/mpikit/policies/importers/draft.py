"""The policy that an import builds up, and the places in its sources."""

from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.admission import amount_fault
from mpikit.model.errors import MpikitError
from mpikit.model.fields import FieldPath, Json, Object, format_path, value_at, with_value
from mpikit.model.finding import Location
from mpikit.model.quantity import Quantity, QuantityError
from mpikit.model.terms import Key
from mpikit.model.wording import with_hint
from mpikit.policies.document import VERSION
from mpikit.text import Document

EVERYWHERE = ""
"""The namespace pattern of the policy's top level."""

_ORDER = ("defaults", "containerDefaults", "min", "max", "maxRatio", "required", "pod", "jobMax")


class SourceValue:
    """A value in a source, which knows its line. A wrong type is an error that names it."""

    def __init__(self, document: Document, path: FieldPath, value: Json) -> None:
        self.document = document
        self.path = path
        self.value = value

    def __getitem__(self, key: str) -> "SourceValue":
        return SourceValue(
            self.document, (*self.path, key), self._of_type(dict, "a mapping").get(key)
        )

    def items(self) -> Iterator[tuple[str, "SourceValue"]]:
        return ((key, self[key]) for key in self._of_type(dict, "a mapping"))

    def elements(self) -> Iterator["SourceValue"]:
        for index, item in enumerate(self._of_type(list, "a list")):
            yield SourceValue(self.document, (*self.path, index), item)

    @property
    def text(self) -> str:
        return str(self._of_type(str, "a string"))

    @property
    def location(self) -> Location:
        return self.document.locate(self.path)

    def amount(self, resource: str = "") -> Quantity:
        try:
            amount = Quantity.parse(self.value)
        except QuantityError as error:
            raise self.error(with_hint(str(error), error.hint)) from None
        if fault := amount_fault(resource, amount):
            raise self.error(f"{amount} {fault}")
        return amount

    def error(self, message: str) -> MpikitError:
        return MpikitError(f"{self.location}: {format_path(self.path)}: {message}")

    def _of_type(self, kind: type, name: str) -> Json:
        if self.value is not None and not isinstance(self.value, kind):
            raise self.error(f"expected {name}")
        return self.value or kind()


class Caveat(NamedTuple):
    """Something that the policy does not carry, or carries differently."""

    location: Location
    message: str


class _Value(NamedTuple):
    amount: Quantity
    source: SourceValue


class PolicyDraft:
    def __init__(self) -> None:
        self.notes: list[Caveat] = []
        self._amounts: dict[str, dict[Key, _Value]] = {}
        self._words: dict[str, Object] = {}
        self._required: dict[str, dict[Key, list[str]]] = {}

    def note(self, source: SourceValue, message: str) -> None:
        if (note := Caveat(source.location, message)) not in self.notes:
            self.notes.append(note)

    def choose(self, namespace: str, key: str, word: str) -> None:
        self._words.setdefault(namespace, {})[key] = word

    def require(self, namespace: str, key: Key, resource: str) -> None:
        names = self._required.setdefault(namespace, {}).setdefault(key, [])
        if resource not in names:
            names.append(resource)

    def bound(self, namespace: str, key: Key, amount: Quantity, source: SourceValue) -> None:
        """Kubernetes enforces every object of a namespace, so the tightest bound stands."""
        amounts = self._amounts.setdefault(namespace, {})
        tightest = max if "min" in key[:-1] else min
        offers = [_Value(amount, source), *([amounts[key]] if key in amounts else [])]
        amounts[key] = tightest(offers, key=lambda offer: offer.amount)

    def default(self, namespace: str, key: Key, amount: Quantity, source: SourceValue) -> None:
        first = self._amounts.setdefault(namespace, {}).setdefault(key, _Value(amount, source))
        if first.amount != amount:
            message = f"a second default for {key[-1]}; kept {first.amount}"
            self.note(source, f"{message} of {first.source.location}")

    def document(self) -> Object:
        namespaces = {*self._amounts, *self._words, *self._required} - {EVERYWHERE}
        scopes = [
            {"name": name.removesuffix("-*"), "match": {"namespaces": [name]}, **self._layer(name)}
            # A pattern comes first, so that a namespace's own record wins.
            for name in sorted(namespaces, key=lambda name: ("*" not in name, name))
            if self._amounts.get(name) or self._required.get(name)
        ]
        document = {"version": VERSION, **self._layer(EVERYWHERE)}
        return {**document, "scopes": scopes} if scopes else document

    def _layer(self, namespace: str) -> Object:
        amounts = self._amounts.get(namespace, {})
        in_force = self._amounts.get(EVERYWHERE, {}) | amounts
        layer: Object = {}
        for key, value in amounts.items():
            layer = with_value(layer, key, _as_written(key, self._fitted(key, value, in_force)))
        for key, names in self._required.get(namespace, {}).items():
            layer = with_value(layer, key, names)
        ordered = {key: value_at(layer, (key,)) for key in _ORDER if key in layer}
        return {**self._words.get(namespace, {}), **ordered}

    def _fitted(self, key: Key, value: _Value, in_force: dict[Key, _Value]) -> Quantity:
        """A policy refuses a default outside its bounds, which its sources may well have."""
        if key[0] not in ("defaults", "containerDefaults"):
            return value.amount
        name, amount = key[-1], value.amount
        for ceiling in (("max", name), (key[0], "limits", name)):
            amount = min(amount, in_force.get(ceiling, value).amount)
        if floor := in_force.get(("min", name)):
            amount = max(amount, floor.amount)
        ratio, limit = in_force.get(("maxRatio", name)), in_force.get((key[0], "limits", name))
        if key[1] == "requests" and ratio and ratio.amount and limit:
            highest = min(limit.amount, in_force.get(("max", name), limit).amount)
            grain = 10**6 if name == "cpu" else 10**9  # Millicores, or whole bytes.
            grains = -(-highest.nanos * 10**9 // (ratio.amount.nanos * grain))
            amount = max(amount, min(highest, Quantity(grains * grain, highest.notation)))
        if amount != value.amount:
            message = f"the {name} default of {value.amount} breaks a bound; carried as {amount}"
            self.note(value.source, message)
        return amount


def _as_written(key: Key, amount: Quantity) -> Json:
    """Canonical form would have a ratio of `1500m`, and `2k` pods."""
    if amount.whole is not None and (str(amount).isdigit() or key[-1] == "pods"):
        return amount.whole
    return amount.nanos / 10**9 if "maxRatio" in key and amount.units < 10**6 else str(amount)

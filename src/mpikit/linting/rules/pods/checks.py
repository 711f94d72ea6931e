"""The terms in which the tables of pod validation are written.

A check takes a value and its path. It passes over a value of another type than it expects,
which can only be a placeholder, and costs nothing for a field that is absent.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from mpikit.linting.rule import Problem
from mpikit.linting.rules.pods.formats import Format
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.job import Job, Role
from mpikit.model.placeholder import has_placeholder
from mpikit.model.spelling import closest
from mpikit.model.wording import listed
from mpikit.schemas.wording import field_name, shown

Check: TypeAlias = Callable[[Json, FieldPath], Iterable[Problem]]

MAX_INT32 = 2**31 - 1

_MOST_TO_GUESS_AMONG = 100


def on_pods(job: Job, check: Check) -> Iterator[Problem]:
    for role in job.roles:
        yield from check(role.pod, (*role.at, "spec"))


def on_containers(job: Job, check: Check) -> Iterator[Problem]:
    for role in job.roles:
        for at, container in role.containers():
            yield from check(container, at)


def record(*whole: Check, **fields: Check) -> Check:
    """Apply some checks to a mapping as a whole, and others to the fields that they name."""

    def check(value: Json, at: FieldPath) -> Iterable[Problem]:
        problems: list[Problem] = []
        if isinstance(value, dict):
            for key, item in value.items():
                if key in fields:
                    problems += fields[key](item, (*at, key))
            for other in whole:
                problems += other(value, at)
        return problems

    return check


def each(item_check: Check, *whole: Check) -> Check:
    """Apply one check to every item of a list, and others to the list as a whole."""

    def check(value: Json, at: FieldPath) -> Iterable[Problem]:
        problems: list[Problem] = []
        if isinstance(value, list):
            for index, item in enumerate(value):
                problems += item_check(item, (*at, index))
            for other in whole:
                problems += other(value, at)
        return problems

    return check


def entries(keys: Format, values: Format | None = None) -> Check:
    """Check the keys and the values of a mapping such as `labels`."""

    def check(value: Json, at: FieldPath) -> Iterator[Problem]:
        for key, item in value.items() if isinstance(value, dict) else ():
            if not keys.accepts(key) and not has_placeholder(key):
                yield Problem((*at, key), f"{shown(key)} is not {keys.noun}", keys.advice, True)
            elif values and not values.accepts(item):
                yield Problem((*at, key), f"{shown(item)} is not {values.noun}", values.advice)

    return check


def text(form: Format, *, or_empty: bool = True) -> Check:
    """Check a string's form. In most fields, Kubernetes takes an empty one for absent."""

    def check(value: Json, at: FieldPath) -> Iterable[Problem]:
        if not isinstance(value, str) or form.accepts(value) or (or_empty and not value):
            return ()
        return (Problem(at, f"{field_name(at)} {shown(value)} is not {form.noun}", form.advice),)

    return check


def between(lowest: int, highest: int | None = None) -> Check:
    allowed = f"{lowest} or more" if highest is None else f"a number from {lowest} to {highest}"

    def check(value: Json, at: FieldPath) -> Iterable[Problem]:
        if isinstance(value, int) and (value < lowest or (highest is not None and value > highest)):
            return (Problem(at, f"{field_name(at)} cannot be {value}", f"use {allowed}"),)
        return ()

    return check


def one_of(*words: str) -> Check:
    """Check an enum that Kubernetes' OpenAPI leaves open."""

    def check(value: Json, at: FieldPath) -> Iterable[Problem]:
        if value in words:
            return ()
        meant = closest(value, words)
        hint = f"did you mean {meant}?" if meant else f"use {listed(words)}"
        fix = Fix((Set(at, meant),), safe=meant.lower() == value.lower()) if meant else None
        return (Problem(at, f"{field_name(at)} cannot be {shown(value)}", hint, fix=fix),)

    return check


def needs(*keys: str) -> Check:
    """Require fields to be there and not empty."""

    def check(value: Object, at: FieldPath) -> Iterator[Problem]:
        for key in keys:
            if not value.get(key):
                message = f"{key} is empty" if key in value else f"{field_name(at)} has no {key}"
                yield Problem((*at, key), message, f"Kubernetes needs it: set {key}", on_key=True)

    return check


def never(reason: str, hint: str = "remove it") -> Check:
    """Refuse a field, unless it is an empty list or string."""

    def check(value: Json, at: FieldPath) -> Iterable[Problem]:
        if value in ("", []):
            return ()
        return (Problem(at, f"{field_name(at)} {reason}", hint, on_key=True),)

    return check


def at_most_one(*keys: str) -> Check:
    def check(value: Object, at: FieldPath) -> Iterable[Problem]:
        given = [key for key in value if key in keys and value[key] not in ("", [])]
        return exclusive(given, at)

    return check


def exactly_one(*keys: str) -> Check:
    def check(value: Object, at: FieldPath) -> Iterable[Problem]:
        if given := [key for key in value if key in keys and value[key] not in ("", [])]:
            return exclusive(given, at)
        hint = f"give it one of {listed(keys)}"
        return (Problem(at, f"{field_name(at)} is incomplete", hint, on_key=True),)

    return check


def exclusive(given: Sequence[str], at: FieldPath) -> Iterable[Problem]:
    """Refuse the second of the fields `given`, which exclude each other."""
    if len(given) < 2:
        return ()
    message = f"{field_name(at)} cannot have both {given[0]} and {given[1]}"
    return (Problem((*at, given[1]), message, "keep one", True, because=((*at, given[0]),)),)


def distinct(key: str) -> Check:
    """Require that no two items of a list have the same value under `key`."""

    def check(items: list[Object], at: FieldPath) -> Iterable[Problem]:
        if len(items) < 2:
            return ()
        return repeats(((*at, index, key), item.get(key)) for index, item in enumerate(items))

    return check


def repeats(values: Iterable[tuple[FieldPath, Json]]) -> Iterator[Problem]:
    """Refuse each value that came before."""
    first_at: dict[Json, FieldPath] = {}
    for at, value in values:
        if value and first_at.setdefault(value, at) != at:
            owner = field_name(first_at[value][:-1])
            message = f"{owner} already has the {field_name(at)} {shown(value)}"
            yield Problem(at, message, "change one of them, or remove it")


def depending_on(key: str, table: Mapping[str, Check], default: str = "") -> Check:
    """Check a mapping in the way that the word under `key` calls for."""

    def check(value: Object, at: FieldPath) -> Iterator[Problem]:
        if chosen := table.get(value.get(key) or default):
            yield from resting_on((*at, key), chosen(value, at))

    return check


def resting_on(ground: FieldPath, problems: Iterable[Problem]) -> Iterator[Problem]:
    for problem in problems:
        yield problem._replace(because=(*problem.because, ground))


class Declared:
    """The named items of one of a pod's lists, which its containers refer to."""

    def __init__(self, role: Role, key: str, noun: str, added: Iterable[str] = ()) -> None:
        """The operator puts in the `added` ones."""
        own = [item.get("name", "") for item in role.pod.get(key, ())]
        self.at: FieldPath = (*role.at, "spec", key)
        self.indexes = {name: index for index, name in reversed(list(enumerate(own)))}
        self._names = {*own, *added}
        self._noun = noun
        self._next: FieldPath = (*self.at, len(own), "name")
        self._is_known = all(name and not has_placeholder(name) for name in own)

    def check(self, name: str, at: FieldPath) -> Iterator[Problem]:
        """Yield the problem with a reference to `name`, if it leads nowhere."""
        if name in self._names or not self._is_known:
            return
        meant = closest(name, self._names) if len(self._names) <= _MOST_TO_GUESS_AMONG else None
        hint = f"did you mean {meant}?" if meant else f"add it to the pod's {self.at[-1]}"
        fix = Fix((Set(at, meant),), safe=False) if meant else None
        message = f"the pod has no {self._noun} named {shown(name)}"
        yield Problem(at, message, hint, fix=fix, because=(self._next,))

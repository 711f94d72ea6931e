"""What a policy says to one role of one job, once its scopes have been merged."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

Key: TypeAlias = tuple[str, ...]
"""A key of the policy document, such as `("pod", "max", "memory")`."""

EVERY_RESOURCE = "*"
"""Stands for the resource under `missingLimit`, where the policy gives one word for all."""


class Term(NamedTuple):
    """One value of a policy, and where it is written."""

    value: Any
    file: str
    line: int
    scope: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def cite(self, noun: str) -> str:
        """Name this term in a sentence: `the max of scope research, policy.yaml:12`."""
        owner = f"scope {self.scope}" if self.scope else "the policy"
        return f"the {noun} of {owner}, {self.place}"


class Terms:
    """Layers of terms, of which the later win, key by key."""

    def __init__(self, layers: Iterable[Mapping[Key, Term]] = ()) -> None:
        self._groups: dict[Key, dict[str, Term]] = {}
        for layer in layers:
            for key, term in layer.items():
                if key[-1] == EVERY_RESOURCE:
                    self._groups.pop(key[:-1], None)
                self._groups.setdefault(key[:-1], {})[key[-1]] = term

    def under(self, *group: str) -> Mapping[str, Term]:
        return self._groups.get(group) or {}

    def get(self, *key: str) -> Term | None:
        return self.under(*key[:-1]).get(key[-1])

    @property
    def clamps(self) -> bool:
        term = self.get("onExceed")
        return term is not None and term.value == "clamp"

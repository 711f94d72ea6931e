"""Which jobs and roles a part of the policy speaks to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Object
from mpikit.model.job import RoleName
from mpikit.model.placeholder import has_placeholder
from mpikit.model.terms import Key, Term

_LONGEST_NAMESPACE = 63


class Scope(NamedTuple):
    """The top level is the scope without a name or a condition."""

    terms: Mapping[Key, Term]
    paths: Mapping[Key, FieldPath]
    """Where each term stands in the document."""
    name: str = ""
    namespaces: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    roles: tuple[RoleName, ...] = tuple(RoleName)

    @property
    def is_unconditional(self) -> bool:
        return not (self.namespaces or self.names or self.labels)

    @property
    def may_loosen(self) -> bool:
        """Authors choose their jobs' names and labels, but not the namespaces open to them."""
        return bool(self.namespaces) or self.is_unconditional

    def meets(self, other: "Scope") -> bool:
        """Tell whether the two scopes seem to have a namespace in common."""
        pairs = [(ours, theirs) for ours in self.namespaces for theirs in other.namespaces]
        return not pairs or any(fnmatchcase(a, b) or fnmatchcase(b, a) for a, b in pairs)

    def matches(self, metadata: Object, namespace: str | None, placeholders: bool) -> bool | None:
        """Return None where the answer rests on a namespace or a text that is not known."""
        if self.is_unconditional:
            return True
        labels = metadata.get("labels") or {}
        name = metadata.get("name") or metadata.get("generateName") or ""
        tests: list[tuple[object, tuple[str, ...]]] = []
        tests += [(labels.get(key), (pattern,)) for key, pattern in self.labels]
        tests += [(name, self.names)] if self.names else []
        tests += [(namespace, self.namespaces)] if self.namespaces and namespace else []
        is_known = bool(namespace) or not self.namespaces
        for text, patterns in tests:
            if placeholders and has_placeholder(text):
                is_known = False
            elif not isinstance(text, str) or not any(fnmatchcase(text, p) for p in patterns):
                return False
        return is_known or None


class ScopeIndex:
    """Finds the scopes that meet one, without trying every pair.

    Two patterns can meet only if the plain text that begins one also begins the other.
    """

    def __init__(self, scopes: Sequence[Scope]) -> None:
        self._by_stem: defaultdict[str, list[Scope]] = defaultdict(list)
        self._by_start: defaultdict[str, list[Scope]] = defaultdict(list)
        for scope in scopes:
            for stem in _stems(scope):
                self._by_stem[stem].append(scope)
                for end in range(len(stem)):
                    self._by_start[stem[:end]].append(scope)

    def of(self, scope: Scope) -> Iterator[Scope]:
        """Those that meet every scope come last."""
        for stem in _stems(scope):
            shorter = (self._by_stem.get(stem[:end], ()) for end in range(len(stem), -1, -1))
            for others in (self._by_start.get(stem, ()), *shorter):
                yield from filter(scope.meets, others)


def _stems(scope: Scope) -> set[str]:
    patterns = scope.namespaces or ("*",)
    return {re.split(r"[*?[]", pattern[:_LONGEST_NAMESPACE])[0] for pattern in patterns}

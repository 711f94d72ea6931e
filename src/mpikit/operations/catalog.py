"""Every rule's manual. Each stands beside the code that raises it, in whichever layer that is."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from mpikit.caching import remembered
from mpikit.model.finding import Severity
from mpikit.model.manual import DECLARED, Manual

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache

_HOMES = (  # The cheapest to import come first.
    "text",
    "conversion",
    "fitting.verdicts",
    "linting.served",
    "linting.suppression",
    "schemas.values",
    "schemas.unknown",
    "text.templates.actions",
    "linting.rules",
    "resolver.resolve",
    "policies",
    "schemas.authority",
)


class _Catalog(Mapping[str, Manual]):
    """Imports no more than it takes to find a name, as most runs ask for few or none."""

    def __getitem__(self, name: str) -> Manual:
        for home in _HOMES:
            if name in DECLARED:
                break
            import_module(f"mpikit.{home}")
        return DECLARED[name]

    def __iter__(self) -> Iterator[str]:
        for home in _HOMES:
            import_module(f"mpikit.{home}")
        return iter(sorted(DECLARED))

    def __len__(self) -> int:
        return sum(1 for _ in self)


MANUALS: Mapping[str, Manual] = _Catalog()


class _Remembered(_Catalog):
    def __init__(self, cache: "Cache") -> None:
        self._cache = cache

    def __getitem__(self, name: str) -> Manual:
        found = remembered(self._cache, ("manual", name), lambda: MANUALS.get(name))
        if found is None:
            raise KeyError(name)
        return Manual(name, Severity(found[1]), found[2])


def manuals(cache: "Cache | None") -> Mapping[str, Manual]:
    """Return `MANUALS`, in a form that imports no rule if the cache has its manual."""
    return _Remembered(cache) if cache else MANUALS

"""Which old item of a list each new item continues."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable

from mpikit.model.fields import Json, same


def match_items(old: list[Json], new: list[Json], known: dict[int, int]) -> dict[int, int]:
    """Map indexes in `new` to indexes in `old`, starting from the pairs that are `known`."""
    pairs = _Pairs(old, new, known)
    pairs.add_equal_ends()
    if len(pairs.matches) < len(new):
        pairs.add_alike(_name)
        pairs.add_alike(repr)
        pairs.add_replacements()
    return pairs.matches


def _name(item: Json) -> str | None:
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) else None


class _Pairs:
    def __init__(self, old: list[Json], new: list[Json], known: dict[int, int]) -> None:
        self.old, self.new = old, new
        self.matches = dict(known)
        self.taken = set(known.values())

    def add(self, new: int, old: int) -> None:
        if new not in self.matches and old not in self.taken:
            self.matches[new] = old
            self.taken.add(old)

    def add_equal_ends(self) -> None:
        """Words repeat in a command, so what lies around a change is matched by position."""
        new, old = range(len(self.new)), range(len(self.old))
        # The end comes first: of `-x A -x B`, it is `-x A` that goes, rather than `A -x`.
        self._add_while_equal(zip(reversed(new), reversed(old), strict=False))
        self._add_while_equal(zip(new, old, strict=False))

    def _add_while_equal(self, pairs: Iterable[tuple[int, int]]) -> None:
        for new, old in pairs:
            if not same(self.new[new], self.old[old]):
                return
            self.add(new, old)

    def add_alike(self, trait: Callable[[Json], Hashable]) -> None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for old, item in enumerate(self.old):
            if old not in self.taken and (key := trait(item)) is not None:
                waiting[key].append(old)
        for new, item in enumerate(self.new):
            if new not in self.matches and (queue := waiting.get(trait(item))):
                self.add(new, queue.popleft())

    def add_replacements(self) -> None:
        """An item that stands where an unmatched one stood is that item, changed."""
        old = -1
        for new, item in enumerate(self.new):
            is_stranger = _name(item) is not None and len(self.new) != len(self.old)
            if old + 1 < len(self.old) and not is_stranger:
                self.add(new, old + 1)
            old = self.matches.get(new, old)

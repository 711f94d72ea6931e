"""Guessing which known word a mistyped one stands for."""

from collections.abc import Iterable


def closest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that `word` most likely misspells, if any is near enough."""
    folded = _folded(word)
    allowed = 0 if len(folded) < 3 else 1 if len(folded) < 7 else 2 if len(folded) < 14 else 3
    candidates = (
        (_distance(folded, _folded(candidate)), candidate)
        for candidate in known
        if abs(len(_folded(candidate)) - len(folded)) <= allowed
    )
    distance, best = min(candidates, default=(allowed + 1, ""))
    return best if distance <= allowed else None


def _folded(word: str) -> str:
    return word.casefold().replace("_", "").replace("-", "")


def _distance(left: str, right: str) -> int:
    """Count the insertions, deletions, substitutions and swaps of neighbours between two words."""
    older: list[int] = []
    old = list(range(len(right) + 1))
    for i, a in enumerate(left, 1):
        row = [i]
        for j, b in enumerate(right, 1):
            cost = min(old[j] + 1, row[-1] + 1, old[j - 1] + (a != b))
            if i > 1 and j > 1 and a == right[j - 2] and b == left[i - 2]:
                cost = min(cost, older[j - 2] + 1)
            row.append(cost)
        older, old = old, row
    return old[-1]

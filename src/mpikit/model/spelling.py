"""Guessing which known word a mistyped one stands for."""

from collections.abc import Iterable


def closest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that `word` most likely misspells, if any is near enough."""
    folded = _folded(word)
    allowed = 0 if len(folded) < 3 else 1 if len(folded) < 7 else 2 if len(folded) < 14 else 3
    candidates = [each for each in known if abs(len(_folded(each)) - len(folded)) <= allowed]
    if not candidates:
        return None
    from rapidfuzz.distance import OSA  # Edits, with a swap of neighbours counted as one.

    distance, best = min((OSA.distance(folded, _folded(each)), each) for each in candidates)
    return best if distance <= allowed else None


def _folded(word: str) -> str:
    return word.casefold().replace("_", "").replace("-", "")

"""The order of a mapping's keys: old ones stay where they are, and new ones fit in between."""

from mpikit.text.editing.draft import Draft


def in_natural_order(drafts: list[Draft], first_free: int) -> list[Draft]:
    """Order `drafts`, which come in the order that the change suggests.

    A new key follows the key that it follows there, unless that would put it after the key that it
    precedes there. It never takes a place before `first_free`.
    """
    if [draft.place for draft in drafts] == list(range(len(drafts))):  # As most mappings are.
        return drafts
    rank: dict[Draft, float] = {}
    waiting: list[Draft] = []
    previous = -1
    for draft in drafts:
        if draft.place is None:
            waiting.append(draft)
            continue
        if waiting:
            gap = max(min(previous + 0.5, draft.place - 0.5), first_free - 0.5)
            rank.update(dict.fromkeys(waiting, previous if previous == draft.place else gap))
            waiting.clear()
        rank[draft] = previous = draft.place
    rank.update(dict.fromkeys(waiting, max(rank.values(), default=0) + 0.5))
    return sorted(drafts, key=rank.__getitem__)

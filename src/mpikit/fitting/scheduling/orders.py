"""Whether the pods all get a node, in whichever order they come and whichever node is picked.

The scheduler scores nodes by things that no snapshot shows, and never moves a pod. So any choice
that its filters allow is taken to be possible. Only a board whose outlook is open is searched.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from mpikit.fitting.scheduling.board import LAUNCHER, WORKER, Board
from mpikit.fitting.scheduling.outlook import Outlook
from mpikit.fitting.trial import Answer

_MOST_EFFORT = 1_500_000
"""Looks at a site, in one search. It stands in for a clock, so that verdicts repeat."""
_EFFORT_PER_BOARD = 50


class Ending(NamedTuple):
    answer: Answer
    board: Board
    """One way for it to end: a bad one, if there is any."""
    success: Board | None = None


class _ExhaustedError(Exception):
    pass


def one_ending(start: Board) -> Board:
    """Finish a board in an order that is hard on the launcher."""
    return _played(start, _crowding(start))


def endings(start: Board) -> Ending:
    first = one_ending(start)
    try:
        other = _search(start, is_complete=not first.is_complete)
    except _ExhaustedError:
        return Ending(Answer.UNSURE, first)
    if other is None:
        return Ending(Answer.YES if first.is_complete else Answer.NO, first)
    bad, good = (other, first) if first.is_complete else (first, other)
    return Ending(Answer.SOMETIMES, bad, good)


def _search(start: Board, *, is_complete: bool) -> Board | None:
    """Return a finished board that is complete, or one that is not; None if there is none."""
    seen: set[Hashable] = set()
    stack, effort = [iter([start])], 0
    while stack:
        board = next(stack[-1], None)
        if board is None:
            stack.pop()
            continue
        if (position := board.position) in seen:
            continue
        seen.add(position)
        outlook = Outlook(board)
        is_hopeless = outlook.must_fail() if is_complete else outlook.must_succeed()
        effort += outlook.effort + _EFFORT_PER_BOARD
        if not is_hopeless:
            finished = _played(board, _sparing(board) if is_complete else _crowding(board))
            if finished.is_complete == is_complete:
                return finished
            stack.append(_moves(board))
            effort += 10 * len(board.terrain.sites)
        if effort > _MOST_EFFORT:
            raise _ExhaustedError
    return None


def _moves(board: Board) -> Iterator[Board]:
    for role in filter(board.is_due, (LAUNCHER, WORKER)):
        for index in board.distinct(board.open_sites(role)):
            yield board.after(role, index)


def _crowding(board: Board) -> dict[int, int]:
    """Return the workers for each site that would just shut the launcher out."""
    sites = board.open_sites(LAUNCHER) if board.left[LAUNCHER] else []
    return {index: board.spare(index) + 1 for index in sites}


def _sparing(board: Board) -> dict[int, int]:
    """Return the workers for each site that leave the launcher its cheapest place."""
    limits = {index: board.room(index) for index in range(len(board.terrain.sites))}
    if board.left[LAUNCHER] and (sites := board.open_sites(LAUNCHER)):
        cheapest = min(sites, key=lambda index: board.room(index) - board.spare(index))
        limits[cheapest] = board.spare(cheapest)
    return limits


def _played(start: Board, first: Mapping[int, int]) -> Board:
    """Finish a board. The workers come first, as they do from the controller."""
    board = start.copy()
    everywhere = dict.fromkeys(range(len(board.terrain.sites)), board.left[WORKER])
    _fill(board, first)
    _fill(board, everywhere)
    if board.is_due(LAUNCHER) and (sites := board.open_sites(LAUNCHER)):
        board.place(LAUNCHER, sites[0])
        _fill(board, everywhere)
    return board


def _fill(board: Board, limits: Mapping[int, int]) -> None:
    """Go round until no worker is taken: under a spread, each may open a site for the next."""
    left, before = dict(limits), None
    while board.left[WORKER] not in (0, before):
        before = board.left[WORKER]
        for index in left:
            while left[index] and board.left[WORKER] and board.allows(WORKER, index):
                board.place(WORKER, index)
                left[index] -= 1
        left = {index: more for index, more in left.items() if more and board.room(index) > 0}

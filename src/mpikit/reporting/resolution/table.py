"""One small table for each job: a row for each role's pod, and the total."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from mpikit.model import footprint
from mpikit.model.admission import STANDARD
from mpikit.model.job import Role
from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_exclusive, is_hugepages
from mpikit.model.shape import display_name
from mpikit.model.wording import counted
from mpikit.operations.resolve import ResolvedJob
from mpikit.reporting.escaping import printable

_LEGEND = {
    " / ": "a / b is request / limit",
    "+": "+ means that some container has no limit",
    "~": "~ is rounded",
}


class Row(NamedTuple):
    label: str
    pods: int
    amounts: footprint.Footprint
    limited: frozenset[str]
    """The resources for which every container has a limit."""


def rows_of(job: ResolvedJob) -> list[Row]:
    """Return a row for one pod of each role, and last the job's total."""
    rows = [
        Row(role.name.value, job.pods(role), footprint.of_pod(role.pod), _limited(role))
        for role in job.resolution.job.roles
    ]
    running = [row for row in rows if row.pods]
    return [*rows, sum_of(running)._replace(amounts=job.total)]


def job_table(job: ResolvedJob, rows: Sequence[Row]) -> str:
    resolved = job.resolution.job
    size = counted(job.workers, "worker")
    if job.workers:
        size += f" with {counted(resolved.known_slots or 0, 'slot')}{' each' * (job.workers > 1)}"
    name = display_name(job.source.manifest) or "(no name)"
    verdict = " (rejected)" if job.resolution.rejected else ""
    return _table(f"{name} ({job.place(())}, {resolved.shape}): {size}{verdict}", rows)


def sum_of(rows: Sequence[Row]) -> Row:
    amounts = footprint.total(row.amounts for row in rows)
    limited = frozenset.intersection(*(row.limited for row in rows))
    return Row("total", sum(row.pods for row in rows), amounts, limited)


def grand_total(jobs: int, total: Row) -> str:
    return _table(f"All {jobs:,} jobs", [total])


def marks_in(rows: Iterable[Row]) -> frozenset[str]:
    """Return the marks in these rows that the legend must explain."""
    cells = " ".join(_cell(row, name) for row in rows for name in _columns([row]))
    return frozenset(mark for mark in _LEGEND if mark in cells)


def legend(marks: Container[str]) -> str:
    keys = [meaning for mark, meaning in _LEGEND.items() if mark in marks]
    return "; ".join(["A role's row is one pod", *keys]) + ".\n"


def _limited(role: Role) -> frozenset[str]:
    limits = [frozenset(footprint.written(each).limits) for _, each in role.containers()]
    shared = frozenset(footprint.written(role.pod).limits)
    return shared | frozenset.intersection(*limits) if limits else shared


def _table(title: str, rows: Sequence[Row]) -> str:
    names = _columns(rows)
    grid = [["role", "pods", *map(printable, names)]]
    grid += [[row.label, f"{row.pods:,}", *(_cell(row, name) for name in names)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in grid)
    return "\n".join([printable(title), *lines]) + "\n"


def _columns(rows: Sequence[Row]) -> list[str]:
    names = {name for row in rows for amounts in row.amounts for name in amounts}
    return [name for name in STANDARD if name in names] + sorted(names.difference(STANDARD))


def _cell(row: Row, name: str) -> str:
    request, limit = row.amounts.requests.get(name), row.amounts.limits.get(name)
    if limit is None:
        return "-" if request is None else f"{_shown(name, request)} / -"
    is_partial = name not in row.limited and not is_exclusive(name)
    shown = _shown(name, limit) + ("+" if is_partial else "")
    return shown if request is None or request == limit else f"{_shown(name, request)} / {shown}"


def _shown(name: str, amount: Quantity) -> str:
    """Canonical form has `2k` GPUs, and a sum of `G` and `Gi` in bytes."""
    if name not in STANDARD[1:] and not is_hugepages(name):
        whole, millis = divmod(amount.millis, 1000)
        return f"{whole:,}.{millis:03}".rstrip("0").rstrip(".") if whole > 0 else str(amount)
    text = str(amount)
    is_readable = len(text.rstrip("KMGTPEikm")) <= 5 or not 2**30 <= amount.units < 2**70
    return text if is_readable else f"~{amount.units / 2**30:,.1f}Gi"

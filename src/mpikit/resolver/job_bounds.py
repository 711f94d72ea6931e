"""Judging a whole job by `jobMax`. The totals are products, however many workers there are."""

from collections.abc import Iterator, Mapping

from mpikit.model import footprint
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, RoleName, Units
from mpikit.model.manual import declare
from mpikit.model.quantity import Notation, Quantity
from mpikit.model.terms import Term, Terms
from mpikit.model.wording import counted
from mpikit.resolver.bounds import largest_share
from mpikit.resolver.sheet import Sheet

ABOVE_JOB_MAX = declare(
    "policy-job-max",
    Severity.ERROR,
    """The whole job is larger than the policy's `jobMax`.

    The total is the launcher's pod and all workers' pods. It is never clamped: fewer workers
    would no longer match the ranks that mpirun asks for.
    """,
)


def judge_job(job: Job, sheets: Mapping[RoleName, list[Sheet]], terms: Terms) -> Iterator[Finding]:
    if (workers := job.known_workers) is None:
        yield from _judge_stated_total(job, terms)
        return
    for noun, count in (("worker", workers), ("pod", workers + 1)):
        if (term := terms.get("jobMax", f"{noun}s")) and count > term.value.units:
            most = term.value.units - (count - workers)
            hint = f"use at most {counted(most, 'worker')}" if most >= 0 else "no job may run here"
            size = f"the job has {counted(count, noun)}"
            yield _finding(size, term, hint, job.path_of("workers"))
    bounds = {section: terms.under("jobMax", section) for section in footprint.SECTIONS}
    if not any(bounds.values()):
        return
    total = footprint.of_job(job, workers)
    reported = set()
    for section, verb in (("requests", "requests"), ("limits", "has limits of")):
        for name, term in bounds[section].items():
            amount = total.section(section).get(name)
            if amount is None or amount <= term.value or name in reported:
                continue
            reported.add(name)
            own = footprint.of_role(job.launcher, 1).section(section).get(name)
            role = job.worker if job.worker and (own is None or own <= term.value) else job.launcher
            if role is job.worker and workers > 1:
                at, hint = job.path_of("workers"), f"use fewer workers, or less {name} on each"
            else:
                at, hint = largest_share(role, sheets[role.name], section, name), f"use less {name}"
            yield _finding(f"the job {verb} {_spelt(amount)} {name} in all", term, hint, at)


def _judge_stated_total(job: Job, terms: Terms) -> Iterator[Finding]:
    """A total of units can be too large, whatever number of workers it comes to."""
    if not isinstance(job.sizing, Units) or not isinstance(job.sizing.total, int):
        return
    total, name = Quantity.parse(job.sizing.total), job.sizing.resource
    for section in footprint.SECTIONS:
        if (term := terms.get("jobMax", section, name)) and total > term.value:
            fact = f"the job asks for {_spelt(total)} {name} in all"
            yield _finding(fact, term, f"use {_spelt(term.value)} or less", job.path_of("total"))
            return


def _finding(fact: str, term: Term, hint: str, at: FieldPath) -> Finding:
    message = f"{fact}, above {_spelt(term.value)}, {term.cite('jobMax')}"
    return Finding(ABOVE_JOB_MAX, Severity.ERROR, message, hint, at)


def _spelt(amount: Quantity) -> str:
    """Canonical form would have `2k` workers."""
    is_count = amount.notation is Notation.DECIMAL and amount.whole is not None
    return f"{amount.whole:,}" if is_count and amount.units < 10**6 else str(amount)

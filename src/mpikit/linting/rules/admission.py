"""Requests and limits that Kubernetes refuses. `model.admission` has the rules and manuals."""

from collections.abc import Iterator
from functools import partial

from mpikit.linting.facts import once_per_job
from mpikit.linting.rule import REGISTRY, Problem, Rule, Tag
from mpikit.model import admission
from mpikit.model.finding import Finding
from mpikit.model.job import Job


@once_per_job
def _refusals(job: Job) -> list[Finding]:
    return [finding for role in job.roles for finding in admission.refusals(role)]


def _problems(name: str, job: Job) -> Iterator[Problem]:
    for each in _refusals(job):
        if each.rule == name:
            yield Problem(each.path, each.message, each.hint, each.on_key, because=each.because)


REGISTRY.extend(
    Rule(name, partial(_problems, name), about=["resources"], tags=[Tag.POD])
    for name in (
        admission.INVALID_NAME,
        admission.INVALID_AMOUNT,
        admission.REQUEST_ABOVE_LIMIT,
        admission.REQUEST_DIFFERS,
        admission.INVALID_POD_RESOURCES,
    )
)

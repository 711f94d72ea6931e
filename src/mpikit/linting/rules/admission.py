"""Requests and limits that Kubernetes refuses in a pod. `model.admission` finds them."""

from collections.abc import Iterator

from mpikit.linting.facts import once_per_job
from mpikit.linting.rule import Problem, rule
from mpikit.model import admission
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job


@rule(admission.INVALID_NAME, Severity.ERROR, about=["resources"])
def invalid_resource_name(job: Job) -> Iterator[Problem]:
    """A container asks for a resource by a name that Kubernetes does not accept.

    Without a domain there are only `cpu`, `memory`, `ephemeral-storage` and `hugepages-SIZE`.
    A device has its vendor's domain, as in `nvidia.com/gpu`. The job is stored, and its pods
    are refused.
    """
    return _problems(job, admission.INVALID_NAME)


@rule(admission.INVALID_AMOUNT, Severity.ERROR, about=["resources"])
def invalid_resource_amount(job: Job) -> Iterator[Problem]:
    """No container can have this amount of a resource.

    Amounts are never negative, devices come whole, and huge pages come in whole pages beside
    a request or limit for cpu or memory. The job is stored, and its pods are refused.
    """
    return _problems(job, admission.INVALID_AMOUNT)


@rule(admission.REQUEST_ABOVE_LIMIT, Severity.ERROR, about=["resources"])
def request_above_limit(job: Job) -> Iterator[Problem]:
    """A container requests more than its own limit.

    The job is stored, and its pods are refused. A limit of 0 counts as a limit here.
    """
    return _problems(job, admission.REQUEST_ABOVE_LIMIT)


@rule(admission.REQUEST_DIFFERS, Severity.ERROR, about=["resources"])
def request_differs_from_limit(job: Job) -> Iterator[Problem]:
    """A request for a device or for huge pages has no equal limit.

    Kubernetes never overcommits these, and refuses the pod. A limit alone is enough: the
    request then follows it.
    """
    return _problems(job, admission.REQUEST_DIFFERS)


@rule(admission.INVALID_POD_RESOURCES, Severity.ERROR, about=["resources"])
def invalid_pod_resources(job: Job) -> Iterator[Problem]:
    """A pod's own `resources` do not fit its containers.

    They may name only cpu, memory and huge pages, must cover what the containers request
    together, and no container's limit may be above the pod's.
    """
    return _problems(job, admission.INVALID_POD_RESOURCES)


@once_per_job
def _refusals(job: Job) -> list[Finding]:
    return [finding for role in job.roles for finding in admission.refusals(role)]


def _problems(job: Job, name: str) -> Iterator[Problem]:
    for each in _refusals(job):
        if each.rule == name:
            yield Problem(each.path, each.message, each.hint, each.on_key, because=each.because)

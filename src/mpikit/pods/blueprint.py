"""A job as it is laid out in one cluster: its size, its names and its hosts."""

from typing import NamedTuple

from mpikit.conversion.names import INVALID_JOB_NAME
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, format_path
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Implementation, Job
from mpikit.model.placeholder import filled, has_placeholder
from mpikit.model.sizing import INVALID_SIZING, UNKNOWN_VALUE, allocate, lower
from mpikit.pods.names import Names, is_dns_label, is_dns_name

_CONFIG_MAP_BYTES = 1024 * 1024


class RenderOptions(NamedTuple):
    """What a job's objects depend on besides the job."""

    gang_scheduler: str | None = None
    cluster_domain: str | None = None


class Blueprint(NamedTuple):
    job: Job
    names: Names
    workers: int
    slots: int
    options: RenderOptions

    def host(self, pod: str) -> str:
        domain = f".{self.options.cluster_domain}" if self.options.cluster_domain else ""
        return f"{pod}.{self.names.job}.{self.names.namespace}.svc{domain}"

    def hostfile_line(self, pod: str) -> str:
        separator = " slots=" if self.job.implementation == Implementation.OPEN_MPI else ":"
        return f"{self.host(pod)}{separator}{self.slots}\n"

    def discovery_line(self, pod: str) -> str:
        return f"echo {self.host(pod)}\n"

    @property
    def worker_names(self) -> list[str]:
        return [self.names.worker(index) for index in range(self.workers)]


def blueprint_of(job: Job, options: RenderOptions) -> Blueprint:
    """Raise `InvalidJobError` for a job whose objects cannot be known, or cannot exist."""
    _refuse_placeholders(job)
    if not (job.name or job.metadata.get("generateName")):
        message, hint = "the job's objects take its name, and it has none", "set metadata.name"
        raise _invalid(INVALID_JOB_NAME, message, hint, ("metadata", "name"))
    allocation = allocate(job)
    workers = allocation.workers if job.worker else 0
    names = Names.of(job.metadata)
    _refuse_bad_host_names(names)
    blueprint = Blueprint(lower(job), names, workers, allocation.slots_per_worker, options)

    last = names.worker(workers)
    most = (
        _CONFIG_MAP_BYTES // len(blueprint.hostfile_line(last) + blueprint.discovery_line(last)) - 2
    )
    if workers > most:
        message = f"the hostfile of {workers} workers does not fit in a ConfigMap"
        hint = f"use at most {most} workers"
        raise _invalid(INVALID_SIZING, message, hint, job.path_of("workers"))
    return blueprint


def _refuse_placeholders(job: Job) -> None:
    switches = ("implementation", "waits_for_workers", "launcher_is_worker")
    values = {**job.run_policy._asdict(), **{field: getattr(job, field) for field in switches}}
    for field, value in values.items():
        if has_placeholder(value):
            at = job.path_of(field)
            message = f"{format_path(at)} is {value}, which is not filled in yet"
            raise _invalid(UNKNOWN_VALUE, message, "substitute it first, as with envsubst", at)


def _refuse_bad_host_names(names: Names) -> None:
    """They go into the hostfile, and into a script that the launcher runs."""
    for key, text, is_valid, rule in (
        ("name", names.job, is_dns_name, INVALID_JOB_NAME),
        ("namespace", names.namespace, is_dns_label, "invalid-metadata"),
    ):
        if not is_valid(filled(str(text), "x")):
            message = f"the {key} {text!r} cannot be part of the workers' host names"
            hint = "use at most 63 lower-case letters, digits and '-', with no '-' at either end"
            raise _invalid(rule, message, hint, ("metadata", key))


def _invalid(rule: str, message: str, hint: str, at: FieldPath) -> InvalidJobError:
    return InvalidJobError(Finding(rule, Severity.ERROR, message, hint, at))

"""v1alpha1: one pod template for both roles, and a size in GPUs, processing units or replicas."""

from collections import Counter
from collections.abc import Iterator

from mpikit.conversion.shapes import status, units
from mpikit.conversion.shapes.checks import (
    check_containers,
    check_old_minimum,
    error,
    old_crd_limit,
    require_launcher,
)
from mpikit.conversion.shapes.roles import FIRST_CONTAINER, read_role, without_in_first_container
from mpikit.conversion.shapes.spec import SPEC, SpecReader, present
from mpikit.model.fields import FieldPath, Object, exists, value_at, with_value, without
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, Role, RoleName, Units
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.model.quantity import Quantity
from mpikit.model.resources import GPU, is_extended
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

UNCOUNTABLE_RESOURCE = declare(
    "uncountable-resource",
    Severity.ERROR,
    """A v1alpha1 job counts its processing units in something that is neither a device nor cpu.

    Its operator would hand out GPUs instead, without a word.
    """,
)


RESOURCES = (GPU, "cpu")
"""All that the operator could count."""

_TEMPLATE = (*SPEC, "template")
_GPUS = (*SPEC, "gpus")
_PER_NODE = {_GPUS: (*SPEC, "gpusPerNode"), units.PROCESSING_UNITS: units.PER_NODE}


def check(manifest: Object, settings: Settings) -> Iterator[Finding]:
    yield from check_containers(manifest, _TEMPLATE)
    yield from units.check_limits(manifest)
    yield from check_old_minimum(manifest, units.SLOTS)
    yield from _check_resource(manifest)
    totals = [total for total in _PER_NODE if exists(manifest, total)]
    if len(totals) == 2:
        yield from units.check_exclusive(manifest, *totals)
    elif totals:
        yield from _check_total(manifest, totals[0], settings)
    elif exists(manifest, units.REPLICAS):
        yield from check_old_minimum(manifest, units.REPLICAS)
    else:
        hint = "set gpus, processingUnits or replicas"
        yield old_crd_limit(units.REPLICAS, "refuses a job with no size", hint, tuple(_PER_NODE))


def _check_total(manifest: Object, at: FieldPath, settings: Settings) -> Iterator[Finding]:
    total = value_at(manifest, at)
    if not isinstance(total, int) or total < 0 or total in (1, 2, 4) or (total and total % 8 == 0):
        return
    per_node = value_at(manifest, _PER_NODE[at], settings.units_per_node)
    if isinstance(per_node, int) and 0 < per_node < total and total % per_node:
        return  # Sizing has the graver thing to say.
    hint = "use such a number, or set replicas and a limit for each worker"
    yield old_crd_limit(at, f"takes 1, 2, 4 or a multiple of 8 for {at[-1]}, not {total}", hint)


def _check_resource(manifest: Object) -> Iterator[Finding]:
    resource = value_at(manifest, units.RESOURCE)
    if not resource or resource in RESOURCES:
        return
    if _is_countable(resource):
        limit = f"takes only {GPU} and cpu, and its operator counted {GPU} in place of {resource}"
        yield old_crd_limit(units.RESOURCE, limit, "migrate the job to a version that can count it")
    else:
        message = f"v1alpha1 cannot count processing units in {resource}"
        yield error(UNCOUNTABLE_RESOURCE, units.RESOURCE, message, f"use {GPU} or cpu")


def _is_countable(resource: str) -> bool:
    return resource == "cpu" or is_extended(resource) or has_placeholder(resource)


def read(manifest: Object, settings: Settings) -> Job:
    require_launcher(manifest, _TEMPLATE)
    reader = SpecReader(manifest)
    total = _GPUS if exists(manifest, _GPUS) else units.PROCESSING_UNITS
    sizing = units.read_sizing(reader, settings, total, _PER_NODE[total])
    if not _is_countable(sizing.resource or GPU):
        sizing = sizing._replace(resource=GPU)
    for other, per_node in _PER_NODE.items():
        if other != total:
            reader.ignore(per_node, f"it divides only {other[-1]}, which the job does not set")

    shared = read_role(reader, RoleName.LAUNCHER, _TEMPLATE, "OnFailure")
    launcher = units.read_launcher(reader, without_in_first_container(shared, "resources"))
    for key in ("serviceAccountName", "serviceAccount"):  # Only the workers ran under it.
        launcher = launcher._replace(template=without(launcher.template, ("spec", key)))
    worker = without_in_first_container(
        Role(RoleName.WORKER, without(shared.template, units.RESTART_POLICY), _TEMPLATE, "Always"),
        "command",
        "args",
    )
    if isinstance(sizing, Units):
        reader.ignore(units.REPLICAS, f"{total[-1]} decides the number of workers")
        worker = _without_overwritten_limit(reader, worker, sizing)
    roles = (launcher, worker)
    return units.read_job(reader, Shape.V1ALPHA1, roles, sizing, _read_status(manifest))


def _without_overwritten_limit(reader: SpecReader, worker: Role, sizing: Units) -> Role:
    path = (*FIRST_CONTAINER, "resources", "limits", sizing.resource)
    if not exists(worker.template, path):
        return worker
    if isinstance(sizing.total, int) and isinstance(sizing.per_node, int):
        limit = Quantity.parse_or_none(value_at(worker.template, path))
        if limit and limit.whole == min(sizing.total, sizing.per_node):
            return worker
        reader.ignore(worker.at + path, "the operator overwrites it with each worker's units")
    return worker._replace(template=without(worker.template, path))


def _read_status(manifest: Object) -> Object | None:
    written = status.status_of(manifest)
    if written is None:
        return None
    ready = written.get("workerReplicas")
    return status.to_common(written, Counter(Active=ready if isinstance(ready, int) else 0))


def write(job: Job, settings: Settings) -> Object:
    template = units.with_restart_policy(job, job.launcher, "OnFailure", _merged_template(job))
    spec = _in_gpus(units.write_fields(job, settings)) | {"template": template}
    return present(spec=spec, status=_write_status(job.status))


def _in_gpus(fields: Object) -> Object:
    """Unless a resource is named, prefer `gpus`: it is what every release and most jobs have."""
    if units.RESOURCE[-1] in fields:
        return fields
    names = {"processingUnits": "gpus", "processingUnitsPerNode": "gpusPerNode"}
    return {names.get(key, key): value for key, value in fields.items()}


def _merged_template(job: Job) -> Object:
    """Return the workers' template, which holds the resources, with the launcher's command."""
    if job.worker is None or not job.worker.main:
        return job.launcher.template
    launcher, worker = job.launcher.pod["containers"][0], job.worker.pod["containers"][0]
    commands = ("command", "args")
    head = {key: worker[key] for key in worker if key in ("name", "image")}
    head |= {key: launcher[key] for key in commands if key in launcher}
    rest = {key: value for key, value in worker.items() if key not in commands}
    merged: Object = with_value(job.worker.template, FIRST_CONTAINER, head | rest)
    return merged


def _write_status(common: Object | None) -> Object | None:
    if common is None:
        return None
    return present(
        launcherStatus=status.launcher_phase(common),
        workerReplicas=status.count(common, RoleName.WORKER, "Active") or None,
        **status.times(common),
    )

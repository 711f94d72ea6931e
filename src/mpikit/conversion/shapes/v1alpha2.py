"""v1alpha2 as it was proposed: processing units, and a pod template for each role."""

from collections import Counter
from collections.abc import Iterator

from mpikit.conversion.shapes import status, units
from mpikit.conversion.shapes.checks import (
    check_containers,
    check_not_negative,
    missing_role,
    require_launcher,
)
from mpikit.conversion.shapes.roles import read_role
from mpikit.conversion.shapes.spec import SPEC, SpecReader, present
from mpikit.model.fields import Object, exists, value_at, without
from mpikit.model.finding import Finding
from mpikit.model.job import Job, Role, RoleName, Units
from mpikit.model.quantity import Quantity
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.model.sizing import written_limit

_LAUNCHER = (*SPEC, "launcherSpec")
_WORKER = (*SPEC, "workerSpec")
_MOST_LISTED = 10_000  # A status is anybody's to write, and one number must not fill the memory.


def check(manifest: Object, settings: Settings) -> Iterator[Finding]:
    yield from check_containers(manifest, _LAUNCHER)
    if exists(manifest, _WORKER):
        yield from check_containers(manifest, _WORKER)
    elif exists(manifest, units.PROCESSING_UNITS) or value_at(manifest, units.REPLICAS):
        yield missing_role(RoleName.WORKER, _WORKER)
    yield from units.check_exclusive(manifest, units.PROCESSING_UNITS, units.REPLICAS)
    yield from units.check_limits(manifest)
    yield from check_not_negative(manifest, units.REPLICAS, units.SLOTS)


def read(manifest: Object, settings: Settings) -> Job:
    require_launcher(manifest, _LAUNCHER)
    reader = SpecReader(manifest)
    sizing = units.read_sizing(reader, settings, units.PROCESSING_UNITS, units.PER_NODE)
    written = read_role(reader, RoleName.LAUNCHER, _LAUNCHER, "OnFailure")
    launcher = units.read_launcher(reader, written)
    for key in ("tolerations", "affinity"):
        if key not in launcher.pod:
            reader.ignore((*_LAUNCHER, "spec", key), "launcherOnMaster replaces it")
    worker = _read_worker(reader) if exists(manifest, _WORKER) else None
    if worker and isinstance(sizing, Units):
        limit = Quantity.parse_or_none(written_limit(worker, sizing.resource))
        if limit and limit.whole != sizing.per_node:
            reader.ignore(units.PER_NODE, f"the worker's limit for {sizing.resource} beats it")
    elif worker and reader.get(units.REPLICAS) is None:
        reader.ignore(_WORKER, "with neither processingUnits nor replicas there are no workers")
    roles = (launcher, worker)
    return units.read_job(reader, Shape.V1ALPHA2, roles, sizing, _read_status(manifest))


def _read_worker(reader: SpecReader) -> Role:
    policy = reader.take("worker_restart_policy", _WORKER + units.RESTART_POLICY, "Always")
    worker = read_role(reader, RoleName.WORKER, _WORKER, policy)
    return worker._replace(template=without(worker.template, units.RESTART_POLICY))


def _read_status(manifest: Object) -> Object | None:
    written = status.status_of(manifest)
    if written is None:
        return None
    return status.to_common(written, Counter(written.get("replicaStatuses") or ()))


def write(job: Job, settings: Settings) -> Object:
    launcher, worker = job.launcher, job.worker
    spec = units.write_fields(job, settings) | present(
        launcherSpec=units.with_restart_policy(job, launcher, "OnFailure", launcher.template),
        workerSpec=worker and units.with_restart_policy(job, worker, "Always", worker.template),
    )
    return present(spec=spec, status=_write_status(job.status))


def _write_status(common: Object | None) -> Object | None:
    if common is None:
        return None
    workers = [
        phase
        for phase in status.PHASES
        for _ in range(min(status.count(common, RoleName.WORKER, phase), _MOST_LISTED))
    ]
    return present(
        launcherStatus=status.launcher_phase(common),
        replicaStatuses=workers or None,
        **status.times(common),
    )

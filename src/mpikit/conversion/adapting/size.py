"""Keeping the number of workers, their units and their slots."""

from mpikit.conversion.adapting.formulas import lower_placeholders
from mpikit.conversion.crossing import UNIT_SHAPES, Crossing
from mpikit.conversion.shapes import units, v1alpha1
from mpikit.conversion.shapes.spec import is_written
from mpikit.model.fields import FieldPath, without
from mpikit.model.job import Job, Provenance, Replicas, Role, RoleName, Units
from mpikit.model.placeholder import has_placeholder
from mpikit.model.quantity import Quantity
from mpikit.model.shape import Shape
from mpikit.model.sizing import allocate, lower, written_limit


def adapt_size(job: Job, crossing: Crossing) -> Job:
    if job.shape is Shape.V1ALPHA1 and job.worker:
        _note_old_allocation(job, job.worker, crossing)
    if crossing.target not in UNIT_SHAPES:
        return _fit_idle_workers(_spelled_out(job, crossing), crossing)
    if crossing.target is Shape.V1ALPHA1:
        job = _as_v1alpha1_counts(job, crossing)
    if isinstance(job.sizing, Units):
        _note_units_per_node(job, job.sizing, crossing)
    return _without_implied_slots(job, crossing)


def _spelled_out(job: Job, crossing: Crossing) -> Job:
    if in_formulas := lower_placeholders(job, crossing):
        return in_formulas
    lowered = lower(job)
    if isinstance(job.sizing, Units):
        size = allocate(job)
        crossing.exact(
            "sizing",
            job.path_of("total"),
            f"the total of {job.sizing.total} {size.resource} is now {size.workers} x "
            f"{size.units_per_worker}: replicas, and a limit for each worker",
        )
    elif lowered.slots_per_worker not in (job.slots_per_worker, 1):
        message = "slotsPerWorker is spelled out, since it no longer follows the worker's limit"
        crossing.exact("sizing", job.path_of("workers"), message)
    return lowered


def _fit_idle_workers(job: Job, crossing: Crossing) -> Job:
    """One operator crashes without a Worker, and the others refuse one with no replicas."""
    if crossing.target is Shape.V1ALPHA2_RELEASED:
        if job.worker:
            return job
        named = {
            key: job.launcher.main[key] for key in ("name", "image") if key in job.launcher.main
        }
        template = {"spec": {"containers": [named]}}
        worker = Role(RoleName.WORKER, template, job.launcher.at, "Always")
        return job._replace(worker=worker, main_container=None)
    if job.worker and job.known_workers == 0:
        message = "the job has no workers, so it gets no Worker and its launcher runs alone"
        hint = "if it should have some, set replicas and convert again"
        crossing.review("no-workers", job.path_of("workers"), message, hint)
        return job._replace(worker=None)
    return job


def _as_v1alpha1_counts(job: Job, crossing: Crossing) -> Job:
    """v1alpha1 counts two resources only, and overwrites the worker's limit with its count."""
    sizing, worker = job.sizing, job.worker
    if sizing.resource is None or worker is None:
        return job if worker else job._replace(sizing=Replicas(0))
    if sizing.resource not in v1alpha1.RESOURCES and not has_placeholder(sizing.resource):
        job = _spelled_out(job, crossing)
        assert isinstance(job.sizing, Replicas)
        return job._replace(sizing=Replicas(job.sizing.workers))
    written = written_limit(worker, sizing.resource)
    if isinstance(sizing, Replicas) or written is None:
        return job
    limit = Quantity.parse_or_none(written)
    if limit == Quantity(0):
        template = without(worker.template, _limit_path(worker, sizing.resource))
        return job.with_role(worker._replace(template=template))
    per_worker = allocate(job).units_per_worker
    if limit and limit.whole == per_worker:
        return job._replace(sizing=sizing._replace(per_node=per_worker))
    return _spelled_out(job, crossing)


def _without_implied_slots(job: Job, crossing: Crossing) -> Job:
    if not job.worker or job.slots_per_worker != 1 or is_written(job, "slots_per_worker"):
        return job
    resource = job.sizing.resource or units.default_resource(crossing.settings)
    limit = written_limit(job.worker, resource)
    is_implied = isinstance(job.sizing, Replicas) and limit in (None, 0, "0", 1, "1")
    return job._replace(slots_per_worker=None) if is_implied else job


def _note_units_per_node(job: Job, sizing: Units, crossing: Crossing) -> None:
    at = job.path_of("total")
    if job.origins["per_node"].provenance is Provenance.SETTING:
        message = f"the job now states {sizing.per_node} units per node, so no flag decides that"
        crossing.exact("units-per-node", at, message)
    elif sizing.per_node is None and at[-1] == "gpus" and sizing.total not in (0, 1):
        crossing.review(
            "units-per-node",
            at,
            "gpus was divided by the operator's flag --gpus-per-node, which does not apply to "
            "processingUnits",
            "pass --units-per-node, so that the job states how many GPUs a node has",
        )


def _note_old_allocation(job: Job, worker: Role, crossing: Crossing) -> None:
    """Say where mpikit takes a v1alpha1 job at its word, although its operator did not."""
    resource = job.sizing.resource or ""
    at = worker.at + _limit_path(worker, resource)
    limit = crossing.written(at)
    if has_placeholder(resource):
        return
    if resource not in v1alpha1.RESOURCES:
        message = f"the v1alpha1 operator counted nvidia.com/gpu in place of {resource}"
        hint = f"check that the job is meant to get {resource}, as it now does"
        crossing.review("old-allocation", job.path_of("resource"), message, hint)
    elif isinstance(job.sizing, Units):
        is_noted = any(ignored.path == at for ignored in job.ignored)
        if limit is not None and written_limit(worker, resource) is None and not is_noted:
            message = f"the limit for {resource} is left out, since the operator overwrote it"
            crossing.exact("no-effect", at, message)
    elif (limit is None and resource == "cpu") or _was_read_as_zero(limit):
        message = f"the v1alpha1 operator set the workers' limit for {resource} to 0, by mistake"
        hint = "the limit now stays as written: check it, and the slots that follow from it"
        crossing.review("old-allocation", at, message, hint)


def _was_read_as_zero(limit: object) -> bool:
    return limit is not None and not has_placeholder(limit) and not str(limit).isdigit()


def _limit_path(worker: Role, resource: str) -> FieldPath:
    return (*worker.main_path, "resources", "limits", resource)

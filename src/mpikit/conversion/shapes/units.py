"""What v1alpha1 and the v1alpha2 proposal share: sizing by processing units, and flat fields."""

from collections.abc import Iterator

from mpikit.conversion.shapes.checks import check_not_negative, error
from mpikit.conversion.shapes.roles import job_restart_policy
from mpikit.conversion.shapes.spec import SPEC, SpecReader, is_written, present, unless_default
from mpikit.model.fields import FieldPath, Object, exists, with_value, without
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, Replicas, Role, RunPolicy, Units
from mpikit.model.manual import declare
from mpikit.model.resources import GPU
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

CONFLICTING_SIZING = declare(
    "conflicting-sizing",
    Severity.ERROR,
    """Two fields that exclude each other both give the job's size.

    v1alpha1 takes gpus or processingUnits, and v1alpha2 takes processingUnits or replicas.
    """,
)


REPLICAS = (*SPEC, "replicas")
PROCESSING_UNITS = (*SPEC, "processingUnits")
PER_NODE = (*SPEC, "processingUnitsPerNode")
RESOURCE = (*SPEC, "processingResourceType")
SLOTS = (*SPEC, "slotsPerWorker")
RESTART_POLICY = ("spec", "restartPolicy")
"""Within a pod template."""

_BACKOFF_LIMIT = (*SPEC, "backoffLimit")
_DEADLINE = (*SPEC, "activeDeadlineSeconds")


def check_limits(manifest: Object) -> Iterator[Finding]:
    return check_not_negative(manifest, _BACKOFF_LIMIT, _DEADLINE)


def check_exclusive(manifest: Object, first: FieldPath, second: FieldPath) -> Iterator[Finding]:
    if exists(manifest, first) and exists(manifest, second):
        message = f"{first[-1]} and {second[-1]} both size the job, and exclude each other"
        yield error(CONFLICTING_SIZING, second, message, "remove one of them")


def default_resource(settings: Settings) -> str:
    return settings.processing_resource or GPU


def read_sizing(
    reader: SpecReader, settings: Settings, total: FieldPath, per_node: FieldPath
) -> Units | Replicas:
    resource = reader.take("resource", RESOURCE, GPU, settings.processing_resource)
    if reader.get(total) is None:
        reader.ignore(per_node, f"the job has no {total[-1]} to divide among nodes")
        return Replicas(reader.take("workers", REPLICAS, 0), resource)
    return Units(
        reader.take("total", total),
        reader.take("per_node", per_node, setting=settings.units_per_node),
        resource,
    )


def read_launcher(reader: SpecReader, launcher: Role) -> Role:
    """Take the restart policy out of the launcher's template, and what `launcherOnMaster` wipes."""
    written = reader.take("launcher_restart_policy", launcher.at + RESTART_POLICY)
    policy = job_restart_policy(reader, "launcher_restart_policy", written)
    template = without(launcher.template, RESTART_POLICY)
    if reader.get((*SPEC, "launcherOnMaster")) is True:
        template = without(without(template, ("spec", "tolerations")), ("spec", "affinity"))
    return launcher._replace(template=template, restart_policy=policy)


def read_job(
    reader: SpecReader,
    shape: Shape,
    roles: tuple[Role, Role | None],
    sizing: Units | Replicas,
    status: Object | None,
) -> Job:
    return Job(
        shape,
        reader.metadata,
        *roles,
        sizing,
        slots_per_worker=reader.take("slots_per_worker", SLOTS),
        origins=reader.origins,
        run_policy=RunPolicy(
            clean_pod_policy="All",
            backoff_limit=reader.take("backoff_limit", _BACKOFF_LIMIT, 6),
            active_deadline_seconds=reader.take("active_deadline_seconds", _DEADLINE),
        ),
        waits_for_workers=True,
        launcher_on_master=reader.take("launcher_on_master", (*SPEC, "launcherOnMaster"), False),
        ignored=tuple(reader.ignored),
        status=status,
    )


def write_fields(job: Job, settings: Settings) -> Object:
    """Write all of a spec but its templates."""
    sizing, policy = job.sizing, job.run_policy
    if isinstance(sizing, Units):
        size = present(processingUnits=sizing.total, processingUnitsPerNode=sizing.per_node)
    else:
        size = {"replicas": sizing.workers}
    resource = sizing.resource
    if resource == GPU == default_resource(settings) and not is_written(job, "resource"):
        resource = None
    return size | present(
        processingResourceType=resource,
        slotsPerWorker=job.slots_per_worker,
        launcherOnMaster=unless_default(job, "launcher_on_master", job.launcher_on_master, False),
        backoffLimit=unless_default(job, "backoff_limit", policy.backoff_limit, 6),
        activeDeadlineSeconds=policy.active_deadline_seconds,
    )


def with_restart_policy(job: Job, role: Role, default: str, template: Object) -> Object:
    """Return `template` with the role's restart policy, which these shapes keep inside it."""
    field = f"{role.name.lower()}_restart_policy"
    policy = unless_default(job, field, role.restart_policy, default)
    if policy is None:
        return dict(without(template, RESTART_POLICY))
    return dict(with_value(template, RESTART_POLICY, policy))

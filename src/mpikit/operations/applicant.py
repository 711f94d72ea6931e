"""From a resolved job to what `fitting` judges, and what keeps a job from being judged."""

from collections.abc import Collection, Iterator

from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.objects import from_json
from mpikit.fitting.objects.pods import PodSpec
from mpikit.fitting.trial import Answer, Reason
from mpikit.linting.engine import run_rules, tagged, well_founded
from mpikit.linting.pod_labels import OLD_LABELS, is_set_by_hand, label_uses
from mpikit.linting.rule import Tag
from mpikit.linting.unknowns import Doubts, find_unknowns
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, format_path, is_within, value_at, with_value
from mpikit.model.finding import errors_in
from mpikit.model.job import Job, Replicas, Role
from mpikit.operations.configuration import Configuration
from mpikit.operations.render import render_job
from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.gang import QUEUE_ANNOTATION, volcano_queue
from mpikit.pods.kinds import BATCH_JOB, POD
from mpikit.pods.names import Names

_BESIDE_THE_POINT = {
    *("args", "command", "env", "envFrom", "image", "imagePullPolicy", "imagePullSecrets"),
    *("lifecycle", "livenessProbe", "readinessProbe", "startupProbe", "volumeMounts", "workingDir"),
    "preferredDuringSchedulingIgnoredDuringExecution",
}
_JOB_LABELS = ("batch.kubernetes.io/job-name", "job-name")


def refuse_invalid_pods(manifest: Object, job: Job, configuration: Configuration) -> None:
    """Raise `InvalidJobError` if no API server would take the job's pods."""
    found = run_rules(job, tagged(Tag.POD), configuration.settings)
    if errors := errors_in(well_founded(found, Doubts(manifest, find_unknowns(manifest)), ())):
        raise InvalidJobError(*errors)


def open_questions(manifest: Object, job: Job) -> Iterator[Reason]:
    """Yield what the cluster would go by, and the manifest does not settle."""
    for path in find_unknowns(manifest):
        if _bears_on_fit(path, job):
            message = f"{format_path(path[-2:])} is not filled in yet: {value_at(manifest, path)}"
            yield Reason(Answer.UNSURE, message, path)
    for role in () if job.uses_ssh else job.roles:
        for path, label in label_uses(role):
            if label in OLD_LABELS and not is_set_by_hand(job, label) and _bears_on_fit(path, job):
                message = f"only some operators give pods the label {label}; migrate the job first"
                yield Reason(Answer.UNSURE, message, path)


def applicant_of(
    job: Job, configuration: Configuration, companions: Collection[tuple[str, str]]
) -> Applicant:
    workers = job.known_workers or 0
    sample = job._replace(sizing=Replicas(min(workers, 1)))  # Workers are alike.
    objects = {each["kind"]: each for each in render_job(sample, configuration, RenderOptions())}
    identity, launcher = (
        objects[BATCH_JOB.name]["metadata"],
        objects[BATCH_JOB.name]["spec"]["template"],
    )
    for label in _JOB_LABELS:
        launcher = with_value(launcher, ("metadata", "labels", label), identity["name"])
    return Applicant(
        name=Names.of(job.metadata).job,
        namespace=identity["namespace"],
        labels=job.metadata.get("labels") or {},
        launcher=_member(job.launcher, 1, launcher),
        worker=_member(job.worker, workers, objects[POD.name]) if job.worker and workers else None,
        workers_at=job.path_of("workers" if "workers" in job.origins else "total"),
        waits_for_workers=job.waits_for_workers is True,
        priority_class=(job.run_policy.scheduling_policy or {}).get("priorityClass") or "",
        volcano_queue=volcano_queue(job),
        is_suspended=job.run_policy.suspend is True,
        is_stored="uid" in job.metadata,
        companions=companions,
    )


def _member(role: Role, pods: int, template: Object) -> Member:
    return Member(role.name, pods, from_json(template["spec"], PodSpec), template, role.at)


def _bears_on_fit(path: FieldPath, job: Job) -> bool:
    if path == ("metadata", "namespace") or str(path[-1]).startswith("kueue.x-k8s.io/"):
        return True
    if path[-1] == QUEUE_ANNOTATION or path[-2:] == ("schedulingPolicy", "queue"):
        return True
    if not any(is_within(path, (*role.at, "spec")) for role in job.roles):
        return False
    if "volumes" in path:
        return path[-1] == "claimName" or "volumes" in path[-2:]
    is_a_name = path[-1] == "name" and path[-3] in ("containers", "initContainers")
    return _BESIDE_THE_POINT.isdisjoint(path) and not is_a_name

"""Creating a job's objects in the controller's order, up to the first that is refused."""

from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.creation.classes import with_classes
from mpikit.fitting.creation.limit_ranges import (
    breaches,
    default_requests,
    disputed_defaults,
    with_defaults,
)
from mpikit.fitting.creation.quotas import Quotas
from mpikit.fitting.creation.security import ENFORCE_LABEL, violations
from mpikit.fitting.objects import to_json
from mpikit.fitting.objects.core import LimitRange, Namespace, ResourceQuota, ServiceAccount
from mpikit.fitting.objects.pods import Toleration
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import Trial
from mpikit.model.admission import refusals
from mpikit.model.job import Role, RoleName

_DEFAULT_TOLERATIONS = tuple(
    Toleration(f"node.kubernetes.io/{state}", "Exists", effect="NoExecute")
    for state in ("not-ready", "unreachable")
)


def create(job: Applicant, scene: Scene, trial: Trial) -> Applicant:
    """Return the job's pods as they are stored. A role has only as many as are accepted."""
    _note_gaps(scene, trial)
    is_submitted = job.is_stored or bool(scene.own_pods)
    quotas = Quotas(scene, trial, is_submitted=is_submitted)
    goes_on = is_submitted or quotas.admit_objects("mpijobs.kubeflow.org")
    goes_on = goes_on and quotas.admit_objects("services", "configmaps", "secrets")
    for member in reversed(job.members):
        stored, accepted = member, 0
        if member.role is RoleName.LAUNCHER:
            goes_on = goes_on and quotas.admit_objects("jobs.batch")
        if goes_on and member.pods and (valid := _stored(member, scene, trial)):
            stored, accepted = valid, quotas.admit_pods(valid, job.workers_at)
        goes_on = goes_on and accepted == member.pods
        job = job.with_member(stored._replace(pods=accepted))
    return job


def _note_gaps(scene: Scene, trial: Trial) -> None:
    snapshot = scene.snapshot
    if not snapshot.get(Namespace, scene.namespace):
        trial.not_checked.append(f"Pod Security: the snapshot has no Namespace {scene.namespace}")
    for kind in (ResourceQuota, LimitRange):
        if why := scene.unseen(kind):
            trial.not_checked.append(f"{kind.__name__}: {why}")
        trial.notes += (
            f"{kind.__name__} {each.name} names no namespace, and is taken to be in the job's"
            for each in snapshot.within(kind, "")
        )


def _stored(member: Member, scene: Scene, trial: Trial) -> Member | None:
    ranges = scene.snapshot.within(LimitRange, scene.namespace)
    if disputed := disputed_defaults(member.spec, ranges):
        message = f"two LimitRanges differ on the default for {disputed}, and either may apply"
        trial.blur(message, member.resource_path(disputed))
    known = len(trial.reasons)
    if given := default_requests(member.spec, ranges):
        trial.notes.append(f"LimitRange defaults have the {member} ask for {', '.join(given)}")
    member = member._replace(spec=with_defaults(member.spec, ranges))
    refused = f"the API server refuses the {member}"
    if ranges:
        for fault in refusals(Role(member.role, {"spec": to_json(member.spec)}, member.at)):
            trial.refuse(f"{refused}: with LimitRange defaults, {fault.message}", fault.path)
    for breach in breaches(member, ranges):
        trial.add(breach._replace(message=f"{refused}: {breach.message}"))
    level = scene.namespace_labels(scene.namespace).get(ENFORCE_LABEL, "privileged")
    if found := list(violations(member.template, level)):
        message = f"{refused}: namespace {scene.namespace} enforces Pod Security level {level}"
        trial.refuse(message, (*member.at, *found[0].path), [each.text for each in found])
    _check_account(member, scene, trial)
    if len(trial.reasons) > known:
        return None
    return with_classes(member.confined({}, _DEFAULT_TOLERATIONS), scene, trial)


def _check_account(member: Member, scene: Scene, trial: Trial) -> None:
    name, snapshot = member.spec.service_account_name, scene.snapshot
    if name in ("", "default") or snapshot.get(ServiceAccount, name, scene.namespace):
        return
    is_listed = snapshot.get(ServiceAccount, "default", scene.namespace)  # Every namespace has one.
    if is_listed and not scene.hidden(ServiceAccount, name):
        message = f"the API server refuses the {member}: there is no ServiceAccount {name}"
        trial.refuse(message, member.path("serviceAccountName"))
    else:
        trial.not_checked.append(f"ServiceAccount {name}: it is not in the snapshot")

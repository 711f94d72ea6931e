"""Finding a job's ClusterQueue, and whether that takes jobs from its namespace at all."""

from mpikit.fitting.applicant import Applicant
from mpikit.fitting.objects.core import Namespace
from mpikit.fitting.objects.kueue import ClusterQueue, LocalQueue, ResourceFlavor
from mpikit.fitting.queueing.cohorts import ancestors
from mpikit.fitting.scene import NAME_LABEL, Scene
from mpikit.fitting.trial import Trial
from mpikit.model.fields import FieldPath
from mpikit.model.wording import some_of

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
QUEUE_AT: FieldPath = ("metadata", "labels", QUEUE_LABEL)


def queue_name(job: Applicant, scene: Scene) -> str:
    """Return the job's LocalQueue; nothing if Kueue does not manage the job."""
    has_default = scene.snapshot.get(LocalQueue, "default", job.namespace)
    return job.labels.get(QUEUE_LABEL) or ("default" if has_default else "")


def open_queue(name: str, scene: Scene, trial: Trial) -> ClusterQueue | None:
    """Return the ClusterQueue behind a LocalQueue, or else tell `trial` why not."""
    snapshot = scene.snapshot
    local = snapshot.get(LocalQueue, name, scene.namespace)
    queue = snapshot.get(ClusterQueue, local.spec.cluster_queue) if local else None
    if local is None:
        others = [each.name for each in snapshot.within(LocalQueue, scene.namespace)]
        message = f"namespace {scene.namespace} has no LocalQueue {name}"
        message += f", only {some_of(others)}" if others else ""
        _missing(message, scene.hidden(LocalQueue, name), trial)
    elif local.spec.stop_policy != "None":
        trial.refuse(f"LocalQueue {name} has stopPolicy {local.spec.stop_policy}", QUEUE_AT)
    elif queue is None:
        message = f"there is no ClusterQueue {local.spec.cluster_queue} behind LocalQueue {name}"
        _missing(message, scene.hidden(ClusterQueue, local.spec.cluster_queue), trial)
    elif _is_active(queue, scene, trial) and _takes_namespace(queue, scene, trial):
        return queue
    return None


def _missing(message: str, excuse: str, trial: Trial) -> None:
    if excuse:
        trial.blur(f"the job's queue is not to be seen: {excuse}", QUEUE_AT)
    else:
        trial.refuse(message, QUEUE_AT)


def _is_active(queue: ClusterQueue, scene: Scene, trial: Trial) -> bool:
    snapshot, name = scene.snapshot, f"ClusterQueue {queue.name}"
    missing = [each for each in queue.flavor_names if not snapshot.get(ResourceFlavor, each)]
    is_known = not (queue.is_active or scene.unseen(ResourceFlavor))
    cohorts = ancestors(snapshot, queue)
    if queue.spec.stop_policy != "None":
        trial.refuse(f"{name} has stopPolicy {queue.spec.stop_policy}", QUEUE_AT)
    elif missing and is_known:
        trial.refuse(f"{name} is inactive: there is no ResourceFlavor {missing[0]}", QUEUE_AT)
    elif queue.is_active is False:
        reason = next(each.reason for each in queue.status.conditions if each.type == "Active")
        trial.refuse(f"{name} is inactive: {reason}", QUEUE_AT)
    elif missing:
        trial.blur(f"{name} has ResourceFlavor {missing[0]}, which the snapshot lacks", QUEUE_AT)
    elif len(set(cohorts)) < len(cohorts):
        trial.refuse(f"the cohorts of {name} form a circle: {', '.join(cohorts)}", QUEUE_AT)
    else:
        return True
    return False


def _takes_namespace(queue: ClusterQueue, scene: Scene, trial: Trial) -> bool:
    selector, name = queue.spec.namespace_selector, f"ClusterQueue {queue.name}"
    if selector is None:
        trial.refuse(f"{name} has no namespaceSelector, so it takes no job at all", QUEUE_AT)
        return False
    if selector.keys - {NAME_LABEL} and not scene.snapshot.get(Namespace, scene.namespace):
        message = f"{name} selects namespaces by label, and the snapshot lacks {scene.namespace}"
        trial.doubt(message, QUEUE_AT)
    elif not selector.matches(scene.namespace_labels(scene.namespace)):
        trial.refuse(f"the namespaceSelector of {name} leaves out {scene.namespace}", QUEUE_AT)
        return False
    return True

"""The bounds of a Volcano queue. Its share of the cluster moves with demand, and is left out."""

from mpikit.fitting.amounts import Amounts, add, amounts_of, held_by, requests_of, shown
from mpikit.fitting.applicant import Applicant
from mpikit.fitting.objects.volcano import Queue
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import AskForLess, Trial


def is_held_by_volcano(job: Applicant, scene: Scene, trial: Trial) -> bool:
    """A job that names a queue is Volcano's too, as the operator sets its pods' scheduler."""
    if not (job.volcano_queue or any(m.spec.scheduler_name == "volcano" for m in job.members)):
        return False
    name, known = job.volcano_queue or "default", len(trial.reasons)
    queue, why = scene.snapshot.get(Queue, name), scene.unseen(Queue, name)
    if queue is None and (why or name == "default"):  # Volcano makes that one itself.
        trial.not_checked.append(f"Volcano's Queue {name}: {why or 'it is not in the snapshot'}")
    elif queue is None:
        trial.refuse(f"Volcano has no Queue {name}", ("spec",))
    elif queue.status.state != "Open":
        trial.refuse(f"Volcano's Queue {name} is {queue.status.state}", ("spec",))
    else:
        trial.not_checked.append(f"the share of the cluster that Volcano gives Queue {name}")
        _check_capability(job, queue, scene, trial)
    return len(trial.reasons) > known


def _check_capability(job: Applicant, queue: Queue, scene: Scene, trial: Trial) -> None:
    needed: Amounts = {}
    for member in job.members:
        add(needed, requests_of(member.spec), member.pods)
    used = {} if scene.is_emptied else amounts_of(queue.status.allocated)
    for pod in scene.own_pods:
        add(used, held_by(pod) if pod.spec.node_name and not pod.has_ended else {}, -1)
    largest = job.members[-1]
    for name, most in amounts_of(queue.spec.capability).items():
        is_capped = most or name not in ("cpu", "memory")
        free = max(most - max(used.get(name, 0), 0), 0)
        if is_capped and needed.get(name, 0) > free:
            trial.refuse(
                f"the job needs {shown(name, needed[name])} {name}, but Volcano's Queue "
                f"{queue.name} has {shown(name, free)} of {shown(name, most)} free",
                largest.resource_path(name),
                remedies=[AskForLess(largest.role, name)],
            )

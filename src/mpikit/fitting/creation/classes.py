"""What a pod takes from its PriorityClass and its RuntimeClass."""

from msgspec.structs import replace

from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.core import PriorityClass, RuntimeClass
from mpikit.fitting.scene import Scene
from mpikit.fitting.trial import Trial


def with_classes(member: Member, scene: Scene, trial: Trial) -> Member | None:
    """Return None if the pod is refused."""
    ranked = _with_priority(member, scene, trial)
    return ranked and _with_runtime(ranked, scene, trial)


def _with_priority(member: Member, scene: Scene, trial: Trial) -> Member | None:
    name, at = member.spec.priority_class_name, member.path("priorityClassName")
    if found := scene.priority_class(member.spec):
        spec = replace(member.spec, priority=found.value, priority_class_name=found.name)
        return member._replace(spec=spec)
    if not (why := scene.unseen(PriorityClass, name)):
        trial.refuse(f"the API server refuses the {member}: there is no PriorityClass {name}", at)
        return None
    trial.doubt(f"the {member} is refused unless PriorityClass {name} exists, and {why}", at)
    return member


def _with_runtime(member: Member, scene: Scene, trial: Trial) -> Member | None:
    name, at = member.spec.runtime_class_name, member.path("runtimeClassName")
    refused = f"the API server refuses the {member}"
    found = scene.snapshot.get(RuntimeClass, name)
    if name and not found:
        if not (why := scene.unseen(RuntimeClass, name)):
            trial.refuse(f"{refused}: there is no RuntimeClass {name}", at)
            return None
        trial.blur(f"RuntimeClass {name} has a say in where the {member} goes, and {why}", at)
        return member
    overhead = found.overhead.pod_fixed if found else {}
    if member.spec.overhead and member.spec.overhead != overhead:
        trial.refuse(f"{refused}: its overhead is not its RuntimeClass's", member.path("overhead"))
        return None
    if not found:
        return member
    for key, value in found.scheduling.node_selector.items():
        if member.spec.node_selector.get(key, value) != value:
            message = f"{refused}: RuntimeClass {name} selects {key}={value}"
            trial.refuse(message, member.path("nodeSelector", key))
            return None
    member = member._replace(spec=replace(member.spec, overhead=overhead))
    return member.confined(found.scheduling.node_selector, found.scheduling.tolerations)

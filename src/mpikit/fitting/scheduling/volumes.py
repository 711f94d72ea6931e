"""The volumes that a pod mounts by claim: they must exist, and may tie it to some nodes."""

from collections.abc import Iterator

from mpikit.fitting.applicant import Member
from mpikit.fitting.objects.core import PersistentVolume, PersistentVolumeClaim
from mpikit.fitting.objects.meta import NodeSelector
from mpikit.fitting.scene import Scene
from mpikit.fitting.scheduling.filters import Obstacle, Pin
from mpikit.fitting.trial import Trial
from mpikit.model.fields import value_at


def volume_pins(member: Member, scene: Scene, trial: Trial) -> Iterator[Pin]:
    snapshot = scene.snapshot
    for index, volume in enumerate(member.template["spec"].get("volumes") or ()):
        if not (name := value_at(volume, ("persistentVolumeClaim", "claimName"))):
            continue
        at = member.path("volumes", index)
        claim = snapshot.get(PersistentVolumeClaim, name, scene.namespace)
        bound = claim and snapshot.get(PersistentVolume, claim.spec.volume_name)
        if claim is None and not scene.unseen(PersistentVolumeClaim, name):
            yield Pin(NodeSelector(), Obstacle(f"there is no PersistentVolumeClaim {name}", at))
        elif claim and "ReadWriteOncePod" in claim.spec.access_modes:
            trial.doubt(f"only one pod may use claim {name}, which is not modelled", at)
        elif claim and claim.status and claim.status.phase in ("Pending", "Lost"):
            state = f"PersistentVolumeClaim {name} is {claim.status.phase}"
            trial.doubt(f"the {member} needs a volume, and {state}", at)
        elif not bound:
            lacking = "its volume" if claim else "it"
            trial.not_checked.append(f"PersistentVolumeClaim {name}: the snapshot lacks {lacking}")
        elif nodes := bound.spec.node_affinity.required:
            yield Pin(nodes, Obstacle(f"out of reach of PersistentVolumeClaim {name}", at))

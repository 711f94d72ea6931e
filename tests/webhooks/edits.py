"""Edits of a job, as each shape spells them and as they must show in the stored job."""

from typing import NamedTuple

from mpikit.model.fields import exists, value_at
from mpikit.model.shape import Shape, shape_of
from tests.support.node.image import MPIRUN

ROLES = ("spec", "mpiReplicaSpecs")
RUN_POLICY = ("spec", "runPolicy")
MAIN = ("containers", 0)


class Edit(NamedTuple):
    path: tuple
    """In the stored job."""
    value: object
    role: str = ""

    @property
    def in_pod(self):
        return self.path[len(pod_of(Shape.V2BETA1, self.role)) :]

    def spelt_for(self, manifest):
        """Return the path and the value that say it in `manifest`; None if its shape cannot."""
        shape, key = shape_of(manifest), self.path[-1]
        if self.role:
            if shape is Shape.V1ALPHA1 and self.role == "Launcher" and key != "command":
                return None
            return (*pod_of(shape, self.role), *self.in_pod), self.value
        if shape in (Shape.V1, Shape.V2BETA1) or self.path[0] == "metadata":
            return self.path, self.value
        if key == "replicas" and shape is not Shape.V1ALPHA2_RELEASED:
            for total in ("gpus", "processingUnits"):
                if exists(manifest, ("spec", total)):
                    return ("spec", total), 2 * self.value
            return ("spec", key), self.value
        if key == "replicas":
            return self.path, self.value
        if key in ("backoffLimit", "activeDeadlineSeconds"):
            return (self.path if exists(manifest, self.path) else ("spec", key)), self.value
        return None

    def holds_in(self, stored):
        return value_at(stored, self.path, False) == self.value

    def may_reach(self, shape):
        """v1alpha1's one template is the launcher's too."""
        if shape is Shape.V1ALPHA1 and self.role == "Worker" and "resources" not in self.path:
            return [self.path, (*pod_of(Shape.V2BETA1, "Launcher"), *self.in_pod)]
        return [self.path]


def pod_of(shape, role):
    if shape == Shape.V1ALPHA1:
        return ("spec", "template", "spec")
    if shape == Shape.V1ALPHA2:
        return ("spec", f"{role.lower()}Spec", "spec")
    return (*ROLES, role, "template", "spec")


def in_pod(role, path, value):
    return Edit((*pod_of(Shape.V2BETA1, role), *path), value, role)


def suspension(value):
    return Edit((*RUN_POLICY, "suspend"), value)


def random_edit(random):
    number, role = random.randrange(1, 100), random.choice(["Launcher", "Worker"])
    memory = (*MAIN, "resources", "limits", "memory")
    return random.choice(
        [
            Edit(("metadata", "labels", "run"), f"r{number}"),
            Edit((*ROLES, "Worker", "replicas"), random.randint(2, 5)),  # The policy allows 4.
            Edit((*RUN_POLICY, "backoffLimit"), number),
            Edit((*RUN_POLICY, "activeDeadlineSeconds"), 60 * number),
            Edit((*RUN_POLICY, "cleanPodPolicy"), random.choice(["All", "Running"])),
            Edit((*RUN_POLICY, "ttlSecondsAfterFinished"), number),
            suspension(True),
            suspension(False),
            in_pod(role, (*MAIN, "image"), f"example.com/mpi:{number}"),
            in_pod(role, (*MAIN, "workingDir"), f"/run{number}"),
            in_pod(role, ("nodeSelector",), {"pool": f"p{number}"}),
            in_pod("Launcher", (*MAIN, "command"), [*MPIRUN, "allreduce", str(number)]),
            in_pod("Worker", memory, f"{random.randint(1, 9)}Gi"),  # It allows 8Gi.
        ]
    )

"""Small jobs of each shape, built from the few fields that a test is about."""

from mpikit.conversion import convert
from mpikit.model.fields import value_at
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import Shape

A1, PROPOSAL, RELEASED, V1, V2 = Shape
GPU = "nvidia.com/gpu"
EIGHT = Settings(units_per_node=8)
MPI_OPERATOR = Settings(v1_operator=V1Operator.MPI_OPERATOR)
TRAINING_OPERATOR = Settings(v1_operator=V1Operator.TRAINING_OPERATOR)
LAUNCHER = ("spec", "mpiReplicaSpecs", "Launcher")
WORKER = ("spec", "mpiReplicaSpecs", "Worker")
POD = ("template", "spec")
MAIN = (*POD, "containers", 0)


def template(pod=(), **container):
    return {
        "spec": {"containers": [{"name": "mpi", "image": "solver:1", **container}], **dict(pod)}
    }


def limits(**amounts):
    """`gpu` stands for nvidia.com/gpu."""
    return {"limits": {GPU if name == "gpu" else name: value for name, value in amounts.items()}}


def env(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


MPIRUN = template(command=["mpirun", "solve"])


def manifest(shape, spec, name="solver"):
    stated = {key: value for key, value in spec.items() if value is not None}
    header = {"apiVersion": shape.api_version, "kind": "MPIJob", "metadata": {"name": name}}
    return header | {"spec": stated}


def v1alpha1(pod=MPIRUN, **spec):
    return manifest(A1, spec | {"template": pod})


def proposal(launcher=MPIRUN, worker=None, **spec):
    return manifest(PROPOSAL, spec | {"launcherSpec": launcher, "workerSpec": worker or template()})


def with_roles(shape, launcher=MPIRUN, worker=None, workers=2, restarts=(None, None), **spec):
    roles = {
        "Launcher": {"restartPolicy": restarts[0], "template": launcher},
        "Worker": {
            "replicas": workers,
            "restartPolicy": restarts[1],
            "template": worker or template(),
        },
    }
    roles = {name: {k: v for k, v in role.items() if v is not None} for name, role in roles.items()}
    return manifest(shape, spec | {"mpiReplicaSpecs": roles})


class Converted:
    """A conversion as `migrate` makes it, with no annotation to hide behind."""

    def __init__(self, source, to, settings=EIGHT):
        self.manifest, self.notes, self.moves, *_ = convert(source, to, settings, leftovers=False)
        self.spec = self.manifest["spec"]

    def launcher(self, *path):
        return value_at(self.manifest, LAUNCHER + path)

    def worker(self, *path):
        return value_at(self.manifest, WORKER + path)

    def grades(self, topic):
        return [note.grade for note in self.notes if note.topic == topic]

    def note(self, topic):
        (note,) = (note for note in self.notes if note.topic == topic)
        return note

    @property
    def losses(self):
        return [note.topic for note in self.notes if note.grade == "lossy"]

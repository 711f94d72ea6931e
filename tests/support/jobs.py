"""Small jobs to lint, built from the few fields that a test is about."""

import shlex

from mpikit.model.edit import apply_edits
from mpikit.model.settings import Settings
from mpikit.model.shape import VERSIONS
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from tests.support.loading import load_job

MPIRUN = "mpirun --allow-run-as-root"


def role(pod=(), metadata=None, **container):
    spec = {"containers": [{"name": "main", "image": "train:1", **container}], **dict(pod)}
    return {"template": {"spec": spec} | ({"metadata": metadata} if metadata else {})}


def job(command=f"{MPIRUN} ./train", *, launcher=(), worker=(), version="v2beta1", **spec):
    """Return a sound job of 2 workers with 2 slots each. A string is split as a shell would."""
    words = shlex.split(command) if isinstance(command, str) else command
    roles = {
        "Launcher": role(**({"command": words} if words else {}), **dict(launcher)),
        "Worker": {"replicas": 2, **role(**dict(worker))},
    }
    clean = {"cleanPodPolicy": "Running"}
    defaults = {"slotsPerWorker": 2} | ({"runPolicy": clean} if version == "v2beta1" else clean)
    stated = {key: value for key, value in (defaults | spec).items() if value is not None}
    return {
        "apiVersion": f"kubeflow.org/{version}",
        "kind": "MPIJob",
        "metadata": {"name": "train"},
        "spec": stated | {"mpiReplicaSpecs": roles},
    }


def script(text):
    return ["bash", "-c", text]


def env(**variables):
    return {"env": [{"name": name, "value": value} for name, value in variables.items()]}


def gpus(count, resource="nvidia.com/gpu"):
    """Return the fields of a worker that holds devices, and has shared memory for them."""
    return {
        "resources": {"limits": {resource: count}},
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
        "pod": {"volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}]},
    }


def user(uid):
    return {"securityContext": {"runAsUser": uid}}


def loaded(manifest):
    return load_job(manifest, Settings())


def findings(manifest, open_mpi=(4,)):
    """Unless a test says otherwise, the image has the Open MPI that the operator was made for."""
    configuration = Configuration(Settings(open_mpi_version=open_mpi), served=VERSIONS)
    return Analysis(manifest, configuration).findings


def verdict(manifest, open_mpi=(4,)):
    """Return every finding as `severity rule`, so that a stray one fails a test too."""
    said = (f"{found.severity} {found.rule}" for found in findings(manifest, open_mpi))
    return ", ".join(sorted(said))


def fixed(manifest, open_mpi=(4,)):
    """Apply the one fix that a job is offered. Return the result, and whether the fix is safe."""
    [fix] = [finding.fix for finding in findings(manifest, open_mpi) if finding.fix]
    return apply_edits(manifest, fix.edits).data, fix.safe

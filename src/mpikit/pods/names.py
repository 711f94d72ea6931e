"""What a job's objects are called and labelled. Images and dashboards depend on these."""

import re
from typing import NamedTuple

from mpikit.conversion.shapes.v2beta1 import MPIKIT_MANAGER
from mpikit.model.fields import Object
from mpikit.pods.kinds import MPI_JOB

CONTROLLER = MPIKIT_MANAGER
"""The value of `runPolicy.managedBy` that hands a job to this controller."""

JOB_NAME_LABEL = "training.kubeflow.org/job-name"
ROLE_LABEL = "training.kubeflow.org/job-role"
INDEX_LABEL = "training.kubeflow.org/replica-index"
OPERATOR_LABELS = {"training.kubeflow.org/operator-name": "mpi-operator"}

_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


def is_dns_label(text: str) -> bool:
    return _DNS_LABEL.fullmatch(text) is not None


def is_dns_name(text: str) -> bool:
    return all(map(is_dns_label, text.split(".")))


class Names(NamedTuple):
    job: str
    namespace: str
    uid: str | None

    @staticmethod
    def of(metadata: Object) -> "Names":
        """Offline, stand in for what the API server would fill in."""
        name = metadata.get("name") or f"{metadata['generateName']}xxxxx"
        return Names(name, metadata.get("namespace") or "default", metadata.get("uid"))

    @property
    def launcher(self) -> str:
        return f"{self.job}-launcher"

    @property
    def config(self) -> str:
        return f"{self.job}-config"

    @property
    def secret(self) -> str:
        return f"{self.job}-ssh"

    @property
    def record(self) -> str:
        return f"{self.job}-resolved"

    def worker(self, index: int) -> str:
        return f"{self.job}-worker-{index}"

    @property
    def selector(self) -> dict[str, str]:
        return {JOB_NAME_LABEL: self.job, **OPERATOR_LABELS}

    @property
    def ownership(self) -> Object:
        """The metadata that ties an object to the job. A job that was never stored owns nothing."""
        if self.uid is None:
            return {}
        owner = {**MPI_JOB.header, "name": self.job, "uid": self.uid}
        return {"ownerReferences": [{**owner, "controller": True, "blockOwnerDeletion": True}]}

    def metadata(self, name: str, *, labelled: bool = True) -> Object:
        labels = {"labels": {"app": self.job}} if labelled else {}
        return {"name": name, "namespace": self.namespace, **labels, **self.ownership}

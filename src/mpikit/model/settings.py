"""What a manifest cannot say about itself: how the cluster that runs it is set up."""

from enum import StrEnum
from typing import NamedTuple


class V1Operator(StrEnum):
    """The two operators that served `kubeflow.org/v1`, each with its own reading."""

    MPI_OPERATOR = "mpi-operator"
    TRAINING_OPERATOR = "training-operator"


class Settings(NamedTuple):
    """Each is None where the user has not said. Units per node is never guessed."""

    units_per_node: int | None = None
    processing_resource: str | None = None
    v1_operator: V1Operator | None = None
    namespace: str | None = None
    """The namespace of a job that names none."""

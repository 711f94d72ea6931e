"""What a manifest cannot say about itself: how the cluster that runs it is set up."""

import re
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
    open_mpi_version: tuple[int, ...] | None = None
    """The release of Open MPI in the jobs' images, such as (5,) or (5, 0, 8)."""


def parse_version(written: object) -> tuple[int, ...]:
    """Read `5`, `4.1` or `5.0.8`, be it text or a number, or raise `ValueError`."""
    if not re.fullmatch(r"[1-9][0-9]?(\.[0-9]{1,3}){0,2}", str(written)):
        raise ValueError(f"expected a version such as 4, 5 or 5.0.8, found {written!r}")
    return tuple(map(int, str(written).split(".")))

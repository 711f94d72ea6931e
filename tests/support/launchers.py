"""The real MPI launchers, each installed in a folder of its own below MPIKIT_MPI_ROOT."""

import os
from pathlib import Path

import pytest

LAUNCHERS = ("openmpi4", "openmpi5", "mpich", "intel")


def launcher_prefix(name):
    """Return the folder that holds a launcher's `bin` and `lib`, or skip the test."""
    root = os.environ.get("MPIKIT_MPI_ROOT")
    if not (root and Path(root, name, "bin/mpirun").exists()):
        pytest.skip(f"{name} not found below MPIKIT_MPI_ROOT; install it as .ci/run does")
    return Path(root, name).resolve()

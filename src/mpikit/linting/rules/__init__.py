"""Importing this package fills the registry."""
from mpikit.linting.rules import ignores, sizing, versions  # noqa: F401

"""Importing this package fills the registry."""
from mpikit.linting.rules import ignores, operator, sizing, versions  # noqa: F401

"""Lint, convert, migrate, resolve, render and fit Kubeflow MPIJob manifests.

The names in `__all__` are the whole public API. Every module of the package is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mpikit.api.functions import convert, fit, lint, load, load_policy, migrate, render, resolve
    from mpikit.api.results import (
        Conversion,
        Finding,
        Fit,
        InvalidJobError,
        MigratedJob,
        Migration,
        MigrationNote,
        Note,
        Policy,
        ResolvedJob,
    )
    from mpikit.model.errors import MpikitError

__version__ = "0.2.0"

__all__ = [
    "Conversion",
    "Finding",
    "Fit",
    "InvalidJobError",
    "MigratedJob",
    "Migration",
    "MigrationNote",
    "MpikitError",
    "Note",
    "Policy",
    "ResolvedJob",
    "convert",
    "fit",
    "lint",
    "load",
    "load_policy",
    "migrate",
    "render",
    "resolve",
]

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        """Import the API on first use: the command line starts faster without it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("mpikit.api.functions"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

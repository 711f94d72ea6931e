"""What `import mpikit` offers. Its types are its own, so that the layers below can change."""

from mpikit.api.functions import convert, lint, load, load_policy, render, resolve
from mpikit.api.results import Conversion, Finding, InvalidJobError, Note, Policy, ResolvedJob
from mpikit.model.errors import MpikitError

__all__ = [
    "Conversion",
    "Finding",
    "InvalidJobError",
    "MpikitError",
    "Note",
    "Policy",
    "ResolvedJob",
    "convert",
    "lint",
    "load",
    "load_policy",
    "render",
    "resolve",
]

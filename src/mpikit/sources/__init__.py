"""Finding files, and the MPIJobs in them, each with what surrounds it."""

from mpikit.sources.blanks import Blanks
from mpikit.sources.charts import ChartValues
from mpikit.sources.files import read_file
from mpikit.sources.ignoring import Patterns
from mpikit.sources.kustomizations import Kustomizations, Patch, is_kustomization, read_patches
from mpikit.sources.reading import read_again, read_sources
from mpikit.sources.rewriting import document_changes, rewrite_sources
from mpikit.sources.search import Found, find_files
from mpikit.sources.source import Source, SourceFile
from mpikit.sources.templates import versions_named

__all__ = [
    "Blanks",
    "ChartValues",
    "Found",
    "Kustomizations",
    "Patch",
    "Patterns",
    "Source",
    "SourceFile",
    "document_changes",
    "find_files",
    "is_kustomization",
    "read_again",
    "read_file",
    "read_patches",
    "read_sources",
    "rewrite_sources",
    "versions_named",
]

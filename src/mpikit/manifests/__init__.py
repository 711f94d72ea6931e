"""Finding files, reading them as kubectl does, and locating a field in them."""

from mpikit.manifests.document import Comment, Document
from mpikit.manifests.headers import check_header
from mpikit.manifests.ignoring import Patterns
from mpikit.manifests.kustomizations import Patch, is_kustomization, read_patches
from mpikit.manifests.manifest import Manifest, ManifestFile
from mpikit.manifests.reading import read_file, read_manifests
from mpikit.manifests.search import Found, find_files
from mpikit.manifests.source import Source, UnreadableError, decode_source, read_source
from mpikit.manifests.stream import Documents, read_documents
from mpikit.manifests.templates import versions_named

__all__ = [
    "Comment",
    "Document",
    "Documents",
    "Found",
    "Manifest",
    "ManifestFile",
    "Patch",
    "Patterns",
    "Source",
    "UnreadableError",
    "check_header",
    "decode_source",
    "find_files",
    "is_kustomization",
    "read_documents",
    "read_file",
    "read_manifests",
    "read_patches",
    "read_source",
    "versions_named",
]

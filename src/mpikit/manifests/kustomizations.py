"""What a kustomization says about patches."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mpikit.manifests.document import Document
from mpikit.manifests.source import UnreadableError, read_source
from mpikit.manifests.stream import parse_stream, read_stream
from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.finding import Location

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_PATCH_LISTS = ("patches", "patchesStrategicMerge", "patchesJson6902")
_FOLDERS_ABOVE = 2
"""A patch lies beside its kustomization, or in a folder such as `patches/gpu/` below it."""


class Patch(NamedTuple):
    location: Location
    """Of the entry in the kustomization."""
    target: Object
    """Its `group`, `version`, `kind` and so on; empty where the patch's own header selects."""
    target_location: Location
    """Of the target's `version`, or as near to it as there is."""
    file: str
    """The file that holds the patch; empty if it is written inline."""
    documents: list[Document]
    """Each a partial object, or a list of JSON Patch operations. None if it cannot be read."""


def is_kustomization(path: str) -> bool:
    return os.path.basename(path) in KUSTOMIZATION_NAMES


def read_patches(kustomization: str) -> list[Patch]:
    """Return the patches that a kustomization file names, in its order."""
    patches = []
    for document in _documents(kustomization):
        for path, entry in _entries(document):
            file = _file_of(entry, kustomization)
            inline = path if isinstance(entry, str) else (*path, "patch")
            text, target = value_at(document.data, inline), value_at(entry, ("target",))
            if file or not isinstance(text, str):
                body = _documents(file)
            else:
                body = parse_stream(text, document.locator_within(inline)).documents
            target_location = document.locate((*path, "target", "version"))
            target = target if isinstance(target, dict) else {}
            patches.append(Patch(document.locate(path), target, target_location, file, body))
    return patches


def is_patch(path: str) -> bool:
    """Tell whether a kustomization beside or above the file names it as a patch."""
    folder = file = os.path.abspath(path)
    for _ in range(_FOLDERS_ABOVE + 1):
        folder = folder.rpartition(os.sep)[0]
        for name in KUSTOMIZATION_NAMES:
            candidate = f"{folder}{os.sep}{name}"
            if os.access(candidate, os.R_OK):
                status = os.stat(candidate)
                if file in _patch_files(candidate, status.st_mtime_ns, status.st_size):
                    return True
    return False


@lru_cache(maxsize=256)
def _patch_files(kustomization: str, *_version: int) -> frozenset[str]:
    entries = (entry for document in _documents(kustomization) for _, entry in _entries(document))
    return frozenset(_file_of(entry, kustomization) for entry in entries)


def _documents(path: str) -> list[Document]:
    try:
        return read_stream(read_source(path)).documents if os.path.isfile(path) else []
    except UnreadableError:
        return []


def _entries(document: Document) -> Iterator[tuple[FieldPath, Json]]:
    for key in _PATCH_LISTS:
        entries = value_at(document.data, (key,))
        if isinstance(entries, list):
            yield from (((key, index), entry) for index, entry in enumerate(entries))


def _file_of(entry: Json, kustomization: str) -> str:
    path = entry.get("path") if isinstance(entry, dict) else entry
    if not isinstance(path, str) or "\n" in path or path.startswith(("{", "[")):
        return ""
    return os.path.normpath(os.path.join(os.path.dirname(kustomization), path))

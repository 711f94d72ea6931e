"""What a kustomization says about its resources and patches."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.context import Part
from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.finding import Location
from mpikit.text.document import Document
from mpikit.text.file import UnreadableError, read_text
from mpikit.text.stream import parse_stream, read_stream

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_PATCH_IN_NAME = r"(?<![a-z])patch(es)?(?![a-z])"
_PATCH_LISTS = ("patchesStrategicMerge", "patches", "patchesJson6902")
"""In the order in which kustomize applies them. Transformers come last."""


class Patch(NamedTuple):
    location: Location
    """Of the entry in the kustomization, or of the transformer."""
    target: Object
    """Its `group`, `version`, `kind` and so on; empty where the patch's own header selects."""
    target_location: Location
    """Of the target's `version`, or as near to it as there is."""
    file: str
    """The file that holds the patch; empty if it is written inline."""
    documents: list[Document]
    """Each a partial object, or a list of JSON Patch operations. Empty if unreadable."""
    holder: Document
    """The kustomization, or the transformer."""
    at: FieldPath
    """The path of the entry in `holder`."""
    inline: FieldPath
    """The path of the patch's text in `holder`, if it is written there."""

    @property
    def is_late(self) -> bool:
        """Whether it is applied after the kustomization's prefix, namespace and labels."""
        return not self.at or self.at[0] not in _PATCH_LISTS[:2]


class Kustomizations:
    """What the kustomizations around files say of them. Each is read once, so make one a run."""

    def __init__(self) -> None:
        self._listings: dict[str, list[_Listing]] = {}

    def part_of(self, path: str) -> Part:
        """A patch or a base is named by a kustomization beside or above it."""
        file = os.path.abspath(path)
        folder, _, name = file.rpartition(os.sep)
        if listings := self._listings_from(folder):
            if any(file in listing.patches for listing in listings):
                return Part.PATCH
            if any(file in listing.resources for listing in listings):
                return Part.BASE
        name = name.lower()
        is_suspect = "patch" in name and re.search(_PATCH_IN_NAME, name)
        return Part.NAMED_LIKE_A_PATCH if is_suspect else Part.UNLISTED

    def above(self, path: str) -> list[str]:
        """Return the kustomizations beside and above a file."""
        folder = os.path.abspath(path).rpartition(os.sep)[0]
        return [listing.kustomization for listing in self._listings_from(folder)]

    def _listings_from(self, folder: str) -> list["_Listing"]:
        """Return those of a folder and of the ones above it, the nearest first."""
        if folder not in self._listings:
            own = _listing_in(folder + os.sep)
            above = self._listings_from(folder.rpartition(os.sep)[0]) if os.sep in folder else []
            self._listings[folder] = [own, *above] if own.kustomization else above
        return self._listings[folder]


class _Listing(NamedTuple):
    kustomization: str = ""
    patches: frozenset[str] = frozenset()
    resources: frozenset[str] = frozenset()


def _listing_in(folder: str) -> _Listing:
    kustomization = kustomization_in(folder)
    if kustomization is None:
        return _Listing()
    patches = (_file_of(entry, kustomization) for *_, entry in _patch_entries(kustomization))
    return _Listing(kustomization, frozenset(patches), frozenset(resources_of(kustomization)))


def is_kustomization(path: str) -> bool:
    return os.path.basename(path) in KUSTOMIZATION_NAMES


def kustomization_in(folder: str) -> str | None:
    paths = (os.path.normpath(os.path.join(folder, name)) for name in KUSTOMIZATION_NAMES)
    return next(filter(os.path.isfile, paths), None)


def is_component(kustomization: str) -> bool:
    documents = documents_of(kustomization)
    return any(value_at(document.data, ("kind",)) == "Component" for document in documents)


def resources_of(kustomization: str) -> list[str]:
    """Return the paths of the files, bases and components that a kustomization lists."""
    entries = _entries(documents_of(kustomization), ("bases", "resources", "components"))
    return [file for _, _, entry in entries if (file := _file_of(entry, kustomization))]


def kustomizations_under(top: str) -> list[str]:
    """Return `top` and the local kustomizations that it includes, the last to apply first."""
    found: dict[str, str] = {}
    pending = [top]
    while pending:
        kustomization = pending.pop()
        if os.path.realpath(kustomization) not in found:
            found[os.path.realpath(kustomization)] = kustomization
            pending += filter(None, map(kustomization_in, resources_of(kustomization)))
    return list(found.values())


def read_patches(kustomization: str) -> list[Patch]:
    """Return the patches that a kustomization file names, in the order of their application."""
    patches = []
    for document, path, entry in _patch_entries(kustomization):
        file = _file_of(entry, kustomization)
        inline = path if isinstance(entry, str) else (*path, "patch")
        text, target = value_at(document.data, inline), value_at(entry, ("target",))
        if file or not isinstance(text, str):
            body = documents_of(file)
        else:
            body = parse_stream(text, document.locator_within(inline)).documents
        target_location = document.locate((*path, "target", "version"))
        target = target if isinstance(target, dict) else {}
        patches.append(
            Patch(
                document.locate(path), target, target_location, file, body, document, path, inline
            )
        )
    return patches


def _patch_entries(kustomization: str) -> Iterator[tuple[Document, FieldPath, Json]]:
    """Yield the kustomization's own patches, then those of the transformers that it lists."""
    documents = documents_of(kustomization)
    yield from _entries(documents, _PATCH_LISTS)
    for *_, entry in _entries(documents, ("transformers",)):
        for document in documents_of(_file_of(entry, kustomization)):
            kind = value_at(document.data, ("kind",))
            if kind in ("PatchTransformer", "PatchJson6902Transformer"):
                yield document, (), document.data
            elif kind == "PatchStrategicMergeTransformer":
                yield from _entries([document], ("paths",))


def documents_of(path: str) -> list[Document]:
    """Return what can be read of a file that a kustomization names. Its faults are not ours."""
    try:
        return read_stream(read_text(path)).documents if os.path.isfile(path) else []
    except UnreadableError:
        return []


def _entries(
    documents: list[Document], keys: tuple[str, ...]
) -> Iterator[tuple[Document, FieldPath, Json]]:
    for document in documents:
        for key in keys:
            entries = value_at(document.data, (key,))
            if isinstance(entries, list):
                yield from ((document, (key, index), entry) for index, entry in enumerate(entries))


def _file_of(entry: Json, kustomization: str) -> str:
    path = entry.get("path") if isinstance(entry, dict) else entry
    if not isinstance(path, str) or "\n" in path or "\0" in path or path.startswith(("{", "[")):
        return ""
    return os.path.normpath(os.path.join(os.path.dirname(kustomization), path))

"""Having kustomize itself show that a migrated tree builds the migration of what it built."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from mpikit.model.errors import InvalidJobError, MpikitError
from mpikit.model.fields import Json, Object, format_path, leaves
from mpikit.model.finding import Location
from mpikit.model.shape import KIND, display_name
from mpikit.operations.migration.kustomize.applying import differences
from mpikit.operations.migration.kustomize.replaying import obstacle
from mpikit.operations.migration.kustomize.selectors import is_a_job
from mpikit.sources.building.kustomize import builder
from mpikit.sources.building.programs import output_of
from mpikit.sources.kustomizations import documents_of, kustomizations_under, resources_of
from mpikit.text import TextFile, read_documents

_REMOTE = r"(?:[^=\s]+=)?(?:\w+://|git@|git::|github\.com[/:])"
_PLAIN_TEXT = frozenset({"metadata", "commonAnnotations", "literals", "images"})


class NoProofError(MpikitError):
    """The old tree cannot be built here."""


def prove(top: str, contents: Mapping[str, bytes], migrated: Callable[[Object], Object]) -> None:
    """Raise `InvalidJobError` unless the files' new `contents` give the `migrated` jobs."""
    kustomizations = kustomizations_under(top)
    if any(map(_reaches_out, kustomizations)):
        raise NoProofError("it names something that is remote or missing")
    try:
        old = _built(os.path.dirname(top) or ".")
    except MpikitError as error:
        raise NoProofError(str(error)) from None
    place = Location.of_line(top)
    try:
        wanted = [migrated(each) if is_a_job(each) else each for each in old]
    except InvalidJobError as error:
        faults = (each._replace(location=place, fix=None) for each in error.findings)
        raise InvalidJobError(
            *(f._replace(message=f"once built, {f.message}") for f in faults)
        ) from None
    if fault := _fault_of_new_tree(top, kustomizations, contents, wanted):
        hint = "state that in a plain patch; or migrate what it builds, with `mpikit krm --to`"
        raise InvalidJobError(obstacle(f"once migrated, {fault}", hint, place))


def _reaches_out(kustomization: str) -> bool:
    """kustomize would download what is remote, and a migration stays on this machine."""
    return not all(map(os.path.exists, resources_of(kustomization))) or any(
        re.match(_REMOTE, str(value))
        for document in documents_of(kustomization)
        for path, value in leaves(document.data)
        if _PLAIN_TEXT.isdisjoint(path)
    )


def _fault_of_new_tree(
    top: str, kustomizations: Sequence[str], contents: Mapping[str, bytes], wanted: list[Json]
) -> str | None:
    files = {Path(each).resolve(): Path(each).read_bytes() for each in kustomizations}
    files |= {Path(name).resolve(): content for name, content in contents.items()}
    with tempfile.TemporaryDirectory() as mirror:
        root = Path(os.path.commonpath([path.parent for path in files]))
        _mirror(root, Path(mirror), files)
        folder = str(Path(mirror, Path(top).resolve().parent.relative_to(root)))
        try:
            new = _built(folder, "--load-restrictor=LoadRestrictionsNone")  # For the links.
        except MpikitError as error:
            return str(error).removeprefix(f"{folder}: ").replace(mirror, os.path.relpath(root))
    if len(new) != len(wanted):
        return f"this would build {len(new)} objects, not {len(wanted)}"
    return next(_differences(wanted, new), None)


def _differences(wanted: list[Json], built: list[Json]) -> Iterator[str]:
    """An object that holds a job, as a workflow does, changes for reasons of its own."""
    for old, new in zip(sorted(wanted, key=_name), sorted(built, key=_name), strict=True):
        if is_a_job(old) or KIND not in json.dumps(old):
            for _, path in differences(old, new):
                yield f"this would build {_name(old)} with another {format_path(path)}"


def _name(data: Object) -> str:
    return f"{data.get('kind')} {display_name(data)}"


def _mirror(root: Path, mirror: Path, files: Mapping[Path, bytes]) -> None:
    """Write `files` and the folders above them. All that stands beside these becomes a link."""
    folders = {folder for path in files for folder in path.parents if folder.is_relative_to(root)}
    for folder in sorted(folders):
        copy = mirror / folder.relative_to(root)
        copy.mkdir(exist_ok=True)
        for entry in folder.iterdir():
            if entry in files:
                (copy / entry.name).write_bytes(files[entry])
            elif entry not in folders:
                target = entry.resolve()
                is_mirrored = target in files or target in folders
                (copy / entry.name).symlink_to(
                    mirror / target.relative_to(root) if is_mirrored else entry
                )


def _built(folder: str, *flags: str) -> list[Json]:
    command = [*builder(folder), *flags, os.path.abspath(folder)]
    documents = read_documents(TextFile(folder, output_of(command, folder))).documents
    return [document.data for document in documents if isinstance(document.data, dict)]

"""What in a kustomization stops matching once its jobs have moved.

kustomize ignores a patch whose target matches nothing, so these would otherwise go unnoticed.
"""

import re
from collections.abc import Iterator

from mpikit.cli.migration.outcome import Kind, Remark
from mpikit.manifests import Document, UnreadableError, read_documents, read_patches, read_source
from mpikit.model.fields import FieldPath, Json, format_path, value_at, with_value
from mpikit.model.finding import Location
from mpikit.model.shape import GROUP, KIND, Shape
from mpikit.schemas import check

_ANY_VALUE = "${VALUE}"  # A placeholder fits a field of any type.


def stale_references(kustomization: str, to: Shape) -> list[Remark]:
    remarks: list[Remark] = []
    for patch in read_patches(kustomization):
        is_for_jobs = _selects_jobs(patch.target)
        if is_for_jobs:
            remarks += _stale_version(patch.target, patch.target_location, to)
        for document in patch.documents:
            if isinstance(document.data, list) and is_for_jobs:
                remarks += _stale_operations(document, to)
            elif isinstance(document.data, dict) and (is_for_jobs or _is_a_job(document.data)):
                remarks += _stale_merge(document, to)
    for document in _documents(kustomization):
        remarks += _stale_replacements(document, to)
    return remarks


def _documents(path: str) -> list[Document]:
    try:
        return read_documents(read_source(path)).documents
    except UnreadableError:
        return []


def _is_a_job(data: Json) -> bool:
    return bool(data.get("kind") == KIND and str(data.get("apiVersion")).startswith(f"{GROUP}/"))


def _selects_jobs(selector: Json) -> bool:
    group, kind = (value_at(selector, (key,)) for key in ("group", "kind"))
    return bool(group or kind) and _matches(group, GROUP) and _matches(kind, KIND)


def _matches(pattern: Json, text: str) -> bool:
    """A selector's fields are regular expressions, and one that is left out matches anything."""
    try:
        return not pattern or re.fullmatch(str(pattern), text) is not None
    except re.error:
        return False


def _stale_version(selector: Json, location: Location, to: Shape) -> Iterator[Remark]:
    if not _matches(selector.get("version"), to.version):
        message = f"this target selects {selector['version']}, so it will match no migrated job"
        yield _remark("kustomize-target", message, f"write version: {to.version}", location)


def _stale_merge(patch: Document, to: Shape) -> Iterator[Remark]:
    if _is_a_job(patch.data) and patch.data["apiVersion"] != to.api_version:
        message = f"this patch names {patch.data['apiVersion']}"
        hint = f"write apiVersion: {to.api_version}"
        yield _remark("kustomize-patch", message, hint, patch.locate(("apiVersion",)))
    for path, hint in _unknown_fields(patch.data.get("spec"), to):
        yield _stale_path(path, hint, patch.locate(path, on_key=True), to)


def _stale_operations(patch: Document, to: Shape) -> Iterator[Remark]:
    for index, operation in enumerate(patch.data):
        for key in ("path", "from"):
            pointer = value_at(operation, (key,))
            if isinstance(pointer, str):
                yield from _stale_steps(pointer.split("/")[1:], patch, (index, key), to)


def _stale_replacements(document: Document, to: Shape) -> Iterator[Remark]:
    def below(*path: str | int) -> list[FieldPath]:
        items = value_at(document.data, path)
        return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []

    for replacement in below("replacements"):
        source = (*replacement, "source")
        ends = [(source, [(*source, "fieldPath")])]
        ends += [
            ((*at, "select"), below(*at, "fieldPaths")) for at in below(*replacement, "targets")
        ]
        for at, fields in ends:
            if _selects_jobs(selector := value_at(document.data, at)):
                yield from _stale_version(selector, document.locate((*at, "version")), to)
                for field in fields:
                    steps = str(value_at(document.data, field)).split(".")
                    yield from _stale_steps(steps, document, field, to)


def _stale_steps(
    steps: list[str], document: Document, at: FieldPath, to: Shape
) -> Iterator[Remark]:
    if len(steps) > 1 and steps[0] == "spec":
        for path, hint in _unknown_fields(with_value({}, tuple(steps[1:3]), _ANY_VALUE), to):
            yield _stale_path(path, hint, document.locate(at), to)


def _unknown_fields(spec: Json, to: Shape) -> Iterator[tuple[FieldPath, str]]:
    """Versions differ only in the spec's two upper levels; what lies deeper is lint's business."""
    job = {"apiVersion": to.api_version, "kind": KIND, "spec": spec}
    for finding in check(job, to, partial=True).findings:
        if finding.rule == "unknown-field" and len(finding.path) <= 3:
            yield finding.path, finding.hint


def _stale_path(path: FieldPath, hint: str, location: Location, to: Shape) -> Remark:
    return _remark("kustomize-path", f"{to} has no {format_path(path)}", hint, location)


def _remark(topic: str, message: str, hint: str, location: Location) -> Remark:
    return Remark(Kind.MANUAL, topic, message, hint, location.file, location.span.line)

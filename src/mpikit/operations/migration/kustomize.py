"""What in a kustomization stops matching once its jobs have moved.

kustomize ignores a patch whose target matches nothing, so these would otherwise go unnoticed.
"""

import os
import re
from collections.abc import Iterator

from mpikit.model.fields import FieldPath, Json, format_path, leaves, value_at, with_value
from mpikit.model.finding import Location
from mpikit.model.shape import GROUP, KIND, Shape
from mpikit.operations.migration.results import Remark, RemarkKind
from mpikit.schemas import check
from mpikit.schemas.unknown import UNKNOWN_FIELD
from mpikit.sources import read_patches
from mpikit.sources.kustomizations import documents_of, kustomizations_under, resources_of
from mpikit.text import Document

_ANY_VALUE = "${VALUE}"  # A placeholder fits a field of any type.


def stale_references(kustomization: str, to: Shape) -> list[Remark]:
    remarks = list(_stale_patches(kustomization, to))
    for document in documents_of(kustomization):
        for at in _items(document, "replacements"):
            remarks += _stale_replacement(document, at, to)
            for named in _documents_named(document, (*at, "path"), kustomization):
                for inner in _items(named) or [()]:
                    remarks += _stale_replacement(named, inner, to)
        for at in _items(document, "configurations"):
            for named in _documents_named(document, at, kustomization):
                remarks += _stale_field_specs(named, to)
        for at in _items(document, "vars"):
            remarks += _stale_variable(document, at, to)
    return remarks


def _stale_patches(kustomization: str, to: Shape) -> Iterator[Remark]:
    for patch in read_patches(kustomization):
        is_for_jobs = _selects_jobs(patch.target) or _names_a_job(patch.target, kustomization)
        if is_for_jobs:
            yield from _stale_version(patch.target, patch.target_location, to)
        for document in patch.documents:
            if isinstance(document.data, list) and is_for_jobs:
                yield from _stale_operations(document, to)
            elif isinstance(document.data, dict) and (is_for_jobs or _is_a_job(document.data)):
                yield from _stale_merge(document, to)


def _items(document: Document, *path: str | int) -> list[FieldPath]:
    items = value_at(document.data, path)
    return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []


def _documents_named(document: Document, at: FieldPath, kustomization: str) -> list[Document]:
    name = value_at(document.data, at)
    if not isinstance(name, str):
        return []
    return documents_of(os.path.normpath(os.path.join(os.path.dirname(kustomization), name)))


def _is_a_job(data: Json) -> bool:
    return bool(data.get("kind") == KIND and str(data.get("apiVersion")).startswith(f"{GROUP}/"))


def _selects_jobs(selector: Json) -> bool:
    group, kind = (value_at(selector, (key,)) for key in ("group", "kind"))
    return bool(group or kind) and _matches(group, GROUP) and _matches(kind, KIND)


def _names_a_job(selector: Json, kustomization: str) -> bool:
    """A target that has only a name selects whatever is called so, of any kind."""
    if selector.get("group") or selector.get("kind") or not selector.get("name"):
        return False
    return any(
        _matches(selector["name"], str(value_at(document.data, ("metadata", "name"))))
        for included in kustomizations_under(kustomization)
        for file in resources_of(included)
        for document in documents_of(file)
        if isinstance(document.data, dict) and _is_a_job(document.data)
    )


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
        yield _remark("kustomize-patch", message, _header_hint(to), patch.locate(("apiVersion",)))
    for path, hint in _unknown_fields(patch.data.get("spec"), to):
        yield _stale_path(path, hint, patch.locate(path, on_key=True), to)


def _stale_operations(patch: Document, to: Shape) -> Iterator[Remark]:
    for index, operation in enumerate(patch.data):
        for key in ("path", "from"):
            pointer = value_at(operation, (key,))
            if isinstance(pointer, str):
                yield from _stale_steps(pointer.split("/")[1:], patch, (index, key), to)


def _stale_replacement(document: Document, replacement: FieldPath, to: Shape) -> Iterator[Remark]:
    source = (*replacement, "source")
    ends = [(source, [(*source, "fieldPath")])]
    for target in _items(document, *replacement, "targets"):
        ends.append(((*target, "select"), _items(document, *target, "fieldPaths")))
    for selector, fields in ends:
        yield from _stale_selection(document, selector, fields, ".", to)


def _stale_field_specs(configuration: Document, to: Shape) -> Iterator[Remark]:
    """These tell kustomize where a job has its images, labels and names of other objects."""
    for path, _ in leaves(configuration.data):
        if path[-1:] == ("path",):
            yield from _stale_selection(configuration, path[:-1], [path], "/", to)


def _stale_variable(document: Document, variable: FieldPath, to: Shape) -> Iterator[Remark]:
    reference = (*variable, "objref")
    header = value_at(document.data, reference)
    if isinstance(header, dict) and _is_a_job(header) and header["apiVersion"] != to.api_version:
        message, hint = f"this variable reads a {header['apiVersion']} job", _header_hint(to)
        yield _remark("kustomize-target", message, hint, document.locate(reference))
    fields = [(*variable, "fieldref", key) for key in ("fieldpath", "fieldPath")]
    yield from _stale_selection(document, reference, fields, ".", to)


def _stale_selection(
    document: Document, at: FieldPath, fields: list[FieldPath], separator: str, to: Shape
) -> Iterator[Remark]:
    """Judge the selector at `at`, and the paths into its objects that stand at `fields`."""
    if _selects_jobs(selector := value_at(document.data, at)):
        yield from _stale_version(selector, document.locate((*at, "version")), to)
        for field in fields:
            steps = str(value_at(document.data, field)).strip(separator).split(separator)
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
        if finding.rule == UNKNOWN_FIELD and len(finding.path) <= 3:
            yield finding.path, finding.hint


def _stale_path(path: FieldPath, hint: str, location: Location, to: Shape) -> Remark:
    return _remark("kustomize-path", f"{to} has no {format_path(path)}", hint, location)


def _header_hint(to: Shape) -> str:
    return f"write apiVersion: {to.api_version}"


def _remark(topic: str, message: str, hint: str, location: Location) -> Remark:
    return Remark(RemarkKind.MANUAL, topic, message, hint, location.file, location.span.line)

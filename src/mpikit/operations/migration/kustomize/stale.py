"""What in a kustomization is written for another version, and has no old job here to move with.

kustomize ignores a patch whose target matches nothing, so these would otherwise go unnoticed.
"""

from collections.abc import Iterator

from mpikit.model.fields import FieldPath, Json, Object, format_path, value_at, with_value
from mpikit.model.finding import Finding, Location
from mpikit.model.shape import KIND, Shape
from mpikit.operations.migration.kustomize.references import Reference, references_in
from mpikit.operations.migration.kustomize.selectors import is_a_job, matches, selects_jobs
from mpikit.operations.migration.results import Remark, RemarkKind
from mpikit.schemas import check
from mpikit.schemas.unknown import UNKNOWN_FIELD
from mpikit.sources import read_patches
from mpikit.sources.kustomizations import Patch, documents_of, kustomizations_under, resources_of
from mpikit.text import Document

_ANY_VALUE = "${VALUE}"  # A placeholder fits a field of any type.


def stale_references(kustomization: str, to: Shape) -> list[Remark]:
    remarks: list[Remark] = []
    for patch in read_patches(kustomization):
        remarks += stale_patch(patch, to, _names_a_job(patch.target, kustomization))
    for reference in references_in(kustomization):
        remarks += _stale_reference(reference, to)
    return remarks


def stale_patch(patch: Patch, to: Shape, names_a_job: bool = False) -> Iterator[Remark]:
    is_for_jobs = names_a_job or selects_jobs(patch.target)
    if is_for_jobs:
        yield from _stale_version(patch.target, patch.target_location, to)
    for document in patch.documents:
        if isinstance(document.data, list) and is_for_jobs:
            yield from _stale_operations(document, to)
        elif isinstance(document.data, dict) and (is_for_jobs or is_a_job(document.data)):
            yield from _stale_merge(document, to)


def unknown_fields(steps: FieldPath, to: Shape) -> Iterator[Finding]:
    """Yield the finding for a path into the spec that `to` does not have."""
    if len(steps) > 1 and steps[0] == "spec":
        yield from _unknown_in(with_value({}, steps[1:3], _ANY_VALUE), to)


def _names_a_job(selector: Object, kustomization: str) -> bool:
    """A target that has only a name selects whatever is called so, of any kind."""
    if selector.get("group") or selector.get("kind") or not selector.get("name"):
        return False
    return any(
        matches(selector["name"], str(value_at(document.data, ("metadata", "name"))))
        for included in kustomizations_under(kustomization)
        for file in resources_of(included)
        for document in documents_of(file)
        if is_a_job(document.data)
    )


def _stale_version(selector: Object, location: Location, to: Shape) -> Iterator[Remark]:
    if matches(selector.get("version"), to.version):
        return
    if header := selector.get("apiVersion"):
        message = f"this variable reads a {header} job"
        yield _remark("kustomize-target", message, _header_hint(to), location)
    else:
        message = f"this target selects {selector['version']}, so it will match no migrated job"
        yield _remark("kustomize-target", message, f"write version: {to.version}", location)


def _stale_merge(patch: Document, to: Shape) -> Iterator[Remark]:
    if is_a_job(patch.data) and patch.data["apiVersion"] != to.api_version:
        message = f"this patch names {patch.data['apiVersion']}"
        yield _remark("kustomize-patch", message, _header_hint(to), patch.locate(("apiVersion",)))
    for finding in _unknown_in(patch.data.get("spec"), to):
        yield _stale_path(finding, patch.locate(finding.path, on_key=True), to)


def _stale_operations(patch: Document, to: Shape) -> Iterator[Remark]:
    for index in range(len(patch.data)):
        for key in ("path", "from"):
            yield from _stale_steps(patch, (index, key), "/", to)


def _stale_reference(reference: Reference, to: Shape) -> Iterator[Remark]:
    document, at, fields, separator = reference
    if selects_jobs(reference.selector):
        yield from _stale_version(reference.selector, document.locate((*at, "version")), to)
        for field in fields:
            yield from _stale_steps(document, field, separator, to)


def _stale_steps(document: Document, at: FieldPath, separator: str, to: Shape) -> Iterator[Remark]:
    steps = str(value_at(document.data, at)).strip(separator).split(separator)
    for finding in unknown_fields(tuple(steps), to):
        yield _stale_path(finding, document.locate(at), to)


def _unknown_in(spec: Json, to: Shape) -> Iterator[Finding]:
    """Versions differ only in the spec's two upper levels; what lies deeper is lint's business."""
    job = {"apiVersion": to.api_version, "kind": KIND, "spec": spec}
    for finding in check(job, to, partial=True).findings:
        if finding.rule == UNKNOWN_FIELD and len(finding.path) <= 3:
            yield finding


def _stale_path(finding: Finding, location: Location, to: Shape) -> Remark:
    message = f"{to} has no {format_path(finding.path)}"
    return _remark("kustomize-path", message, finding.hint, location)


def _header_hint(to: Shape) -> str:
    return f"write apiVersion: {to.api_version}"


def _remark(topic: str, message: str, hint: str, location: Location) -> Remark:
    return Remark(RemarkKind.MANUAL, topic, message, hint, location.file, location.span.line)

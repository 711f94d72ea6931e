"""Finding the MPIJobs in documents: on their own, in lists, and inside other objects."""

from collections.abc import Iterator
from typing import TypeAlias

from mpikit.model.context import Context, Part
from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.shape import display_name
from mpikit.sources.headers import has_unknown_header, is_job, list_items, names_job
from mpikit.sources.source import Source
from mpikit.sources.templates import PIPE_IT_IN, holds_template_logic
from mpikit.text.document import Document
from mpikit.text.faults import INPUT_TOO_LARGE
from mpikit.text.limits import MAX_JOB_VALUES
from mpikit.text.size import has_more_values
from mpikit.text.stream import Stream, parse_stream

Discovery: TypeAlias = Source | Finding | Skipped

_ARGO = ("Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow", "Sensor")
_KUSTOMIZE = ("Kustomization", "Component", "PatchTransformer", "PatchStrategicMergeTransformer")
_KUSTOMIZE_KEYS = ("patches", "patchesStrategicMerge")
"""A kustomization need not state its kind."""
_HOSTS = frozenset(
    (
        *_ARGO,
        *_KUSTOMIZE,
        "AppWrapper",
        "ConfigMap",
        "Secret",
        "Experiment",  # Katib
        "Trial",
        "ManifestWork",  # Open Cluster Management
        "Object",  # Crossplane
        "Template",  # OpenShift
        "Work",  # Karmada
    )
)
"""Kinds whose embedded jobs get created. In others, such as tests and policies, a job may be
a pattern, or wrong on purpose."""
_NAMED_BY_HOST = ("Experiment", "Trial", "ConfigMap")
"""Katib names each trial's job, and keeps templates for them in ConfigMaps too."""
_NEVER_A_JOB = ("metadata", "status")
_MAX_STRINGS_DEEP = 3


def discover(stream: Stream, depth: int = _MAX_STRINGS_DEEP) -> Iterator[Discovery]:
    """Yield a stream's jobs, the parser's warnings about them, and the jobs that are skipped."""
    for document in stream.documents:
        found = [_within_limits(each, document) for each in _in_document(document, depth)]
        yield from found
        jobs = {each.prefix: each.manifest for each in found if isinstance(each, Source)}
        for warning in stream.warnings.get(document.index, ()):
            for length in range(len(warning.path)):
                if job := jobs.get(warning.path[:length]):
                    yield warning._replace(path=warning.path[length:], job=display_name(job))


def _within_limits(found: Discovery, document: Document) -> Discovery:
    is_short = len(document.text) < MAX_JOB_VALUES and "*" not in document.text
    if (
        isinstance(found, Source)
        and not is_short
        and has_more_values(found.manifest, MAX_JOB_VALUES)
    ):
        message = f"the job has more than {MAX_JOB_VALUES:,} values"
        hint = "move long lists and data into a ConfigMap or the image"
        return found.located(Finding(INPUT_TOO_LARGE, Severity.ERROR, message, hint))
    return found


def _in_document(document: Document, depth: int) -> Iterator[Discovery]:
    may_embed = "mpi" in document.text.lower()
    for prefix, data in objects_in(document.data):
        if is_job(data):
            if has_unknown_header(data):
                reason = f"its apiVersion or kind is a placeholder; fill it in and {PIPE_IT_IN}"
                yield _skipped(document, prefix, reason)
            else:
                yield Source(data, document.index, prefix, Context(), document, prefix)
        elif isinstance(data, list) and any(map(is_job, data)):
            reason = "MPIJobs in a bare list, which kubectl refuses; make them `items` of a `List`"
            yield _skipped(document, prefix, reason)
        elif isinstance(data, dict) and may_embed:
            yield from _embedded(data, document, prefix, depth)


def objects_in(data: Json, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Json]]:
    """Yield a document's object, or those that it lists, each with its path."""
    items = list_items(data)
    if items is None:
        yield path, data
    for index, item in enumerate(items or ()):
        yield from objects_in(item, (*path, "items", index))


def _embedded(
    host: Object, document: Document, prefix: FieldPath, depth: int
) -> Iterator[Discovery]:
    kind = host.get("kind", "Kustomization" if host.keys() & _KUSTOMIZE_KEYS else "")
    kind = kind if isinstance(kind, str) else ""
    if kind == "CustomResourceDefinition":
        return
    body = {key: value for key, value in host.items() if key not in _NEVER_A_JOB}
    for path, candidate in _candidates(body, ()):
        at = prefix + path
        if isinstance(candidate, dict) and has_unknown_header(candidate):
            yield _not_extracted(document, at, kind, "with a placeholder for its apiVersion")
            continue
        if kind not in _HOSTS or not depth:
            if isinstance(candidate, dict) or _looks_like_manifest(candidate):
                yield _not_extracted(document, at, kind, "where it may be only a pattern")
            continue
        is_patch = kind in _KUSTOMIZE or (kind in _ARGO and not _creates(host, path))
        found: Iterator[Discovery]
        if isinstance(candidate, dict):
            found = iter([Source(candidate, document.index, at, Context(), document, at)])
        else:
            found = _in_string(candidate, document, at, kind, depth)
        for each in found:
            if isinstance(each, Source):
                context = Context(Part.PATCH if is_patch else each.context.part, kind)
                each = each._replace(manifest=_named(each.manifest, kind), context=context)
            yield each


def _candidates(value: Json, path: FieldPath) -> Iterator[tuple[FieldPath, Object | str]]:
    if isinstance(value, str):
        if names_job(value):
            yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _candidates(item, (*path, index))
    elif isinstance(value, dict):
        if "spec" in value and "kind" in value and is_job(value):  # A reference has no spec.
            yield path, value
        else:
            for key, item in value.items():
                yield from _candidates(item, (*path, key))


def _in_string(
    text: str, host: Document, at: FieldPath, kind: str, depth: int
) -> Iterator[Discovery]:
    if not _looks_like_manifest(text):
        return
    if holds_template_logic(text):
        yield _not_extracted(host, at, kind, "as a template")
        return
    stream = parse_stream(text, host.locator_within(at), embedded=True)
    errors = stream.errors
    found = list(discover(stream, depth - 1))
    if errors and kind in _ARGO and at[-1] == "manifest" and not _has_placeholder_line(errors):
        found += errors
    elif errors or not found:
        yield _not_extracted(host, at, kind, "in text that is not plain YAML")
        return
    for each in found:
        if isinstance(each, Source):
            each = each._replace(document=host.index, prefix=at)
        yield each


def _looks_like_manifest(text: str) -> bool:
    return "apiVersion" in text and "kubeflow" in text and "spec" in text


def _has_placeholder_line(errors: list[Finding]) -> bool:
    """A parameter that stands for whole lines leaves no YAML to read."""
    lines = (error.location.source_line for error in errors if error.location)
    return any("{{" in line for line in lines)


def _creates(workflow: Object, path: FieldPath) -> bool:
    """Argo can also patch, get or delete a resource, and then only part of it is written."""
    action = value_at(workflow, (*path[:-1], "action"), "create")
    return action in ("create", "apply", "replace")


def _named(job: Object, host_kind: str) -> Object:
    metadata = job.get("metadata") or {}
    if host_kind not in _NAMED_BY_HOST or not isinstance(metadata, dict):
        return job
    if "name" in metadata or "generateName" in metadata:
        return job
    return {**job, "metadata": {**metadata, "generateName": "trial-"}}


def _not_extracted(document: Document, at: FieldPath, kind: str, why: str) -> Skipped:
    host = f"kind {kind}" if kind else "other data"
    return _skipped(document, at, f"an MPIJob inside {host}, {why}; extract it and {PIPE_IT_IN}")


def _skipped(document: Document, at: FieldPath, reason: str) -> Skipped:
    location = document.locate(at, on_key=True)
    return Skipped(location.file, reason, location.span.line)

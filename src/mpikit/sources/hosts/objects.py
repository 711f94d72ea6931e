"""Jobs inside other YAML or JSON: as nested objects, and in strings."""

from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.context import Context, Part
from mpikit.model.fields import FieldPath, Json, Object, exists, value_at, without
from mpikit.sources.headers import is_job, names_job, resembles_job

_ARGO = ("Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow", "Sensor")
_KUSTOMIZE = ("Kustomization", "Component", "PatchTransformer", "PatchStrategicMergeTransformer")
_KUSTOMIZE_KEYS = ("patches", "patchesStrategicMerge")
"""A kustomization need not state its kind."""
_CREATORS = frozenset(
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
_GIVEN_NAME: FieldPath = ("metadata", "generateName")


class Nested(NamedTuple):
    path: FieldPath
    value: Object | str
    """A job, what resembles one, or text that names one."""
    context: Context
    must_parse: bool
    """Whether the host is known to take the text for a manifest."""


def nested_in(host: Json) -> Iterator[Nested]:
    kind = _kind_of(host)
    if kind == "CustomResourceDefinition":
        return
    body = {k: v for k, v in host.items() if k not in _NEVER_A_JOB} if kind else host
    for path, value in _candidates(body, ()):
        is_patch = kind in _KUSTOMIZE or (kind in _ARGO and not _creates(host, path))
        part = Part.PATCH if is_patch else Part.WHOLE
        context = Context(part, kind or "document", example=kind not in _CREATORS)
        yield Nested(path, value, context, kind in _ARGO and path[-1] == "manifest")


def with_given_name(job: Object, host: str) -> Object:
    metadata = job.get("metadata") or {}
    if host not in _NAMED_BY_HOST or not isinstance(metadata, dict):
        return job
    if "name" in metadata or "generateName" in metadata:
        return job
    return {**job, "metadata": {**metadata, "generateName": "trial-"}}


def without_given_name(job: Json, written: Object) -> Json:
    """Undo `with_given_name` in a changed copy of the job that is `written`."""
    if exists(written, _GIVEN_NAME) or not exists(job, _GIVEN_NAME):
        return job
    job = without(job, _GIVEN_NAME)
    return job if job["metadata"] or "metadata" in written else without(job, ("metadata",))


def _kind_of(host: Json) -> str:
    if not isinstance(host, dict):
        return ""
    kind = host.get("kind", "Kustomization" if host.keys() & _KUSTOMIZE_KEYS else "")
    return kind if isinstance(kind, str) else ""


def _candidates(value: Json, path: FieldPath) -> Iterator[tuple[FieldPath, Object | str]]:
    if isinstance(value, str):
        if names_job(value):
            yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _candidates(item, (*path, index))
    elif isinstance(value, dict):
        # A reference to a job has no spec.
        if ("spec" in value and "kind" in value and is_job(value)) or resembles_job(value):
            yield path, value
        else:
            for key, item in value.items():
                yield from _candidates(item, (*path, key))


def _creates(workflow: Object, path: FieldPath) -> bool:
    """Argo can also patch, get or delete a resource, and then only part of it is written."""
    action = value_at(workflow, (*path[:-1], "action"), "create")
    return action in ("create", "apply", "replace")

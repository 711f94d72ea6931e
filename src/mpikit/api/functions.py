"""The public functions. They read no configuration, and never change their arguments."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mpikit import conversion, policies
from mpikit.api.results import Conversion, Finding, InvalidJobError, Note, Policy, ResolvedJob
from mpikit.checking import check_file
from mpikit.controller import render as rendering
from mpikit.enforcement import resolve_manifest
from mpikit.linting.engine import LintOptions, lint_manifest
from mpikit.linting.rules.versions import DEFAULT_SERVED
from mpikit.manifests import ManifestFile, check_header, read_manifests, read_source
from mpikit.manifests.headers import is_job
from mpikit.model import errors, finding
from mpikit.model.errors import MpikitError
from mpikit.model.fields import unshared
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import VERSIONS, Shape


def load(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """Return the MPIJobs in a YAML or JSON file, read as kubectl reads them.

    Raises `MpikitError` for a template, and `InvalidJobError` for broken YAML.
    """
    file = _read(path)
    if faults := [each for each in file.findings if each.severity is finding.Severity.ERROR]:
        raise InvalidJobError(*_public(faults))
    return [unshared(manifest.data) for manifest in file.manifests]


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Read a policy file, or raise `MpikitError` with the line of each mistake in it."""
    return Policy(policies.load_policy(os.fspath(path)))


def lint(
    source: dict[str, Any] | str | os.PathLike[str],
    *,
    policy: Policy | None = None,
    served: Sequence[str] = DEFAULT_SERVED,
    namespace: str | None = None,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> list[Finding]:
    """Return the findings, hints included, for one manifest or for the jobs in a file."""
    if not served or not set(served) <= set(VERSIONS):
        raise MpikitError(f"served must list some of {', '.join(VERSIONS)}; found {served!r}")
    settings = _settings(units_per_node, v1_operator, namespace)
    options = LintOptions(settings, _loaded(policy), served)
    if isinstance(source, str | os.PathLike):
        return list(_public(check_file(_read(source), options).findings))
    slips = check_header(source) if is_job(_checked(source)) else []
    return list(_public(slips or lint_manifest(source, options)))


def convert(
    manifest: dict[str, Any],
    to: str,
    *,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> Conversion:
    """Return the job in another shape. An annotation keeps whatever the way back needs."""
    target = Shape(_one_of(Shape, to, "to"))
    settings = _settings(units_per_node, v1_operator)
    with _public_errors():
        result = conversion.convert(_checked(manifest), target, settings)
    notes = (Note(**{**note._asdict(), "grade": note.grade.value}) for note in result.notes)
    return Conversion(manifest=result.manifest, notes=tuple(notes))


def resolve(
    manifest: dict[str, Any],
    *,
    policy: Policy | None = None,
    namespace: str | None = None,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> ResolvedJob:
    """Return the workers, slots and resources that the job gets, and why."""
    settings = _settings(units_per_node, v1_operator, namespace)
    with _public_errors():
        resolution = resolve_manifest(_checked(manifest), settings, _loaded(policy))
    described = resolution.as_json()
    return ResolvedJob(
        workers=described["workers"],
        slots_per_worker=described["slotsPerWorker"],
        roles=described["roles"],
        total=described["total"],
        decisions=described["decisions"],
        findings=_public(resolution.findings),
    )


def render(
    manifest: dict[str, Any],
    *,
    policy: Policy | None = None,
    namespace: str | None = None,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> list[dict[str, Any]]:
    """Return the objects that the controller would create. The Secret's keys are empty."""
    settings = _settings(units_per_node, v1_operator, namespace)
    with _public_errors():
        job = resolve_manifest(_checked(manifest), settings, _loaded(policy)).job
        metadata = {**job.metadata, "namespace": job.namespace or namespace}
        return list(map(unshared, rendering.render(job._replace(metadata=metadata))))


def _read(path: str | os.PathLike[str]) -> ManifestFile:
    file = read_manifests(read_source(path))
    if file.skipped:
        raise MpikitError(f"{file.source.name}: {file.skipped[0].reason}")
    return file


def _checked(manifest: object) -> dict[str, Any]:
    if not isinstance(manifest, dict):
        found = type(manifest).__name__
        raise MpikitError(f"a manifest is a dict, such as one item from load; found {found}")
    return manifest


def _loaded(policy: Policy | None) -> policies.Policy | None:
    if policy is not None and not isinstance(policy, Policy):
        raise MpikitError(f"policy must come from load_policy; found {policy!r}")
    return policy._loaded if policy else None


def _settings(units: int | None, operator: str | None, namespace: str | None = None) -> Settings:
    if units is not None and (type(units) is not int or units < 1):
        raise MpikitError(f"units_per_node must be a whole number of at least 1; found {units!r}")
    reading = V1Operator(_one_of(V1Operator, operator, "v1_operator")) if operator else None
    return Settings(units_per_node=units, v1_operator=reading, namespace=namespace)


def _one_of(choices: Iterable[str], value: str, argument: str) -> str:
    if value not in list(choices):
        raise MpikitError(f"{argument} must be one of {', '.join(choices)}; found {value!r}")
    return value


@contextmanager
def _public_errors() -> Iterator[None]:
    try:
        yield
    except errors.InvalidJobError as error:
        raise InvalidJobError(*_public(error.findings)) from None


def _public(findings: Iterable[finding.Finding]) -> tuple[Finding, ...]:
    return tuple(
        Finding(
            rule=each.rule,
            severity=each.severity.value,
            message=each.message,
            hint=each.hint,
            path=each.path,
            file=each.location.file if each.location else None,
            line=each.location.span.line if each.location else None,
            column=each.location.span.column if each.location else None,
        )
        for each in findings
    )

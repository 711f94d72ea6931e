"""The public functions. They read no configuration unasked, and never change their arguments."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from mpikit import policies
from mpikit.api.arguments import (
    cluster_parts,
    configured,
    file_name,
    file_names,
    one_of,
    plain_manifest,
    served_versions,
    texts,
)
from mpikit.api.results import (
    Conversion,
    Finding,
    Fit,
    InvalidJobError,
    MigratedJob,
    Migration,
    MigrationNote,
    Note,
    Policy,
    ResolvedJob,
)
from mpikit.linting.served import DEFAULT_SERVED
from mpikit.model import errors, finding
from mpikit.model.errors import MpikitError
from mpikit.model.fields import unshared
from mpikit.model.placeholder import data_as_written
from mpikit.model.shape import Shape
from mpikit.operations import migrate as migrating
from mpikit.operations.analysis import Analysis
from mpikit.operations.checking import check_file
from mpikit.operations.configuring import Flags, load_configuration
from mpikit.operations.inputs import Input, find_inputs
from mpikit.operations.migration import results
from mpikit.operations.render import render_job
from mpikit.pods.blueprint import RenderOptions
from mpikit.reporting.migration.report import check_report_path, write_report
from mpikit.sources import Kustomizations, SourceFile, read_sources
from mpikit.text import read_text
from mpikit.text.writing import Destination

Path: TypeAlias = str | os.PathLike[str]


def load(path: Path) -> list[dict[str, Any]]:
    """Return the MPIJobs in a YAML or JSON file, read as kubectl reads them.

    Raises `MpikitError` for a template, and `InvalidJobError` for broken YAML.
    """
    file = _whole(read_sources(read_text(file_name(path))).finished())
    if faults := finding.errors_in(file.findings):
        raise InvalidJobError(*_public(faults))
    return [data_as_written(source.manifest) for source in file.sources]


def load_policy(path: Path) -> Policy:
    """Read a policy file, or raise `MpikitError` with the line of each mistake in it."""
    return Policy(policies.load_policy(file_name(path)))


def lint(
    source: dict[str, Any] | Path,
    *,
    policy: Policy | None = None,
    served: Sequence[str] = DEFAULT_SERVED,
    namespace: str | None = None,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
    open_mpi_version: str | None = None,
) -> list[Finding]:
    """Return the findings, hints included, for one manifest or for the jobs in a file."""
    configuration = configured(units_per_node, v1_operator, namespace, policy, open_mpi_version)
    configuration = configuration._replace(served=served_versions(served))
    if not isinstance(source, str | os.PathLike):
        return list(_public(Analysis(plain_manifest(source), configuration).findings))
    content = read_text(file_name(source, "source"))
    given = Input(content.name, content.encode(content.text), True, neighbours=Kustomizations())
    return list(_public(check_file(_whole(given.read()), configuration).findings))


def convert(
    manifest: dict[str, Any],
    to: str,
    *,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> Conversion:
    """Return the job in another shape. An annotation keeps whatever the way back needs."""
    target = Shape(one_of(Shape, to, "to"))
    analysis = Analysis(plain_manifest(manifest), configured(units_per_node, v1_operator))
    with _public_errors():
        result = analysis.converted(target, leftovers=True)
    notes = (Note(**{**note._asdict(), "grade": note.grade.value}) for note in result.notes)
    return Conversion(manifest=result.manifest, notes=tuple(notes))


def migrate(
    paths: Path | Iterable[Path],
    to: str,
    *,
    dry_run: bool = False,
    allow_loss: bool = False,
    reformat: bool = False,
    report: Path | None = None,
    render: bool | None = None,
    helm_values: Path | Iterable[Path] = (),
    helm_set: str | Iterable[str] = (),
    config: Path | None = None,
    fail_on_skipped: bool = False,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> Migration:
    """Rewrite the jobs in files and folders, as `mpikit migrate` does."""
    order = migrating.Order(Shape(one_of(Shape, to, "to")), allow_loss, reformat)
    names = file_names(paths, "paths")
    settings = configured(units_per_node, v1_operator).settings
    flags = Flags(
        settings.units_per_node,
        settings.v1_operator,
        fail_on_skipped=fail_on_skipped,
        render=render,
        helm_values=file_names(helm_values, "helm_values"),
        helm_set=texts(helm_set, "helm_set"),
    )
    config = None if config is None else file_name(config, "config")
    configuration = load_configuration(config, flags)
    if report is not None:
        check_report_path(file_name(report, "report"))
    destination = Destination(names, write=not dry_run, diff_from=os.getcwd())
    done = migrating.migrate(find_inputs(names, configuration), configuration, order, destination)
    if report is not None:
        write_report(done, os.fspath(report))
    if done.stopped_by:
        raise done.stopped_by
    return Migration(
        target=done.target.value,
        written=done.written,
        failed=done.failed(check=dry_run, fail_on_skipped=configuration.fail_on_skipped),
        changed_files=tuple(done.changed_files),
        diff=destination.diff,
        jobs=tuple(_public_job(job, file.name) for file in done.files for job in file.jobs),
        notes=tuple(MigrationNote(**{**r._asdict(), "kind": r.kind.value}) for r in done.remarks),
    )


def resolve(
    manifest: dict[str, Any],
    *,
    policy: Policy | None = None,
    namespace: str | None = None,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> ResolvedJob:
    """Return the workers, slots and resources that the job gets, and why."""
    configuration = configured(units_per_node, v1_operator, namespace, policy)
    with _public_errors():
        resolution = Analysis(plain_manifest(manifest), configuration).resolved()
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
    configuration = configured(units_per_node, v1_operator, namespace, policy)
    with _public_errors():
        job = Analysis(plain_manifest(manifest), configuration).resolved().job
        return list(map(unshared, render_job(job, configuration, RenderOptions())))


def fit(
    manifest: dict[str, Any],
    cluster: Path | Iterable[Path | dict[str, Any]],
    *,
    policy: Policy | None = None,
    namespace: str | None = None,
    units_per_node: int | None = None,
    v1_operator: str | None = None,
) -> Fit:
    """Say whether the job fits a cluster, given as files for `--cluster` or as its objects."""
    from mpikit.operations.fit import fit_job
    from mpikit.operations.snapshots.reading import read_snapshot

    configuration = configured(units_per_node, v1_operator, namespace, policy)
    with _public_errors():
        analysis = Analysis(plain_manifest(manifest), configuration)
        job = analysis.resolved().job
        snapshot = read_snapshot(cluster_parts(cluster))
        result = fit_job(analysis.manifest, job, configuration, snapshot)
    return Fit(
        verdict=result.verdict.value,
        workers=result.workers,
        placed_workers=result.placed,
        reasons=tuple(map(str, result.reasons)),
        suggestions=tuple(result.suggestions),
        not_checked=tuple(result.not_checked),
    )


def _whole(file: SourceFile) -> SourceFile:
    for skipped in file.skipped:
        if not isinstance(skipped, finding.SkippedLookalike):
            raise MpikitError(f"{file.content.name}: {skipped.reason}")
    return file


def _public_job(job: results.MigratedJob, file: str) -> MigratedJob:
    return MigratedJob(
        file=file,
        name=job.name,
        shape=job.shape.value if job.shape else None,
        state=job.state.value,
        to_review=job.needs_review,
    )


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

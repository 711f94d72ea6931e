"""What the kustomize function and the Helm post-renderer do: lint, then convert and resolve."""

import argparse
import sys
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.checking import check_file
from mpikit.cli.inputs import piped_bytes
from mpikit.cli.lint import arguments as lint_arguments
from mpikit.cli.migration.jobs import changes_to, convert_job, errors_in, notes_of
from mpikit.cli.migration.outcome import Kind, Remark
from mpikit.cli.migration.skips import can_edit, left_alone
from mpikit.cli.migration.summary import note_lines
from mpikit.cli.options import add_job_options, add_policy_options, add_target_option
from mpikit.cli.output import tell_findings, tell_skipped, wants_color
from mpikit.conversion import Conversion, Grade
from mpikit.enforcement import resolve_manifest
from mpikit.linting.rules.versions import UNSERVED_VERSION
from mpikit.manifests import Manifest, ManifestFile, Source, decode_source
from mpikit.manifests.reading import collect
from mpikit.manifests.stream import read_stream
from mpikit.model.edit import Change, apply_edits
from mpikit.model.errors import InvalidJobError, MpikitError
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.shape import Shape


def add_transform_options(parser: argparse.ArgumentParser) -> None:
    add_target_option(parser, required=False)
    parser.add_argument(
        "--allow-loss", action="store_true", help="convert even if a value has no place in SHAPE"
    )
    parser.add_argument(
        "--resolve", action="store_true", help="write in the resources that the policy gives"
    )
    add_policy_options(parser)
    add_job_options(parser)


def read_stdin(name: str, expected: str) -> Source:
    if sys.stdin is None or sys.stdin.isatty():
        raise MpikitError(f"expected {expected} on stdin; --help has an example")
    source = decode_source(name, piped_bytes())
    try:
        source.text.encode()
    except UnicodeEncodeError as error:  # Such bytes could not be passed on as they came.
        line = source.text.count("\n", 0, error.start) + 1
        raise MpikitError(f"{name}:{line}: this line is not UTF-8; save it as UTF-8") from None
    return source


def read_built(source: Source) -> ManifestFile:
    """Read what a tool has rendered. A `{{` that is still there is text, not a template."""
    return collect(source, read_stream(source))


class JobResult(NamedTuple):
    job: Manifest
    findings: list[Finding]
    notes: Sequence[Remark] = ()
    conversion: Conversion | None = None


class Transformed(NamedTuple):
    changes: dict[int, Change]
    jobs: list[JobResult]
    about_text: list[Finding]
    skipped: Sequence[Skipped]
    failed: bool

    def tell(self) -> None:
        tell_findings([*self.about_text, *(each for job in self.jobs for each in job.findings)])
        notes = (note for job in self.jobs for note in job.notes if note.kind is not Kind.EXACT)
        for line in note_lines(notes, wants_color(sys.stderr)):
            print(line, file=sys.stderr)
        tell_skipped(self.skipped)


class Transformer:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._to = Shape(arguments.to) if arguments.to else None
        self._allow_loss: bool = arguments.allow_loss
        self._resolve: bool = arguments.resolve
        # Lint as `mpikit lint` would with no flags but ours. An old version is what --to mends.
        lint = argparse.ArgumentParser()
        lint_arguments.add_arguments(lint)
        words = ["--ignore", UNSERVED_VERSION] if self._to else []
        lint_flags = lint.parse_args(words, argparse.Namespace(**vars(arguments)))
        self._lint = lint_arguments.request_from(lint_flags)

    def transform(self, file: ManifestFile) -> Transformed:
        checked = check_file(file, self._lint.options)
        about_text = self._shown(checked.about_text)
        jobs = [self._job(job, self._shown(findings)) for job, findings, _ in checked.verdicts]
        findings = [*about_text, *(each for job in jobs for each in job.findings)]
        left_out = file.skipped or (self._changes_jobs and not all(map(can_edit, file.manifests)))
        failed = any(each.severity.at_least(self._lint.fail_on) for each in findings) or bool(
            left_out and self._lint.context.fail_on_skipped
        )
        changed = [(job.job, job.conversion) for job in jobs if job.conversion and not failed]
        return Transformed(changes_to(file, changed), jobs, about_text, file.skipped, failed)

    @property
    def _changes_jobs(self) -> bool:
        return bool(self._to or self._resolve)

    def _shown(self, findings: Sequence[Finding]) -> list[Finding]:
        """`--fix` cannot reach rendered text, so no finding offers it."""
        selection = self._lint.selection
        shown = filter(selection.shows, selection.apply(findings))
        return [finding._replace(fix=None) for finding in shown]

    def _job(self, job: Manifest, findings: list[Finding]) -> JobResult:
        if errors_in(findings) or not self._changes_jobs:
            return JobResult(job, findings)
        if not can_edit(job):
            return JobResult(job, findings, left_alone(job, self._to).remarks if self._to else ())
        try:
            conversion = self._converted(job)
            if self._resolve:
                conversion = conversion._replace(manifest=self._resolved(conversion.manifest))
        except InvalidJobError as error:
            refusals = [job.located(each)._replace(fix=None) for each in errors_in(error.findings)]
            raised = {(each.rule, each.path) for each in refusals}  # Lint may have warned of it.
            others = [each for each in findings if (each.rule, each.path) not in raised]
            return JobResult(job, refusals + others)
        changed = conversion if conversion.manifest != job.data else None
        return JobResult(job, findings, notes_of(job, conversion), changed)

    def _converted(self, job: Manifest) -> Conversion:
        if self._to is None:
            return Conversion(job.data, (), ())
        # As for `migrate`, the source in Git is the way back, so no annotation is written.
        conversion = convert_job(job, self._to, self._lint.context, leftovers=False)
        losses = [note for note in conversion.notes if note.grade is Grade.LOSSY]
        if losses and not self._allow_loss:
            hint = "change the job, or accept that with --allow-loss"
            raise InvalidJobError(
                *(Finding(n.topic, Severity.ERROR, n.message, hint, n.path, True) for n in losses)
            )
        return conversion

    def _resolved(self, manifest: Object) -> Object:
        from mpikit.policies.policy import SCOPE_SKIPPED

        context = self._lint.context
        resolution = resolve_manifest(manifest, context.settings, context.policy)
        # A value written now would count as the author's in the cluster, and shut the scope out.
        unscoped = (each for each in resolution.findings if each.rule == SCOPE_SKIPPED)
        refusals = [*resolution.unwritable, *unscoped]
        if refusals:
            raise InvalidJobError(*(each._replace(severity=Severity.ERROR) for each in refusals))
        resolved: Object = apply_edits(manifest, resolution.edits).data
        return resolved

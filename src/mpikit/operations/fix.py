"""Fix: repair a file in rounds, lint it again, and only then hand the text on."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mpikit.conversion import Grade
from mpikit.linting.fixes import independent_fixes
from mpikit.linting.served import UNSERVED_VERSION, newest_served
from mpikit.model.edit import Change, apply_fixes
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import same
from mpikit.model.finding import Finding, Location, Severity, errors_in
from mpikit.model.report import LintedFile
from mpikit.operations.analysis import Analysis
from mpikit.operations.checking import (
    CheckedFile,
    analyse,
    findings_of,
    place_findings,
    with_holes_shown,
)
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input, Mapper
from mpikit.operations.job_migration.jobs import MovedJob, migrate_job
from mpikit.operations.lint import selected, summarize
from mpikit.operations.migration.in_place import migrate_in_place
from mpikit.operations.migration.notes import message_in
from mpikit.operations.migration.skips import can_edit
from mpikit.operations.promises import with_honest_fixes
from mpikit.sources import Source, SourceFile, read_again, rewrite_sources
from mpikit.text.errors import EditError
from mpikit.text.writing import Destination, FileEdit

_MOST_ROUNDS = 50


class FixedFile(NamedTuple):
    before: LintedFile
    after: LintedFile
    edit: FileEdit | None = None


class _Repair(NamedTuple):
    change: Change | None = None
    fixed: int = 0
    remarks: Sequence[Finding] = ()
    """What a person must check after a move to another version, or why none was made."""


class _State(NamedTuple):
    checked: CheckedFile
    analyses: list[Analysis]


def fix(
    inputs: Sequence[Input],
    configuration: Configuration,
    destination: Destination,
    *,
    unsafe: bool,
    mapper: Mapper = map,
) -> list[LintedFile]:
    """Return what lint says of each file once it is fixed; as it is, where it cannot be."""
    files = []
    for before, after, edit in mapper(partial(_fix_input, configuration, unsafe), inputs):
        try:
            if edit:
                destination.put(edit)
        except EditError as error:
            after = _not_fixed(before, error)
        files.append(after)
    return files


def fix_file(
    file: SourceFile, configuration: Configuration, *, unsafe: bool, only: Finding | None = None
) -> FixedFile:
    """With `only`, which is one of the file's located findings, no other is fixed."""
    original = _state(file, configuration)
    before = summarize(original.checked, configuration)
    try:
        checked, fixed, remarks = _settle(original, configuration, unsafe, only)
    except EditError as error:
        return FixedFile(before, _not_fixed(before, error))
    after = summarize(checked, configuration)._replace(fixed=fixed, remarks=remarks)
    edit = FileEdit(file.content, checked.file.content.text) if fixed else None
    return FixedFile(before, after, edit)


def _fix_input(configuration: Configuration, unsafe: bool, given: Input) -> FixedFile:
    return fix_file(given.read(), configuration, unsafe=unsafe)


def _state(file: SourceFile, configuration: Configuration) -> _State:
    name = file.content.name
    analyses = [analyse(source, configuration).by_every_rule() for source in file.sources]
    found = [
        findings_of(source, each.configuration)
        if source.variants
        else with_honest_fixes(each, name, configuration.selection, thorough=True)
        for source, each in zip(file.sources, analyses, strict=True)
    ]
    return _State(place_findings(file, found), analyses)


def _settle(
    original: _State, configuration: Configuration, unsafe: bool, only: Finding | None
) -> tuple[CheckedFile, int, list[Finding]]:
    """Fix until nothing is left to fix: one fix may uncover, or make way for, the next."""
    state, fixed = original, 0
    remarks: dict[tuple[object, ...], Finding] = {}
    for _ in range(_MOST_ROUNDS):
        file = state.checked.file
        changes: list[tuple[Source, Change]] = []
        for (source, findings, _), analysis in zip(
            state.checked.sources, state.analyses, strict=True
        ):
            wanted = list(filter(configuration.selection.shows, selected(findings, configuration)))
            if only:
                wanted = [each for each in findings if not fixed and _is_same(each, only)]
            repair = _next_repair(source, analysis, wanted, unsafe)
            for remark in map(source.located, repair.remarks):
                remarks[remark.job, remark.path, remark.message] = with_holes_shown(remark)
            if repair.change:
                changes.append((source, repair.change))
                fixed += repair.fixed
        if not changes:
            _require_no_harm(original.checked, state.checked, unsafe)
            return state.checked, fixed, list(remarks.values())
        state = _state(read_again(file, rewrite_sources(file, changes)), configuration)
    raise EditError(file.content.name, "its fixes undo each other", "fix it by hand")


def _is_same(one: Finding, other: Finding) -> bool:
    return (one.rule, one.location, one.message) == (other.rule, other.location, other.message)


def _next_repair(
    source: Source, analysis: Analysis, findings: list[Finding], unsafe: bool
) -> _Repair:
    """The move to a served version comes last, as only a valid job can be converted."""
    if source.variants:
        from mpikit.operations.branch_fixing import fix_branches

        if (
            repair := _Repair(*fix_branches(source, analysis.configuration, findings, unsafe))
        ).change:
            return repair
    else:
        fixes = list(independent_fixes(findings, unsafe))
        change = apply_fixes(analysis.manifest, fixes)
        if not same(change.data, analysis.manifest):
            return _Repair(change, len(fixes))
    if unsafe and can_edit(source) and any(each.rule == UNSERVED_VERSION for each in findings):
        return _move_to_served(source, analysis)
    return _Repair()


def _move_to_served(source: Source, analysis: Analysis) -> _Repair:
    target, file = newest_served(analysis.configuration.served), source.locate(()).file

    def move(job: Source, finish: bool) -> MovedJob | None:
        own = analysis if job is source else analyse(job, analysis.configuration)
        flag = "`mpikit migrate --allow-loss`"
        return (
            None
            if own.shape is target
            else migrate_job(own, target, file, flag=flag, finish=finish)
        )

    try:
        change, notes = migrate_in_place(source, analysis.configuration, move)
    except InvalidJobError as error:
        refusals = [
            f._replace(
                severity=Severity.WARNING, message=f"not moved to {target}: {f.message}", fix=None
            )
            for f in error.findings
        ]
        return _Repair(remarks=refusals)
    to_review = [
        job.located(
            Finding(note.topic, Severity.WARNING, message_in(job, note), note.hint, note.path)
        )
        for job, note in notes
        if note.grade is Grade.REVIEW
    ]
    return _Repair(change, 1, to_review)


def _require_no_harm(before: CheckedFile, after: CheckedFile, unsafe: bool) -> None:
    name = before.file.content.name
    if len(before.sources) != len(after.sources):
        raise EditError(name, "the fixed text would hold other jobs", "fix it by hand")
    if not unsafe and len(after.file.findings) < len(before.file.findings):
        reason = "the fixes would drop one of two entries that have the same key"
        raise EditError(name, reason, "merge the two first")
    for old, new in zip(before.sources, after.sources, strict=True):
        if (errors := errors_in(new.findings)) and not errors_in(old.findings):
            reason = f"the fixes would bring a new error: {errors[0].message}"
            raise EditError(name, reason, "fix it by hand", old.job.line)


def _not_fixed(file: LintedFile, error: EditError) -> LintedFile:
    location = Location.of_line(error.file, error.line)
    remark = Finding("not-fixed", Severity.WARNING, error.reason, error.hint, location=location)
    return file._replace(remarks=[remark])

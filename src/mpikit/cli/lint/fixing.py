"""`--fix`: repair a file in rounds, lint it again, and only then write it."""

from typing import NamedTuple

from mpikit.checking import CheckedFile, Verdict, check_file
from mpikit.cli.lint.request import Outcome, Request, summarize
from mpikit.linting.fixes import next_repair
from mpikit.manifests import ManifestFile, read_manifests
from mpikit.manifests.editing import Boundary, EditError, rewrite, unified_diff, write_source
from mpikit.model.edit import Change
from mpikit.model.finding import Finding, Location, Severity, Span

_MOST_ROUNDS = 50


class _Round(NamedTuple):
    changes: dict[int, Change]
    fixed: int
    remarks: list[Finding]


def fix_file(file: ManifestFile, request: Request) -> Outcome:
    """Return the outcome for the fixed file; for the untouched one, if it could not be fixed."""
    original = check_file(file, request.options)
    try:
        checked, fixed, remarks = _settle(original, request)
        text = checked.file.source.text
        if fixed and not request.diff:
            Boundary(request.paths).check(file.source.name)
            write_source(file.source, text)
    except EditError as error:
        return summarize(original, request)._replace(remarks=[_not_fixed(error)])
    diff = unified_diff(file.source, text) if request.diff else ""
    return summarize(checked, request)._replace(fixed=fixed, diff=diff, remarks=remarks)


def _settle(original: CheckedFile, request: Request) -> tuple[CheckedFile, int, list[Finding]]:
    """Fix until nothing is left to fix: one fix may uncover, or make way for, the next."""
    checked, fixed = original, 0
    remarks: dict[tuple[object, ...], Finding] = {}
    for _ in range(_MOST_ROUNDS):
        changes, count, said = _next_round(checked, request)
        remarks |= {(each.job, each.path, each.message): each for each in said}
        if not changes:
            _require_no_harm(original, checked)
            return checked, fixed, list(remarks.values())
        file = checked.file
        text = rewrite(file.source, changes, documents=file.documents)
        partial = any(manifest.partial for manifest in file.manifests)
        rewritten = read_manifests(file.source._replace(text=text), partial)
        checked, fixed = check_file(rewritten, request.options), fixed + count
    raise EditError(original.file.source.name, "its fixes undo each other", "fix it by hand")


def _next_round(checked: CheckedFile, request: Request) -> _Round:
    selection = request.selection
    changes: dict[int, Change] = {}
    remarks: list[Finding] = []
    fixed = 0
    for manifest, findings, _ in checked.verdicts:
        if manifest.embedded_in:
            continue
        wanted = [f for f in selection.apply(findings) if selection.shows(f) and request.applies(f)]
        repair = next_repair(manifest.data, wanted, request.options, unsafe=request.unsafe_fixes)
        remarks += map(manifest.located, repair.remarks)
        if repair.change:
            index = manifest.document
            so_far = changes.get(index) or Change(checked.file.documents[index].data)
            change = repair.change.within(so_far.data, manifest.prefix)
            changes[index] = Change(change.data, so_far.moves + change.moves)
            fixed += repair.fixed
    return _Round(changes, fixed, remarks)


def _require_no_harm(before: CheckedFile, after: CheckedFile) -> None:
    name = before.file.source.name
    if len(before.verdicts) != len(after.verdicts):
        raise EditError(name, "the fixed text would hold other jobs", "fix it by hand")
    for old, new in zip(before.verdicts, after.verdicts, strict=True):
        if (error := _first_error(new)) and not _first_error(old):
            reason = f"the fixes would bring a new error: {error.message}"
            raise EditError(name, reason, "fix it by hand", old.job.line)


def _first_error(verdict: Verdict) -> Finding | None:
    return next((each for each in verdict.findings if each.severity is Severity.ERROR), None)


def _not_fixed(error: EditError) -> Finding:
    line = error.line or 1
    location = Location(error.file, Span(line, 1, line, 1))
    return Finding("not-fixed", Severity.WARNING, error.reason, error.hint, location=location)

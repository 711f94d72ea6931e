"""Code actions: each fix, "ignore here", and the move to v2beta1."""

from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from mpikit.editor.buffer import MARK, Buffer
from mpikit.editor.diagnostics import diagnostic
from mpikit.model.finding import Finding
from mpikit.model.shape import Shape, shape_of
from mpikit.model.wording import with_hint
from mpikit.operations.fix import fix_file
from mpikit.operations.migrate import Order, migrate_file

_MOST_FINDINGS = 10  # Each action is proven by linting its result.
_NEWEST = Shape.V2BETA1
KINDS = _FIX, _REWRITE = types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite


class Offer(NamedTuple):
    title: str
    text: str | None
    """The buffer afterwards; None if the action cannot be taken, and `notes` say why."""
    finding: Finding | None = None
    is_safe: bool = False
    notes: str = ""


def code_actions(
    buffer: Buffer, params: types.CodeActionParams, with_disabled: bool
) -> list[types.CodeAction]:
    """Editors ask unbidden whenever the cursor moves, which a large buffer cannot keep up with."""
    at, uri, context = params.range, params.text_document.uri, params.context
    if buffer.is_large and context.trigger_kind == types.CodeActionTriggerKind.Automatic:
        return []
    lines = types.Range(types.Position(at.start.line, 0), buffer.range_of_line(at.end.line + 1).end)
    touched = buffer.findings_in(at)[:_MOST_FINDINGS]
    beside = [each for each in buffer.findings_in(lines) if each not in touched]
    findings = [*touched, *beside][:_MOST_FINDINGS] if _is_asked(_FIX, context) else []
    ignores = {each.text: each for finding in findings for each in _ignore(buffer, finding)}
    actions = [
        *(action for finding in findings for action in _fix(buffer, finding)),
        *(_migration(buffer) if _is_asked(_REWRITE, context) else ()),
        *ignores.values(),
    ]
    return [_code_action(buffer, uri, each) for each in actions if each.text or with_disabled]


def _is_asked(kind: types.CodeActionKind, context: types.CodeActionContext) -> bool:
    return not context.only or kind.value.startswith(tuple(context.only))


def _code_action(buffer: Buffer, uri: str, action: Offer) -> types.CodeAction:
    title, text, finding, is_safe, notes = action
    kind = _FIX if finding else _REWRITE
    if text is None:
        return types.CodeAction(title, kind, disabled=types.CodeActionDisabled(notes))
    text = MARK * buffer.text.startswith(MARK) + text.removeprefix(MARK)
    if notes:
        buffer.notes_on[text] = notes
    return types.CodeAction(
        title,
        kind,
        diagnostics=[diagnostic(buffer, finding)] if finding else None,
        is_preferred=is_safe,
        edit=types.WorkspaceEdit({uri: [buffer.edit_to(text)]}),
    )


def _fix(buffer: Buffer, finding: Finding) -> Iterator[Offer]:
    if not (finding.fix and finding.fix.edits):
        return
    if edit := fix_file(buffer.file, buffer.configuration, unsafe=True, only=finding).edit:
        caveat = "" if finding.fix.safe else " (review the change)"
        title = f"Fix {finding.rule}: {finding.hint}{caveat}"
        yield Offer(title, edit.text, finding, finding.fix.safe)


def _migration(buffer: Buffer) -> Iterator[Offer]:
    jobs = (job for source in buffer.file.sources for job in source.each_variant())
    if all(shape_of(job.manifest) in (None, _NEWEST) for job in jobs):
        return
    order = Order(_NEWEST, exact_notes=False)
    migrated, edit = migrate_file(buffer.file, buffer.configuration, order)
    remarks = (remark for job in migrated.jobs for remark in job.remarks)
    notes = (with_hint(remark.message, remark.hint) for remark in remarks)
    yield Offer(f"Migrate to {_NEWEST}", edit and edit.text, notes="\n".join(dict.fromkeys(notes)))


def _ignore(buffer: Buffer, finding: Finding) -> Iterator[Offer]:
    """Offer a comment only where it silences the finding, and changes no job."""
    manifests = [source.manifest for source in buffer.file.sources]
    for line in _lines_that_speak_for(buffer, finding):
        below = buffer.lines[line - 1].removeprefix(MARK)
        indent = below[: len(below) - len(below.lstrip(" "))]
        end = "\r\n" if buffer.lines[0].endswith("\r\n") else "\n"
        comment = f"{indent}# mpikit: ignore[{finding.rule}]{end}"
        result = buffer.with_text(
            "".join([*buffer.lines[: line - 1], comment, below, *buffer.lines[line:]])
        )
        is_harmless = [source.manifest for source in result.file.sources] == manifests
        if is_harmless and len(result.report.findings) < len(buffer.report.findings):
            yield Offer(f"Ignore {finding.rule} here", result.text, finding)
            return


def _lines_that_speak_for(buffer: Buffer, finding: Finding) -> Iterator[int]:
    """A line inside a long string can hold no comment, so the line of its key comes next."""
    if finding.location:
        yield finding.location.span.line
    for source in buffer.file.sources:
        if source.name == finding.job:
            yield source.locate(finding.path, on_key=True).span.line

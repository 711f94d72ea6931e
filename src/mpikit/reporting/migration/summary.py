"""What a migration says on a terminal."""

from collections.abc import Iterable, Iterator

from mpikit.model.wording import counted
from mpikit.operations.migration.results import Group, Migration, Remark, RemarkKind, State, grouped
from mpikit.reporting.colors import Ink, paint
from mpikit.reporting.escaping import printable

TITLES = {
    RemarkKind.REFUSED: "Refused",
    RemarkKind.LOSSY: "Lost",
    RemarkKind.REVIEW: "To review",
    RemarkKind.MANUAL: "To update by hand",
    RemarkKind.SKIPPED: "Skipped",
    RemarkKind.EXACT: "Changed to keep the same behaviour",
}
_INKS = {RemarkKind.REFUSED: Ink.RED, RemarkKind.LOSSY: Ink.RED, RemarkKind.EXACT: Ink.CYAN}
_PLACES_SHOWN = 10


def summary(migration: Migration, color: bool) -> str:
    """End with what matters most, which is what stays on the screen."""
    groups = grouped(migration.remarks)
    groups.pop(RemarkKind.EXACT, None)
    paragraphs = [_paragraph(TITLES[kind], groups[kind], color) for kind in reversed(groups)]
    if migration.changed_files and (migration.stopped_by or not migration.written):
        title = "Changed:" if migration.written else "Would change:"
        files = (f"  {printable(name)}" for name in migration.changed_files)
        paragraphs.insert(0, "\n".join([paint(title, Ink.BOLD, color), *files]))
    return "\n\n".join([*paragraphs, paint(verdict(migration), Ink.BOLD, color)])


def verdict(migration: Migration) -> str:
    totals, target = migration.totals, migration.target
    manual = sum(remark.kind is RemarkKind.MANUAL for remark in migration.remarks)
    if not (totals or manual or migration.stopped_by):
        return f"No MPIJob found in {counted(len(migration.files), 'file')}."
    counts = (
        (migration.to_review, "to review"),
        (totals[State.CURRENT], "already current"),
        (totals[State.SKIPPED], "skipped"),
        (totals[State.REFUSED], "refused"),
    )
    verb = "Migrated" if migration.written else "Would migrate"
    jobs = counted(totals[State.MIGRATED], "job")
    files = f" in {counted(len(migration.changed_files), 'file')}" if totals[State.MIGRATED] else ""
    rest = ", ".join(f"{number:,} {what}" for number, what in counts)
    by_hand = f" Update {counted(manual, 'place')} by hand." if manual else ""
    early = " The run was stopped early: run it again for the rest." if migration.stopped_by else ""
    return f"{verb} {jobs}{files} to {target}: {rest}.{by_hand}{early}"


def note_lines(remarks: Iterable[Remark], color: bool) -> Iterator[str]:
    """Yield each remark on its own, as a compiler would."""
    for remark in remarks:
        ink = _INKS.get(remark.kind, Ink.YELLOW)
        label = paint(f"{remark.kind}[{remark.topic}]", ink, color)
        yield f"{printable(remark.place)}: {label} {printable(remark.message)}"
        if remark.hint:
            yield f"    = help: {printable(remark.hint)}"


def _paragraph(title: str, groups: list[Group], color: bool) -> str:
    lines = [paint(f"{title}:", _INKS.get(groups[0].first.kind, Ink.YELLOW), color)]
    for first, places in groups:
        lines.append(f"  [{first.topic}] {printable(first.message)}")
        if first.hint:
            lines.append(f"    help: {printable(first.hint)}")
        lines += (f"    at {printable(place)}" for place in places[:_PLACES_SHOWN])
        if len(places) > _PLACES_SHOWN:
            lines.append(f"    and {len(places) - _PLACES_SHOWN:,} more, which --report lists")
    return "\n".join(lines)

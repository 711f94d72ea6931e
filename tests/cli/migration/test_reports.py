"""How a migration is told, on outcomes that are written out here."""

import io
import sys
from itertools import count

from mpikit.cli import progress
from mpikit.model.shape import Shape
from mpikit.operations.migration.results import (
    MigratedFile,
    MigratedJob,
    Migration,
    Remark,
    RemarkKind,
    State,
)
from mpikit.reporting.migration.report import as_json, as_markdown
from mpikit.reporting.migration.summary import summary


def file(name, state, *remarks):
    notes = [Remark(*remark, name, 7, "train") for remark in remarks]
    return MigratedFile(name, [MigratedJob(state, notes, "train", Shape.V1)])


SSH = RemarkKind.REVIEW, "ssh-image", "ranks now start over ssh", "check that the image has sshd"
RETRIES = RemarkKind.EXACT, "retries", "backoffLimit 0 keeps the launcher from being retried", ""
TYPO = RemarkKind.REFUSED, "unknown-field", "no field 'replica'", "`mpikit lint --fix` renames it"
HELM = RemarkKind.MANUAL, "template", "a Helm template; it still names v1", "edit it by hand"
FILES = [
    file("a.yaml", State.MIGRATED, SSH, RETRIES),
    file("b.yaml", State.MIGRATED, SSH),
    file("c.yaml", State.MIGRATED, RETRIES),
    file("d.yaml", State.CURRENT),
    file("e.yaml", State.SKIPPED, HELM),
    file("f.yaml", State.REFUSED, TYPO),
]
MIGRATION = Migration(Shape.V2BETA1, FILES, written=True)


def test_summary(snapshot):
    assert summary(MIGRATION, color=False) == snapshot


def test_markdown(snapshot):
    assert as_markdown(MIGRATION) == snapshot


def test_json(snapshot):
    assert as_json(MIGRATION._replace(files=FILES[1:4:2])) == snapshot


def test_a_long_list_is_cut_on_a_terminal_and_folded_in_markdown():
    files = [file(f"{number}.yaml", State.MIGRATED, SSH) for number in range(12)]
    migration = MIGRATION._replace(files=files)
    assert "at 9.yaml:7\n    and 2 more" in summary(migration, color=False)
    assert "<summary>12 places</summary>" in as_markdown(migration)
    assert "`11.yaml:7`" in as_markdown(migration)


def test_users_text_stays_text():
    odd = "`<b>@team\x1b[2J\n# [a](b)"
    migration = MIGRATION._replace(
        files=[file(odd, State.REFUSED, (RemarkKind.REFUSED, "x", odd, odd))]
    )
    for text in (summary(migration, color=False), as_markdown(migration)):
        assert "\x1b" not in text
        assert "\n# [a]" not in text
    assert "<b>" not in as_markdown(migration)


def test_the_progress_bar_shows_on_a_terminal_only_and_clears_itself(monkeypatch):
    def shown(is_terminal):
        screen = io.StringIO()
        screen.isatty = lambda: is_terminal
        monkeypatch.setattr(sys, "stderr", screen)
        assert list(progress.with_progress("abcd", 4)) == list("abcd")
        return screen.getvalue()

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "monotonic", count().__next__)
    assert shown(False) == ""
    assert f"\r[{'#' * 12:<24}] 2 of 4 files\r" in shown(True)
    assert shown(True).endswith(" \r")

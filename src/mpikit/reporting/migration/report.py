"""The report of a migration: Markdown for a pull request, or JSON for scripts."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.model.wording import counted
from mpikit.operations.inputs import would_replace_input
from mpikit.operations.migration.results import (
    Group,
    MigratedFile,
    Migration,
    RemarkKind,
    State,
    grouped,
)
from mpikit.reporting.escaping import markdown, printable
from mpikit.reporting.migration.earlier import earlier_notes, earlier_runs
from mpikit.reporting.migration.summary import TITLES, verdict
from mpikit.text.writing import write_file

VERSION = 1
_TASKS = (RemarkKind.REFUSED, RemarkKind.LOSSY, RemarkKind.REVIEW, RemarkKind.MANUAL)
_PLACES_UNFOLDED = 5


def check_report_path(path: str) -> None:
    """Fail before any file has changed: a second run could not repeat the notes."""
    if would_replace_input(path):
        raise MpikitError(f"--report would overwrite {path}; name a new .md or .json file")
    folder = os.path.dirname(path) or "."
    if not path or os.path.isdir(path) or not os.path.isdir(folder):
        raise MpikitError(f"--report needs a file in an existing folder, not {path!r}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise MpikitError(f"{path}: the report cannot be written there; name another place")


def write_report(migration: Migration, path: str) -> None:
    """What an earlier report there says of the jobs that it migrated stays."""
    earlier = Path(path).read_text("utf-8-sig", "replace") if os.path.isfile(path) else ""
    write_file(
        path, (as_json if path.lower().endswith(".json") else as_markdown)(migration, earlier)
    )


def as_markdown(migration: Migration, earlier: str = "") -> str:
    lines = [f"# MPIJob migration to {migration.target}", "", verdict(migration)]
    groups = grouped(migration.remarks)
    if groups:
        lines += ["", "Line numbers are those of the files before the migration."]
    for kind, same_kind in groups.items():
        lines += ["", f"## {TITLES[kind]}", ""]
        for group in same_kind:
            lines += _item(group, "- [ ]" if kind in _TASKS else "-")
    if changed := migration.changed_files:
        lines += ["", "## Files", "", *_listed(changed, "file", "")]
    return "\n\n".join(["\n".join(lines).rstrip("\n"), *earlier_runs(earlier)]) + "\n"


def _item(group: Group, bullet: str) -> Iterator[str]:
    first = group.first
    yield f"{bullet} **{first.topic}**: {_prose(first.message)}" + ("\\" if first.hint else "")
    if first.hint:
        yield f"  *What to do:* {_prose(first.hint)}"
    yield from _listed(group.places, "place", "  ")


def _listed(names: list[str], noun: str, margin: str) -> list[str]:
    items = [f"{margin}- {_code(name)}" for name in names]
    if len(items) <= _PLACES_UNFOLDED:
        return items
    opening = f"{margin}<details><summary>{counted(len(items), noun)}</summary>"
    return [opening, "", *items, "", f"{margin}</details>", ""]


def _prose(text: str) -> str:
    """Messages put commands between backticks. All else in them is literal text."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0:
        return markdown(text)
    return "".join(_code(p) if n % 2 else markdown(p) for n, p in enumerate(pieces))


def _code(text: str) -> str:
    return f"`{printable(text)}`" if text and "`" not in text else markdown(text)


def as_json(migration: Migration, earlier: str = "") -> str:
    totals = migration.totals
    notes = [{**remark._asdict(), "job": remark.job or None} for remark in migration.remarks]
    document = {
        "version": VERSION,
        "target": migration.target,
        "written": migration.written,
        "complete": migration.stopped_by is None,
        "summary": {
            "filesChanged": len(migration.changed_files),
            **{state.value: totals[state] for state in State},
            "toReview": migration.to_review,
        },
        "jobs": [job for file in migration.files for job in _jobs(file)],
        "notes": notes + earlier_notes(earlier, migration),
    }
    return json.dumps(document, indent=2) + "\n"


def _jobs(file: MigratedFile) -> Iterator[Object]:
    for job in file.jobs:
        yield {
            "file": file.name,
            "name": job.name or None,
            "from": job.shape,
            "state": job.state,
            "toReview": job.needs_review,
        }

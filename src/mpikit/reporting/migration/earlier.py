"""What an earlier report says of jobs that it migrated. No later run could say that again."""

import json
import re

from mpikit.model.fields import Object
from mpikit.operations.migration.results import Migration, RemarkKind
from mpikit.reporting.migration.summary import TITLES

_LASTING = (RemarkKind.LOSSY, RemarkKind.REVIEW, RemarkKind.EXACT)
_PASSING = "|".join(title for kind, title in TITLES.items() if kind not in _LASTING)
_RUN = re.compile(r"# (?:Earlier )?(MPIJob migration to \S+\n\nMigrated [1-9].*)", re.DOTALL)


def earlier_runs(markdown: str) -> list[str]:
    """Return each run's part, with its ticks and comments, less what every run finds anew."""
    parts = re.split(r"(?m)^(?=# (?:Earlier )?MPIJob migration to )", markdown)
    runs = (f"# Earlier {run[1]}" for run in map(_RUN.match, parts) if run)
    return [re.sub(rf"(?ms)^## (?:{_PASSING})\n.*?(?=^## |\Z)", "", run).rstrip() for run in runs]


def earlier_notes(text: str, migration: Migration) -> list[Object]:
    """Return a JSON report's notes, but for the jobs that `migration` has written again."""
    remarks = migration.remarks if migration.written else ()
    again = {(each.file, each.job or None) for each in remarks if each.kind in _LASTING}
    try:
        report = json.loads(text)
        return [
            note | {"earlier": True}
            for note in report["notes"]
            if (report["written"] or note.get("earlier"))
            and note["kind"] in _LASTING
            and (note["file"], note["job"]) not in again
        ]
    except (ValueError, LookupError, TypeError, AttributeError):  # It is no report of ours.
        return []

"""A record of the findings that a repository already has, so that only new ones fail.

A finding is known by its file, job, rule, field and severity, without lines or list positions, so
it survives lines that move. Its message is left out too, as later releases may reword it.
"""

import json
import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from mpikit.caching import remembered
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object, format_path
from mpikit.model.finding import Finding
from mpikit.text import read_text
from mpikit.text.writing import write_file

if TYPE_CHECKING:
    from mpikit.caching.store import Store

_KEYS = ("file", "job", "rule", "field", "severity")


def write_baseline(findings: Sequence[Finding], file: str) -> None:
    """Write one entry a line, sorted, so that its diffs and merges stay small."""
    if _is_something_else(file):
        raise MpikitError(f"{file}: this is no baseline, so it was not replaced; name another file")
    entries = (
        "  " + json.dumps({**dict(zip(_KEYS, key, strict=True)), "count": count})
        for key, count in sorted(Counter(_keys(findings, file)).items())
    )
    write_file(file, '{"version": 1, "findings": [\n' + ",\n".join(entries) + "\n]}\n")


def not_in_baseline(findings: Sequence[Finding], file: str, store: "Store | None") -> list[Finding]:
    """Drop what the baseline holds. Where like findings grew in number, any may be the new one."""
    keys = _keys(findings, file)
    grown = Counter(keys)
    for entry in _entries(file, store):
        grown[tuple(entry[key] for key in _KEYS)] -= entry["count"]
    return [finding for finding, key in zip(findings, keys, strict=True) if grown[key] > 0]


def _keys(findings: Sequence[Finding], baseline: str) -> list[tuple[str, ...]]:
    """A baseline names files from its own folder, so that lint can run from any other."""
    folder = os.path.dirname(os.path.abspath(baseline))
    from_folder = cache(lambda file: os.path.relpath(file, folder).replace(os.sep, "/"))
    return [
        (
            from_folder(finding.location.file) if finding.location else "",
            finding.job,
            finding.rule,
            format_path(tuple(step for step in finding.path if isinstance(step, str))),
            finding.severity.value,
        )
        for finding in findings
    ]


def _entries(file: str, store: "Store | None") -> list[Object]:
    if not os.path.exists(file):
        raise MpikitError(f"{file}: no such baseline; --write-baseline creates it")
    content = read_text(file)

    def validate() -> list[Object]:
        from mpikit.operations.baseline_file import entries_in

        return entries_in(content)

    entries: list[Object] = remembered(store, ("baseline", content.text), validate)
    return entries


def _is_something_else(file: str) -> bool:
    """`--baseline *.yaml` names a manifest. A baseline with a merge conflict may be replaced."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as stream:
        start = stream.read(4096)
    return bool(start.strip()) and b'"findings"' not in start

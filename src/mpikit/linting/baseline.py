"""A record of the findings that a repository already has, so that only new ones fail.

A finding is known by its file, job, rule, field and severity, without lines or list positions, so
it survives lines that move. Its message is left out too, as later releases may reword it.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, format_path, value_at
from mpikit.model.finding import Finding

VERSION = 1


class Entry(NamedTuple):
    file: str
    job: str
    rule: str
    field: str
    severity: str
    """So that a known hint cannot hide the error that it later becomes."""


Baseline: TypeAlias = Counter[Entry]
Naming: TypeAlias = Callable[[str], str]
"""From a file as a finding names it, to the same file as the baseline names it."""


def baseline_of(findings: Sequence[Finding], naming: Naming) -> Baseline:
    return Counter(_entry(finding, naming) for finding in findings)


def new_findings(findings: Sequence[Finding], baseline: Baseline, naming: Naming) -> list[Finding]:
    """Drop what the baseline holds. Where like findings grew in number, any may be the new one."""
    grown = baseline_of(findings, naming) - baseline
    return [finding for finding in findings if _entry(finding, naming) in grown]


def format_baseline(baseline: Baseline) -> str:
    """Write one entry a line, sorted, so that its diffs and merges stay small."""
    entries = (
        "  " + json.dumps({**entry._asdict(), "count": count})
        for entry, count in sorted(baseline.items())
    )
    return f'{{"version": {VERSION}, "findings": [\n' + ",\n".join(entries) + "\n]}\n"


def parse_baseline(content: bytes, file: str) -> Baseline:
    way_out = "write it again with --write-baseline"
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        place = f"{file}:{error.lineno}:{error.colno}"
        raise MpikitError(f"{place}: the baseline is not JSON ({error.msg}); {way_out}") from None
    except (ValueError, RecursionError):
        raise MpikitError(f"{file}: the baseline is not JSON; {way_out}") from None
    version, items = value_at(data, ("version",)), value_at(data, ("findings",))
    if isinstance(version, int) and version > VERSION:
        raise MpikitError(f"{file}: the baseline has version {version}; upgrade mpikit to read it")
    if version != VERSION or not isinstance(items, list):
        raise MpikitError(f"{file}: this is no baseline: expected `version` and `findings`")
    baseline: Baseline = Counter()
    for number, item in enumerate(items, 1):
        if not _is_entry(item):
            expected = f"{', '.join(Entry._fields)} and count"
            raise MpikitError(f"{file}: entry {number} does not have {expected}; {way_out}")
        baseline[Entry(*(item[key] for key in Entry._fields))] += item["count"]
    return baseline


def _is_entry(item: Json) -> bool:
    has_names = all(isinstance(value_at(item, (key,)), str) for key in Entry._fields)
    return has_names and isinstance(item.get("count"), int)


def _entry(finding: Finding, naming: Naming) -> Entry:
    file = naming(finding.location.file) if finding.location else ""
    field = format_path(tuple(step for step in finding.path if isinstance(step, str)))
    return Entry(file, finding.job, finding.rule, field, finding.severity.value)

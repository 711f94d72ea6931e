"""A record of the findings that a repository already has, so that only new ones fail.

A finding is known by its file, job, rule, field and severity, without lines or list positions, so
it survives lines that move. Its message is left out too, as later releases may reword it.
"""

import json
import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeAlias

from mpikit.caching import remembered
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object, format_path
from mpikit.model.finding import Finding, Severity
from mpikit.text import read_text
from mpikit.text.writing import write_file

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache

_KEYS = ("file", "job", "rule", "field", "severity")
_ONCE_HINTS = ("gpus-without-ranks", "ignored-field", "unexpanded-variable")
"""Release 0.1.0 recorded as hints some findings of these rules that are now warnings."""

_Key: TypeAlias = tuple[str, ...]


class Baseline:
    """The file is read once, when it is first needed: the same run may have written it."""

    def __init__(self, file: str, cache: "Cache | None" = None) -> None:
        self.file = file
        self._cache = cache

    def write(self, findings: Sequence[Finding]) -> None:
        """Write one entry a line, sorted, so that its diffs and merges stay small."""
        if _is_something_else(self.file):
            advice = "so it was not replaced; name another file"
            raise MpikitError(f"{self.file}: this is no baseline, {advice}")
        entries = (
            "  " + json.dumps({**dict(zip(_KEYS, key, strict=True)), "count": count})
            for key, count in sorted(Counter(_keys(findings, self.file)).items())
        )
        write_file(self.file, '{"version": 1, "findings": [\n' + ",\n".join(entries) + "\n]}\n")

    def new_among(self, findings: Sequence[Finding]) -> list[Finding]:
        """Where like findings grew in number, any may be the new one."""
        known, keys = self._counts, list(map(_as_compared, _keys(findings, self.file)))
        found = Counter(keys)

        def has_grown(key: _Key) -> bool:
            """A finding that has only become milder is not new."""
            as_bad = [(*key[:-1], each) for each in Severity if each.at_least(Severity(key[-1]))]
            return found[key] > known[key] and sum(found[k] - known[k] for k in as_bad) > 0

        return [finding for finding, key in zip(findings, keys, strict=True) if has_grown(key)]

    @cached_property
    def _counts(self) -> Counter[_Key]:
        counts: Counter[_Key] = Counter()
        for entry in _entries(self.file, self._cache):
            counts[_as_compared(tuple(entry[key] for key in _KEYS))] += entry["count"]
        return counts


def _as_compared(key: _Key) -> _Key:
    file, job, rule, field, severity = key
    is_raised = rule in _ONCE_HINTS and severity == Severity.HINT
    return (file, job, rule, field, Severity.WARNING) if is_raised else key


def _keys(findings: Sequence[Finding], baseline: str) -> list[_Key]:
    """A baseline names files from its own folder, so that lint can run from any other."""
    folder = os.path.dirname(os.path.abspath(baseline))
    from_folder = lru_cache(lambda file: os.path.relpath(file, folder).replace(os.sep, "/"))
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


def _entries(file: str, cache: "Cache | None") -> list[Object]:
    if not os.path.exists(file):
        raise MpikitError(f"{file}: no such baseline; --write-baseline creates it")
    content = read_text(file)

    def validate() -> list[Object]:
        from mpikit.operations.baseline_file import entries_in

        return entries_in(content)

    entries: list[Object] = remembered(cache, ("baseline", content.text), validate)
    return entries


def _is_something_else(file: str) -> bool:
    """`--baseline *.yaml` names a manifest. A baseline with a merge conflict may be replaced."""
    start = read_text(file).text[:4096] if os.path.isfile(file) else ""
    return bool(start.strip()) and '"findings"' not in start

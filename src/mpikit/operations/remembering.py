"""Lint that does not redo its work: each file's findings are kept in the cache."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from mpikit.caching.cache import Cache
from mpikit.model.edit import Fix
from mpikit.model.fields import Json
from mpikit.model.finding import Finding, Location, Severity, Skipped, Span
from mpikit.model.report import NOTHING_TO_SAY, CheckedJob, LintedFile
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input, Mapper

_SEVERITIES = {severity.value: severity for severity in Severity}
_FIXES = {None: None, True: Fix((), safe=True), False: Fix((), safe=False)}
"""A report tells only whether there is a fix, and whether it is safe."""


def remembering(
    work: Callable[[Input], LintedFile],
    inputs: Sequence[Input],
    configuration: Configuration,
    cache: Cache,
    mapper: Mapper,
) -> Iterable[LintedFile]:
    """Yield `work(input)` for each input, from the cache if it can. Workers only read that."""
    grounds = cache.key(_grounds_of(configuration)).hex()
    cache.save()
    for key, text in mapper(partial(_entry, work, configuration, grounds, cache), inputs):
        if key:
            cache.put(key, text)
        yield _from_json(json.loads(text)) if text else NOTHING_TO_SAY


def _grounds_of(configuration: Configuration) -> Json:
    """All of the configuration counts, but for what is known to act only on the whole report."""
    grounds = configuration._replace(
        baseline=None,
        fail_on=Severity.ERROR,
        fail_on_skipped=False,
        root="",
        exclude=None,
        partial=None,  # What these patterns make of a file is in its key.
        ignore_by_path=(),
        cache=None,
    )._asdict()
    grounds["baseline"] = configuration.baseline is not None
    grounds["schemas"] = [(schema.name, schema.content) for schema in configuration.schemas]
    if configuration.policy:
        from mpikit.policies.storing import as_json

        grounds["policy"] = as_json(configuration.policy)
    return grounds


def _entry(
    work: Callable[[Input], LintedFile],
    configuration: Configuration,
    grounds: str,
    cache: Cache,
    given: Input,
) -> tuple[bytes | None, str]:
    """Return the file's findings as JSON, with their key if they are yet to be kept."""
    given, key = given.loaded(), None
    if given.content is not None:
        if not given.is_of_interest:
            return None, ""
        ignored = configuration.rules_ignored_in(given.name) if configuration.ignore_by_path else ()
        key = cache.key(
            (grounds, ignored, given.name, given.named, given.surroundings), given.content
        )
        if (text := cache.get(key)) is not None:
            return None, text
    return key, json.dumps(_as_json(work(given)))


def _as_json(file: LintedFile) -> Json:
    """Each source line is kept once: minified JSON has all its findings on one long line."""
    lines: dict[str, int] = {}

    def entry(finding: Finding) -> Json:
        assert finding.location
        file, span, line = finding.location
        place = file, span, lines.setdefault(line, len(lines))
        said = finding.rule, finding.severity, finding.message, finding.hint, finding.path
        return *said, finding.fix and finding.fix.safe, finding.job, place

    findings = list(map(entry, file.findings))
    return findings, list(lines), file.skipped, file.jobs, file.hidden_hints


def _from_json(data: Json) -> LintedFile:
    findings, lines, skipped, jobs, hidden_hints = data
    return LintedFile(
        [
            Finding(
                rule,
                _SEVERITIES[severity],
                message,
                hint,
                tuple(path),
                fix=_FIXES[safe],
                location=Location(file, Span(*span), lines[line]),
                job=job,
            )
            for rule, severity, message, hint, path, safe, job, (file, span, line) in findings
        ],
        [Skipped(*each) for each in skipped],
        [CheckedJob(*each) for each in jobs],
        hidden_hints=hidden_hints,
    )

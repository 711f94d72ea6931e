"""Reading a template: its jobs, each once, and what is wrong with its text."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from mpikit.model.finding import Finding, Skipped
from mpikit.model.formulas import Language
from mpikit.sources.headers import names_job
from mpikit.sources.hosts.mentions import mentions
from mpikit.sources.source import Branching, Reading, Source, SourceFile
from mpikit.text.faults import INVALID_YAML, ParseError
from mpikit.text.file import TextFile
from mpikit.text.positions import Lines
from mpikit.text.stream import Stream
from mpikit.text.templates.actions import ActionKind
from mpikit.text.templates.agreement import Variants, agreed, identity
from mpikit.text.templates.template import Choice


def read_variants(
    content: TextFile, language: Language, collect: Callable[[Stream], SourceFile], way_out: str
) -> SourceFile:
    text = content.normalised()
    try:
        variants = Variants(content.name, text, language)
    except ParseError as error:
        at = Lines(content.name, text).locate(error.fault.start, error.fault.end)
        return SourceFile(content, findings=[error.fault.finding(at)])

    @cache
    def read(choice: Choice) -> Reading:
        file = collect(variants[choice].read(variants.lines.locate))
        return Reading(file, {job.locate(("kind",)).span: job for job in file.sources})

    jobs: dict[object, Source] = {}
    skipped: dict[object, Skipped] = {}
    for file, found in map(read, variants.covering):
        for anchor, job in found.items():
            jobs.setdefault(anchor, job._replace(variants=Branching(variants, read, anchor)))
        skipped |= {each.line: each for each in file.skipped}
    findings = [
        each.finding
        for each in agreed(variants, lambda choice: read(choice).file.findings)
        if _is_certain(each.finding, variants)
    ]
    reported = set(map(identity, findings))
    for fault in (each for choice in variants.covering for each in read(choice).file.findings):
        if fault.rule == INVALID_YAML and identity(fault) not in reported:
            skipped |= {each.line: each for each in _unread(fault, variants, way_out)}
    skipped |= {each.line: each for each in _inside_actions(variants, way_out)}
    sources = sorted(jobs.values(), key=lambda job: job.locate(("kind",)).span)
    return SourceFile(content, (), sources, findings, list(skipped.values()))


def _inside_actions(variants: Variants, way_out: str) -> Iterator[Skipped]:
    """No variant prints a string, a filtered block, or a definition of only part of a job."""
    reason = f"an MPIJob, or its roles, in text that only the engine can put in place; {way_out}"
    for action in variants.template.actions:
        if action.kind is not ActionKind.COMMENT:
            for at in mentions(variants.template.text, action.start, action.end):
                yield Skipped(variants.file, reason, variants.lines.locate(at, at).span.line)


def _is_certain(finding: Finding, variants: Variants) -> bool:
    """What looks like broken YAML beside a hole may be mended by what fills the hole."""
    if finding.rule != INVALID_YAML or finding.location is None:
        return True
    template, at = variants.template, variants.lines.offset(finding.location.span)
    text = template.text
    start, end = text.rfind("\n", 0, at) + 1, f"{text}\n".index("\n", at)
    printing = [each for each in template.actions_in(0, end) if each.kind is ActionKind.VALUE]
    if not printing:
        return True
    last = printing[-1]
    if last.end > start:  # A value that follows a key is no cause of a fault at that key.
        return not last.prints_lines and text[at : last.start].rstrip(" \"'").endswith(":")
    is_next = not re.search(r"(?m)^[ \t]*[^\s#{]", text[last.end : start].partition("\n")[2])
    stands_alone = not text[text.rfind("\n", 0, last.start) + 1 : last.start].strip()
    return not (is_next and (last.prints_lines or stands_alone))


def _unread(error: Finding, variants: Variants, way_out: str) -> Iterator[Skipped]:
    assert error.location
    text, at = variants.template.text, variants.lines.offset(error.location.span)
    start, end = text.rfind("\n---", 0, at) + 1, f"{text}\n---".index("\n---", at)
    if names_job(text[start:end]):
        reason = f"a template that is YAML only with its values ({error.message}); {way_out}"
        yield Skipped(error.location.file, reason, error.location.span.line)

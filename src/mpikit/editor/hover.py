"""What there is to say of the text under the cursor: a rule, a field, and what the job gets."""

import re
from collections.abc import Iterator

from lsprotocol import types

from mpikit.editor.buffer import MARK, Buffer
from mpikit.linting.suppression import ANNOTATION, MARKER
from mpikit.model.fields import FieldPath, Json
from mpikit.model.shape import shape_of
from mpikit.operations.catalog import MANUALS
from mpikit.operations.resolve import resolve_file
from mpikit.reporting.resolution.formats import printout_of
from mpikit.schemas.fields import Field, field_at
from mpikit.sources import Source

_SIZES = frozenset(
    (
        "replicas",
        "slotsPerWorker",
        "gpus",
        "gpusPerNode",
        "processingUnits",
        "processingUnitsPerNode",
    )
)


def hover(buffer: Buffer, position: types.Position) -> types.Hover | None:
    cursor = types.Range(position, position)
    rules = [each.rule for each in buffer.findings_in(cursor)] + _rule_named(buffer, position)
    sections = [_manual(rule) for rule in dict.fromkeys(rules) if rule in MANUALS]
    for source, path in _field_under(buffer, position):
        shape = shape_of(source.manifest)
        if field := shape and field_at(shape, path):
            sections.append(describe(next(s for s in reversed(path) if isinstance(s, str)), field))
        if path[-1] in _SIZES or "resources" in path:
            sections += _what_it_gets(buffer, source)
    content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(sections))
    return types.Hover(content) if sections else None


def describe(name: str, field: Field) -> str:
    facts = [field.type]
    facts += (
        [f"one of {', '.join(field.values)}"] if field.values and field.type != "boolean" else []
    )
    facts += [] if field.default is None else [f"default {_spelt(field.default)}"]
    return f"{_code(name, '`')} ({'; '.join(facts)})\n\n{field.meaning}".rstrip()


def _spelt(value: Json) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _manual(rule: str) -> str:
    manual = MANUALS[rule]
    return f"**{rule}** ({manual.severity})\n\n{manual.summary}\n\n{manual.explanation}".rstrip()


def _rule_named(buffer: Buffer, position: types.Position) -> list[str]:
    line, column = buffer.line(position.line).removeprefix(MARK), len(buffer.before(position))
    words = re.finditer(r"[a-z0-9-]+", line) if MARKER in line or ANNOTATION in line else ()
    return [word[0] for word in words if word.start() <= column <= word.end()]


def _field_under(buffer: Buffer, position: types.Position) -> list[tuple[Source, FieldPath]]:
    """Return the innermost field whose key or value is there, if any is."""
    cursor = position.line + 1, len(buffer.before(position)) + 1
    starts = [(source.locate(()).span[:2], source) for source in buffer.file.sources]
    nearest = max((start for start, _ in starts if start <= cursor), default=None)
    found = [
        (job, path)
        for start, source in starts
        if start == nearest
        for job in source.each_variant()
        for path in _paths(job.manifest, ())
        for on_key in (True, False)
        if (span := job.locate(path, on_key).span)[:2] <= cursor <= span[2:]
    ]
    return [max(found, key=lambda each: len(each[1]))] if found else []


def _paths(data: Json, path: FieldPath) -> Iterator[FieldPath]:
    for step, value in data.items() if isinstance(data, dict) else enumerate(data):
        is_collection = isinstance(value, dict | list)
        if isinstance(step, str) or not is_collection:
            yield (*path, step)
        if is_collection:
            yield from _paths(value, (*path, step))


def _what_it_gets(buffer: Buffer, source: Source) -> list[str]:
    """Say what `mpikit resolve --explain` does."""
    file = buffer.file._replace(sources=[source], findings=(), skipped=())
    printout = printout_of(resolve_file(file, buffer.configuration), "text", explain=True)
    obstacles = [
        *(each.message for each in printout.findings),
        *(each.reason for each in printout.skipped),
    ]
    text = "".join(printout.jobs) or "Not resolved: " + "\n".join(obstacles)
    return [_code(f"\n{text.rstrip()}\n", "```")]


def _code(text: str, fence: str) -> str:
    """Fence `text` so that none of it can act as Markdown."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(len(fence), longest + 1)
    return f"{fence}{text}{fence}"

"""Convert: a file's jobs in another shape, with the leftovers that the way back needs."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.conversion import Conversion
from mpikit.model.edit import Change
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, errors_in
from mpikit.model.placeholder import data_as_written
from mpikit.model.shape import Shape
from mpikit.operations.checking import analyse
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import STDIN, Input
from mpikit.operations.migration.notes import remarks_on
from mpikit.operations.migration.results import Remark
from mpikit.operations.migration.skips import can_edit, left_alone, skipped_parts
from mpikit.sources import Source, SourceFile, document_changes, rewrite_sources
from mpikit.text import read_documents, read_text
from mpikit.text.dumping import dump_yaml
from mpikit.text.editing import rewrite


class ConvertedFile(NamedTuple):
    text: str
    """As YAML, the file less the jobs that were refused; as JSON, only the jobs, one a line."""
    notes: list[Remark]
    skipped: list[Remark]
    findings: list[Finding]
    jobs: int


def convert_input(
    configuration: Configuration, to: Shape, as_json: bool, given: Input
) -> ConvertedFile:
    file = given.read().finished()
    if given.named and not (file.content.text or file.findings or file.skipped):
        content = read_text(given.name)  # It holds no job, but is passed through.
        file = SourceFile(content, read_documents(content).documents)
    notes, findings = [], list(file.findings)
    skipped = [remark for part in skipped_parts(file, to) for remark in part.remarks]
    converted: list[tuple[Source, Conversion | None]] = []
    for source in file.sources:
        if not can_edit(source):
            skipped += left_alone(source, to).remarks
            continue
        try:
            conversion = analyse(source, configuration).converted(to, leftovers=True)
        except InvalidJobError as error:
            # Roles that share their text, through an alias, share its faults too.
            located = map(source.located, error.findings)
            findings += {(each.location, each.message): each for each in located}.values()
            converted.append((source, None))
        else:
            notes += remarks_on(source, conversion.notes)
            converted.append((source, conversion))
    if errors_in(file.findings) or not (file.sources or given.named or given.name == STDIN):
        text = ""
    elif as_json:
        text = "".join(
            f"{json.dumps(data_as_written(new.manifest))}\n" for _, new in converted if new
        )
    else:
        text = _as_yaml(file, converted)
    return ConvertedFile(text, notes, skipped, findings, len(file.sources))


def _as_yaml(file: SourceFile, converted: Sequence[tuple[Source, Conversion | None]]) -> str:
    by_job = [
        (old, Change(new.manifest, new.moves) if new else Change(None)) for old, new in converted
    ]
    if file.cut:  # It has no documents, so a job that was refused cannot be left out.
        is_whole = all(new for _, new in converted)
        return rewrite_sources(file, by_job, reformat=True) if is_whole else ""
    changes = document_changes(file, by_job, reformat=True)
    dropped = {index for index, change in changes.items() if change.data is None}
    if not file.documents or len(dropped) == len(file.documents):
        return ""
    if file.content.text.lstrip().startswith("{"):  # JSON has no comments or layout worth keeping.
        data = (changes[d.index].data if d.index in changes else d.data for d in file.documents)
        return "---\n".join(dump_yaml(each) for each in data if each is not None)
    kept = {index: change for index, change in changes.items() if index not in dropped}
    text = rewrite(file.content, kept, reformat=True, documents=file.documents)
    if dropped:
        documents = read_documents(file.content._replace(text=text)).documents
        return "---\n".join(each.text for each in documents if each.index not in dropped)
    return text if text.endswith("\n") else text + "\n"

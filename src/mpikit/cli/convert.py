"""Print manifests in another version, with their comments and layout. Notes go to stderr.

What the target cannot express is kept in an annotation, so that converting back restores it.
YAML output has the other documents too; JSON output has only the jobs, one a line.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mpikit.cli.inputs import Input, find_inputs
from mpikit.cli.migration.jobs import changes_to, convert_job, errors_in, notes_of
from mpikit.cli.migration.outcome import Remark
from mpikit.cli.migration.skips import can_edit, left_alone, skipped_parts
from mpikit.cli.migration.summary import note_lines
from mpikit.cli.options import Context, add_job_options, add_target_option, context_from
from mpikit.cli.output import Status, emit, tell, tell_findings, wants_color
from mpikit.cli.parallel import map_in_order
from mpikit.conversion import Conversion
from mpikit.manifests import Manifest, ManifestFile, read_documents, read_source
from mpikit.manifests.editing import dump_yaml, rewrite
from mpikit.model.errors import InvalidJobError, MpikitError
from mpikit.model.finding import Finding
from mpikit.model.shape import Shape

EXAMPLE = """\
mpikit convert --to v2beta1 --units-per-node 8 job.yaml
kubectl get mpijobs -o yaml | mpikit convert --to v2beta1 -"""


class _Result(NamedTuple):
    text: str
    notes: list[Remark]
    skipped: list[Remark]
    findings: list[Finding]
    jobs: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="FILE", help="files or folders; `-` or nothing reads stdin"
    )
    add_target_option(parser)
    parser.add_argument("--format", choices=("yaml", "json"), default="yaml", help="default: yaml")
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    context, as_json = context_from(arguments), arguments.format == "json"
    if not arguments.paths and (sys.stdin is None or sys.stdin.isatty()):
        raise MpikitError("name a file to convert, or pipe manifests in")
    paths = arguments.paths or ["-"]
    inputs = _in_order_of(paths, find_inputs(paths, context.configuration))
    work = partial(_convert_file, Shape(arguments.to), context, as_json)
    printed = failed = found = False
    for result in map_in_order(work, inputs):
        if result.text:
            needs_separator = printed and not as_json and not result.text.startswith("---")
            emit("---\n" * needs_separator + result.text)
        for line in note_lines([*result.notes, *result.skipped], wants_color(sys.stderr)):
            print(line, file=sys.stderr)
        tell_findings(result.findings)
        printed |= bool(result.text)
        failed |= bool(errors_in(result.findings) or (result.skipped and context.fail_on_skipped))
        found |= bool(result.jobs or result.findings or result.skipped)
    if not found:
        tell("No MPIJob found.")
    return Status.FINDINGS if failed else Status.FINE


def _in_order_of(paths: list[str], inputs: list[Input]) -> list[Input]:
    """kubectl applies a stream from the top, so a namespace that is named first must come first."""
    ranks = {Path(os.path.abspath(path)): rank for rank, path in enumerate(paths)}

    def rank_of(given: Input) -> int:
        file = Path(os.path.abspath(given.name if given.piped is None else "-"))
        return next((ranks[path] for path in (file, *file.parents) if path in ranks), len(paths))

    return sorted(inputs, key=rank_of)


def _convert_file(to: Shape, context: Context, as_json: bool, given: Input) -> _Result:
    file = given.read()
    if given.named and not (file.source.text or file.findings or file.skipped):
        source = read_source(given.name)  # It holds no job, but is passed through.
        file = ManifestFile(source, read_documents(source).documents)
    notes, findings = [], list(file.findings)
    skipped = [remark for part in skipped_parts(file, to) for remark in part.remarks]
    converted: list[tuple[Manifest, Conversion | None]] = []
    for job in file.manifests:
        if not can_edit(job):
            skipped += left_alone(job, to).remarks
            continue
        try:
            conversion = convert_job(job, to, context, leftovers=True)
        except InvalidJobError as error:
            # Roles that share their text, through an alias, share its faults too.
            located = map(job.located, error.findings)
            findings += {(each.location, each.message): each for each in located}.values()
            converted.append((job, None))
        else:
            notes += notes_of(job, conversion)
            converted.append((job, conversion))
    if errors_in(file.findings) or not (file.manifests or given.named or given.piped):
        text = ""
    elif as_json:
        text = "".join(f"{json.dumps(new.manifest)}\n" for _, new in converted if new)
    else:
        text = _as_yaml(file, converted)
    return _Result(text, notes, skipped, findings, len(file.manifests))


def _as_yaml(file: ManifestFile, converted: Iterable[tuple[Manifest, Conversion | None]]) -> str:
    """Return the file's text, less the jobs that could not be converted."""
    changes = changes_to(file, converted)
    dropped = {index for index, change in changes.items() if change.data is None}
    if not file.documents or len(dropped) == len(file.documents):
        return ""
    if file.source.text.lstrip().startswith("{"):  # JSON has no comments or layout worth keeping.
        data = (changes[d.index].data if d.index in changes else d.data for d in file.documents)
        return "---\n".join(dump_yaml(each) for each in data if each is not None)
    kept = {index: change for index, change in changes.items() if index not in dropped}
    text = rewrite(file.source, kept, reformat=True, documents=file.documents)
    if dropped:
        documents = read_documents(file.source._replace(text=text)).documents
        return "---\n".join(each.text for each in documents if each.index not in dropped)
    return text if text.endswith("\n") else text + "\n"

"""What the kustomize function and the Helm post-renderer share: flags, stdin and stderr."""

import argparse
import sys

from mpikit.cli.options import add_job_options, add_policy_options, add_target_option, piped_bytes
from mpikit.cli.output import tell_findings, tell_remarks, tell_skipped
from mpikit.model.errors import MpikitError
from mpikit.model.shape import Shape
from mpikit.operations.migration.results import RemarkKind
from mpikit.operations.transform import Steps, TransformedFile
from mpikit.text import TextFile, decode_text


def add_transform_options(parser: argparse.ArgumentParser) -> None:
    add_target_option(parser, required=False)
    parser.add_argument(
        "--allow-loss", action="store_true", help="convert even if a value has no place in SHAPE"
    )
    parser.add_argument(
        "--resolve", action="store_true", help="write in the resources that the policy gives"
    )
    add_policy_options(parser)
    add_job_options(parser)


def steps_from(arguments: argparse.Namespace) -> Steps:
    to = Shape(arguments.to) if arguments.to else None
    return Steps(to, arguments.allow_loss, arguments.resolve)


def read_stdin(name: str, expected: str) -> TextFile:
    if sys.stdin is None or sys.stdin.isatty():
        raise MpikitError(f"expected {expected} on stdin; --help has an example")
    content = decode_text(name, piped_bytes())
    try:
        content.text.encode()
    except UnicodeEncodeError as error:  # Such bytes could not be passed on as they came.
        line = content.text.count("\n", 0, error.start) + 1
        raise MpikitError(f"{name}:{line}: this line is not UTF-8; save it as UTF-8") from None
    return content


def tell_of(transformed: TransformedFile) -> None:
    jobs = transformed.jobs
    tell_findings([*transformed.about_text, *(each for job in jobs for each in job.findings)])
    tell_remarks(note for job in jobs for note in job.notes if note.kind is not RemarkKind.EXACT)
    tell_skipped(transformed.file.skipped)

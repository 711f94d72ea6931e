"""The flags of `mpikit lint`."""

import argparse

from mpikit.cli.options import (
    add_format_option,
    add_job_options,
    add_open_mpi_option,
    add_policy_options,
    add_render_options,
    add_variable_options,
    refuse_variables,
)
from mpikit.linting.served import DEFAULT_SERVED
from mpikit.linting.suppression import split_names
from mpikit.model.errors import MpikitError
from mpikit.model.finding import Severity
from mpikit.model.shape import GROUP, VERSIONS
from mpikit.operations.inputs import would_replace_input
from mpikit.reporting import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        default=["."],
        metavar="PATH",
        help="files and folders, or - for stdin (default: .)",
    )
    _add_report_options(parser.add_argument_group("report"))
    _add_rule_options(parser.add_argument_group("rules"))
    _add_fix_options(parser.add_argument_group("fixes"))
    charts = parser.add_argument_group("charts and kustomizations")
    add_render_options(charts, "run helm and kustomize, and check what they print")
    add_variable_options(parser)
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    add_policy_options(parser)
    add_job_options(parser)


def check_arguments(arguments: argparse.Namespace) -> None:
    """Refuse flags that contradict each other, before any work is done."""
    if wants_fixes(arguments) and arguments.render:
        raise MpikitError("rendered manifests cannot be fixed: run --fix without --render")
    if wants_fixes(arguments):
        refuse_variables(arguments, "--fix")
    if arguments.diff and (arguments.output or arguments.write_baseline):
        raise MpikitError("--diff writes nothing: drop --output and --write-baseline")
    if wants_fixes(arguments) and not arguments.diff and "-" in arguments.paths:
        raise MpikitError("--fix rewrites files, and stdin is none; name a file, or add --diff")
    files = [file for _, file in arguments.output]
    for index, file in enumerate(files):
        if file in files[:index]:
            raise MpikitError(f"--output names {file} twice; give each report its own file")
        if would_replace_input(file):
            raise MpikitError(f"--output would overwrite {file}; name a new file")


def wants_fixes(arguments: argparse.Namespace) -> bool:
    return bool(arguments.fix or arguments.unsafe_fixes or arguments.diff)


def _add_report_options(group: argparse._ArgumentGroup) -> None:
    add_format_option(group)
    group.add_argument(
        "--output",
        action="append",
        type=_output,
        default=[],
        metavar="FORMAT=FILE",
        help="also write a report to a file; may be repeated",
    )
    group.add_argument("--hints", action="store_true", help="show advice too")
    group.add_argument(
        "--fail-on",
        choices=[severity.value for severity in Severity],
        metavar="SEVERITY",
        help="exit 1 from this severity up: error (default), warning or hint",
    )
    group.add_argument("--baseline", metavar="FILE", help="report only what this file lacks")
    group.add_argument(
        "--write-baseline", action="store_true", help="record today's findings in the baseline"
    )


def _add_rule_options(group: argparse._ArgumentGroup) -> None:
    for flag, about in (("--select", "report only these rules"), ("--ignore", "leave these out")):
        group.add_argument(
            flag, action="extend", type=split_names, default=[], metavar="RULE,...", help=about
        )
    group.add_argument(
        "--served",
        action="extend",
        type=_versions,
        metavar="VERSION,...",
        help=f"the versions that the cluster serves (default: {','.join(DEFAULT_SERVED)})",
    )
    group.add_argument(
        "--schema",
        dest="schemas",
        action="append",
        default=[],
        metavar="FILE",
        help="a JSON Schema of your own that jobs must also satisfy; may be repeated",
    )
    add_open_mpi_option(group)


def _add_fix_options(group: argparse._ArgumentGroup) -> None:
    for flag, about in (
        ("--fix", "make the fixes that cannot change intent"),
        ("--unsafe-fixes", "make the other fixes too"),
        ("--diff", "print the fixes instead of the findings, and write nothing"),
    ):
        group.add_argument(flag, action="store_true", help=about)


def _output(text: str) -> tuple[str, str]:
    format, _, file = text.partition("=")
    if format not in FORMATS or not file:
        expected = f"FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}"
        raise argparse.ArgumentTypeError(f"expected {expected}; found {text!r}")
    return format, file


def _versions(text: str) -> list[str]:
    versions = [name.removeprefix(f"{GROUP}/") for name in split_names(text)]
    if not versions or not set(versions) <= set(VERSIONS):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(VERSIONS)}; found {text!r}")
    return versions

"""The flags that several commands share, and the configuration and inputs that they make."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mpikit.model.errors import MpikitError
from mpikit.model.settings import Settings, V1Operator, parse_version
from mpikit.model.shape import Shape
from mpikit.operations.configuration import FILE_NAME, Configuration
from mpikit.operations.configuring import Flags, load_configuration, nearest_configuration
from mpikit.operations.inputs import STDIN, Input, find_inputs
from mpikit.reporting import FORMATS
from mpikit.text.limits import MAX_FILE_BYTES

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache
    from mpikit.resolver.overrides import Override


def add_job_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags of every command that reads jobs."""
    group = parser.add_argument_group("reading jobs")
    add_settings_options(group)
    group.add_argument(
        "--fail-on-skipped", action="store_true", help="exit 1 if a template or a job was skipped"
    )
    group.add_argument("--config", metavar="FILE", help=f"use this, not the nearest {FILE_NAME}")


def add_settings_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--units-per-node",
        type=positive_integer,
        metavar="N",
        help="GPUs or other units on a node, for old jobs that state only a total",
    )
    group.add_argument(
        "--v1-operator",
        choices=[operator.value for operator in V1Operator],
        metavar="NAME",
        help=f"which operator ran the v1 jobs: {' or '.join(V1Operator)}",
    )


def settings_from(arguments: argparse.Namespace) -> Settings:
    """Return what the flags of `add_settings_options` say."""
    operator = V1Operator(arguments.v1_operator) if arguments.v1_operator else None
    return Settings(arguments.units_per_node, v1_operator=operator)


def add_policy_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("policy")
    group.add_argument("--policy", metavar="FILE", help="the platform's defaults and bounds")
    group.add_argument("--namespace", metavar="NS", help="the namespace of jobs that name none")


def add_variable_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("variables")
    for flag, dest, metavar, about in (
        ("--env-file", "env_files", "FILE", "values for ${VAR}, as NAME=VALUE lines"),
        ("--var", "variables", "NAME=VALUE", "one value for ${VAR}"),
    ):
        about += "; may be repeated"
        group.add_argument(
            flag, dest=dest, action="append", default=[], metavar=metavar, help=about
        )


def refuse_variables(arguments: argparse.Namespace, writing_flag: str) -> None:
    if arguments.env_files or arguments.variables:
        advice = "drop --env-file and --var"
        raise MpikitError(f"{writing_flag} would put the variables' values in the files: {advice}")


def add_override_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_override,
        metavar="OVERRIDE",
        help="supersede a main container's value, as in Worker.limits.memory=64Gi",
    )


def _override(text: str) -> "Override":
    from mpikit.resolver.overrides import Override, OverrideError

    try:
        return Override.parse(text)
    except OverrideError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_render_options(group: argparse._ActionsContainer, effect: str) -> None:
    group.add_argument("--render", action=argparse.BooleanOptionalAction, help=effect)
    for flag, metavar, about in (
        ("--helm-values", "FILE", "values for charts; may be repeated"),
        ("--helm-set", "KEY=VALUE", "one value for charts; may be repeated"),
    ):
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=about)


def add_format_option(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--format",
        choices=FORMATS,
        default="text",
        metavar="FORMAT",
        help=f"what to print: {', '.join(FORMATS)} (default: text)",
    )


def add_target_option(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    """Add `--to SHAPE`; `Shape(arguments.to)` is the target."""
    parser.add_argument(
        "--to",
        required=required,
        choices=[shape.value for shape in Shape],
        metavar="SHAPE",
        help=f"one of {', '.join(Shape)}",
    )


def add_open_mpi_option(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--open-mpi-version",
        type=_version,
        metavar="VERSION",
        help="the release of Open MPI in the jobs' images, such as 4, 5 or 5.0.8",
    )


def _version(text: str) -> tuple[int, ...]:
    try:
        return parse_version(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def positive_integer(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, found {text!r}")
    return int(text)


def flags_from(arguments: argparse.Namespace) -> Flags:
    return Flags(**{name: each for name, each in vars(arguments).items() if name in Flags._fields})


def configuration_from(
    arguments: argparse.Namespace, cache: "Cache | None" = None
) -> Configuration:
    """A command without `--policy` still takes units per node from the configured one."""
    nearest = nearest_configuration(os.getcwd())
    file = arguments.config or (nearest and os.path.relpath(nearest))
    return load_configuration(file, flags_from(arguments), cache)


def inputs_from(paths: Sequence[str], configuration: Configuration) -> list[Input]:
    """Return stdin if `paths` has a `-`, then the files that the other paths hold."""
    files = find_inputs([path for path in paths if path != "-"], configuration)
    return (
        [Input(STDIN, piped_bytes(), blanks=configuration.blanks), *files]
        if "-" in paths
        else files
    )


def piped_bytes() -> bytes:
    """Return stdin, cut off one byte past the size limit."""
    if sys.stdin is None:
        raise MpikitError("stdin is closed; pipe manifests in, or name a file")
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)

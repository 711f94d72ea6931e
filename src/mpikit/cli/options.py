"""The flags that several commands share, and how they combine with the configuration."""

import argparse
from typing import TYPE_CHECKING, NamedTuple

from mpikit.cli.configuration import FILE_NAME, Configuration, load_configuration
from mpikit.enforcement import settings_under
from mpikit.model.fields import Object
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import Shape

if TYPE_CHECKING:
    from mpikit.policies import Policy


class Context(NamedTuple):
    """What a command works under. Flags beat the configuration, which beats the policy."""

    settings: Settings
    """What the flags and the configuration say. `settings_for` adds the policy's part."""
    policy: "Policy | None"
    configuration: Configuration
    fail_on_skipped: bool

    def settings_for(self, manifest: Object) -> Settings:
        return settings_under(self.policy, self.settings, manifest)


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


def add_target_option(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    """Add `--to SHAPE`; `Shape(arguments.to)` is the target."""
    parser.add_argument(
        "--to",
        required=required,
        choices=[shape.value for shape in Shape],
        metavar="SHAPE",
        help=f"one of {', '.join(Shape)}",
    )


def positive_integer(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, found {text!r}")
    return int(text)


def context_from(arguments: argparse.Namespace) -> Context:
    """Read the configuration and the policy. A policy that cannot be read is never ignored."""
    configuration = load_configuration(arguments.config)
    configured, flagged = configuration.settings, settings_from(arguments)
    settings = configured._replace(
        units_per_node=flagged.units_per_node or configured.units_per_node,
        v1_operator=flagged.v1_operator or configured.v1_operator,
        namespace=getattr(arguments, "namespace", None) or configured.namespace,
    )
    # Commands without --policy still take units per node from the configured one.
    flag = getattr(arguments, "policy", None)
    policy_file = configuration.policy if flag is None else flag
    policy = None
    if policy_file is not None:
        from mpikit.policies import load_policy

        policy = load_policy(policy_file)
    fail_on_skipped = arguments.fail_on_skipped or configuration.fail_on_skipped
    return Context(settings, policy, configuration, fail_on_skipped)

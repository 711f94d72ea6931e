"""The table of commands, and the argument parser built from it.

A command is the module of its name in this package. It has a docstring, which `--help`
prints, an `EXAMPLE`, `add_arguments(parser)` and `run(arguments)`.
"""

import argparse
from collections.abc import Collection, Sequence
from functools import partial
from importlib import import_module

from mpikit import __version__

COMMANDS = {
    "lint": "find what would make a job fail, before it is submitted",
    "convert": "print manifests in another version",
    "migrate": "rewrite manifests to another version, in place",
    "resolve": "show the workers, slots and resources that each job gets",
    "fit": "say whether each job fits a cluster, and why not",
    "render": "print the objects that the controller would create",
    "rules": "list the rules, or explain one",
    "schema": "print or export the JSON Schemas",
    "policy": "import a policy from a cluster's or Flyte's limits",
    "server": "run as a language server, for findings in the editor",
    "krm": "run as a kustomize function",
    "post-render": "run as a Helm post-renderer",
    "controller": "run jobs in a cluster",
    "webhook": "serve the admission and conversion webhooks",
    "install": "print the manifests that a cluster needs",
    "completion": "print a shell completion script",
}

_FORMATTER = partial(argparse.RawDescriptionHelpFormatter, max_help_position=30, width=98)
_EXAMPLE = """\
mpikit lint .
mpikit migrate --to v2beta1 --diff .
mpikit resolve --policy policy.yaml --explain job.yaml"""


def parser_for(words: Sequence[str]) -> argparse.ArgumentParser:
    """Return as much of the parser as these words need: one command, or the list of them all."""
    named = [word for word in words[:1] if word in COMMANDS]
    return build_parser(named, listed=named or COMMANDS)


def build_parser(
    detailed: Collection[str] = COMMANDS, listed: Collection[str] = COMMANDS
) -> argparse.ArgumentParser:
    """Return the parser. Only the `detailed` commands are imported and given their arguments."""
    parser = argparse.ArgumentParser(
        prog="mpikit",
        description="Lint, migrate, resolve and run Kubeflow MPIJob manifests.",
        epilog=_examples(_EXAMPLE)
        + "\n\nexit status: 0 fine, 1 errors in the input or pending changes, 2 could not run",
        formatter_class=_FORMATTER,
    )
    parser.add_argument("--version", action="version", version=f"mpikit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in listed:
        # An abbreviated flag would stop working once a second flag began the same way.
        command = commands.add_parser(
            name,
            help=COMMANDS[name],
            formatter_class=_FORMATTER,
            allow_abbrev=False,
        )
        if name in detailed:
            module = import_module(f"mpikit.cli.{name.replace('-', '_')}")
            command.description = module.__doc__
            command.epilog = _examples(module.EXAMPLE)
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser


def _examples(text: str) -> str:
    return "examples:\n" + "\n".join(f"  {line.strip()}" for line in text.strip().splitlines())

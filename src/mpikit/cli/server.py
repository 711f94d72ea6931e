"""Run as a language server on stdin and stdout: findings, fixes, hover and completion as you type.

Each file is checked under the nearest .mpikit.yaml above it, and these flags beat that.
"""

import argparse

from mpikit.cli.options import add_policy_options, add_settings_options, flags_from
from mpikit.cli.output import Status
from mpikit.editor.workspace import Workspace
from mpikit.model.errors import missing_extra

EXAMPLE = "mpikit server --hints"

_LEFT_WITHOUT_SHUTDOWN = 1  # The protocol asks for it.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hints", action="store_true", help="show advice too")
    parser.add_argument("--config", metavar="FILE", help="use this for every file")
    # VS Code's client adds it to every server's command line.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    add_policy_options(parser)
    add_settings_options(parser.add_argument_group("jobs of old versions"))
    parser.set_defaults(schemas=())  # It lints, so the configured ones count.


def run(arguments: argparse.Namespace) -> int:
    try:
        from mpikit.editor.server import serve
    except ModuleNotFoundError as error:
        raise missing_extra("lsp") from error
    was_shut_down = serve(Workspace(flags_from(arguments), arguments.config))
    return Status.FINE if was_shut_down else _LEFT_WITHOUT_SHUTDOWN

"""Make a policy from the limits that a platform has already, or check one."""

import argparse

from mpikit.cli.options import piped_bytes
from mpikit.cli.output import Status, emit, tell
from mpikit.model.errors import MpikitError
from mpikit.operations.inputs import STDIN
from mpikit.policies import load_policy, parse_policy
from mpikit.text import TextFile, UnreadableError, decode_text, read_text

EXAMPLE = """
kubectl get limitrange,resourcequota -A -o yaml | mpikit policy import - > policy.yaml
mpikit policy import flyte-values.yaml
mpikit policy check policy.yaml
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    summary = "print a policy for LimitRanges, ResourceQuotas or Flyte's task_resources"
    importing = actions.add_parser("import", help=summary, description=summary)
    importing.add_argument("files", nargs="+", metavar="FILE", help="YAML or JSON; - is stdin")
    importing.set_defaults(action=_import)

    summary = "report the mistakes in policies"
    checking = actions.add_parser("check", help=summary, description=summary)
    checking.add_argument("files", nargs="+", metavar="FILE")
    checking.set_defaults(action=_check)


def run(arguments: argparse.Namespace) -> int:
    status: Status = arguments.action(arguments)
    return status


def _import(arguments: argparse.Namespace) -> Status:
    from mpikit.policies.importers import import_policy
    from mpikit.text.dumping import dump_yaml

    policy, notes = import_policy(map(_text_of, arguments.files))
    text = dump_yaml(policy)
    for location, message in notes:
        tell(f"{location}: warning: {message}")
    try:
        parse_policy("<policy>", text.encode())
    except MpikitError as error:
        raise MpikitError(f"these limits contradict each other as a policy:\n{error}") from None
    emit(text)
    return Status.FINE


def _text_of(file: str) -> TextFile:
    return decode_text(STDIN, piped_bytes()) if file == "-" else read_text(file)


def _check(arguments: argparse.Namespace) -> Status:
    status = Status.FINE
    for file in arguments.files:
        try:
            load_policy(file)
        except MpikitError as error:
            tell(str(error))
            is_unread = isinstance(error, UnreadableError)
            status = max(status, Status.COULD_NOT_RUN if is_unread else Status.FINDINGS)
        else:
            tell(f"{file}: the policy is sound")
    return status

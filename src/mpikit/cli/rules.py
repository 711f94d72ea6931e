"""List the lint rules, or explain one."""

import argparse
import textwrap

from mpikit.cli.output import Status, emit
from mpikit.linting.selection import require_known
from mpikit.model.manual import Manual
from mpikit.operations.catalog import MANUALS

EXAMPLE = """\
mpikit rules
mpikit rules ranks-exceed-slots"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="the rule to explain")


def run(arguments: argparse.Namespace) -> int:
    if arguments.rule is None:
        emit(_listing(list(MANUALS.values())))
    else:
        require_known([arguments.rule], MANUALS, "rules")
        emit(_manual(MANUALS[arguments.rule]))
    return Status.FINE


def _listing(rules: list[Manual]) -> str:
    width = max(len(rule.name) for rule in rules)
    return "".join(f"{rule.name:{width}}  {rule.severity:7}  {rule.summary}\n" for rule in rules)


def _manual(rule: Manual) -> str:
    paragraphs = [f"{rule.name} ({rule.severity})", rule.summary, *rule.explanation.split("\n\n")]
    wrapped = (textwrap.fill(text, 80, break_on_hyphens=False) for text in paragraphs if text)
    return "\n\n".join(wrapped) + "\n"

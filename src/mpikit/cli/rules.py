"""List the lint rules, or explain one."""

import argparse
import textwrap

import mpikit.linting.rules  # noqa: F401 (fills the registry)
from mpikit.cli.output import Status, emit
from mpikit.linting.rule import REGISTRY
from mpikit.linting.selection import require_known
from mpikit.model.report import RuleInfo

EXAMPLE = """\
mpikit rules
mpikit rules ranks-exceed-slots"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="the rule to explain")


def run(arguments: argparse.Namespace) -> int:
    if arguments.rule is None:
        emit(_listing([rule.info for _, rule in sorted(REGISTRY.items())]))
    else:
        require_known([arguments.rule], REGISTRY, "rules")
        emit(_manual(REGISTRY[arguments.rule].info))
    return Status.FINE


def _listing(rules: list[RuleInfo]) -> str:
    width = max(len(rule.name) for rule in rules)
    return "".join(f"{rule.name:{width}}  {rule.severity:7}  {rule.summary}\n" for rule in rules)


def _manual(rule: RuleInfo) -> str:
    paragraphs = [f"{rule.name} ({rule.severity})", rule.summary, *rule.explanation.split("\n\n")]
    wrapped = (textwrap.fill(text, 80, break_on_hyphens=False) for text in paragraphs if text)
    return "\n\n".join(wrapped) + "\n"

"""Silencing a rule from inside a manifest: by a comment, or by an annotation on the job."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mpikit.model.fields import Object, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.spelling import closest

INVALID_IGNORE = declare(
    "invalid-ignore",
    Severity.ERROR,
    """An ignore comment or annotation names no rule, or one that does not exist.

    It would silence nothing, while its reader believes that it does. Write
    `# mpikit: ignore[rule-name]`, with a name from `mpikit rules`.
    """,
)


ANNOTATION = "mpikit/ignore"
MARKER = "mpikit:"
"""A file without this text has no directive, so its comments need not be found."""

_MOST_MISTAKES = 20
_ANNOTATION_AT = ("metadata", "annotations", ANNOTATION)
_DIRECTIVE = r"#\s*mpikit:\s*ignore\b(?:\s*\[([^\]]*)\])?"


class Directive(NamedTuple):
    rules: frozenset[str]
    mistakes: tuple[Finding, ...]

    def silences(self, finding: Finding) -> bool:
        return finding.rule in self.rules and not finding.binding


def read_comment(comment: str, known: Collection[str]) -> Directive | None:
    """Return what a `# mpikit: ignore[rule]` comment asks for; None for any other comment."""
    match = re.search(_DIRECTIVE, comment)
    return _directive(match[1] or "", known) if match else None


def apply_annotation(
    manifest: Object, findings: list[Finding], known: Collection[str]
) -> list[Finding]:
    """Return `findings` less those that the job's annotation silences, plus its own mistakes."""
    listed = value_at(manifest, _ANNOTATION_AT)
    if not isinstance(listed, str):
        return findings
    directive = _directive(listed, known)
    kept = [finding for finding in findings if not directive.silences(finding)]
    return kept + [mistake._replace(path=_ANNOTATION_AT) for mistake in directive.mistakes]


def split_names(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


def no_such_rule(name: str, known: Iterable[str]) -> tuple[str, str]:
    """Return the message and the hint for a misspelt rule name."""
    meant = closest(name, known)
    hint = f"did you mean {meant}?" if meant else "`mpikit rules` lists them"
    return f"there is no rule named {name}", hint


def _directive(listed: str, known: Collection[str]) -> Directive:
    names = split_names(listed)
    return Directive(frozenset(names), tuple(_mistakes(names, known)))


def _mistakes(names: list[str], known: Collection[str]) -> Iterator[Finding]:
    if not names:
        hint = "name the rules to silence, as in `# mpikit: ignore[unserved-version]`"
        yield Finding(INVALID_IGNORE, Severity.ERROR, "this names no rule", hint)
    unknown = [name for name in dict.fromkeys(names) if name not in known]
    for number, name in enumerate(unknown[:_MOST_MISTAKES], 1):
        message, hint = no_such_rule(name, known)
        if number == _MOST_MISTAKES < len(unknown):
            message += f", nor by {len(unknown) - number:,} more of these names"
        yield Finding(INVALID_IGNORE, Severity.ERROR, message, hint, excerpt=name)

"""Unquoted booleans and numbers where a string belongs.

The data does not say whether its author wrote `493` or `0755`, `true` or `yes`. So the fix is
unsafe until the finding has been located, and the text can be read from its line.
"""

from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.schemas.wording import described, field_name, shown

UNQUOTED_VALUE = declare(
    "unquoted-value",
    Severity.ERROR,
    """YAML reads a value as a boolean or a number where a string belongs.

    Environment values, arguments, labels and annotations are always strings. Without quotes,
    `yes`, `on` and `n` are booleans, `0755` is 493 and `1.10` is 1.1. `--fix` puts quotes
    around the text as it was written.
    """,
)


def unquoted_value(value: bool | float, path: FieldPath) -> Finding:
    message = f"{field_name(path)} must be a string, but YAML reads it as {described(value)}"
    fix = Fix((Set(path, shown(value)),), safe=False)
    return Finding(UNQUOTED_VALUE, Severity.ERROR, message, "put it in quotes", path, fix=fix)


def with_written_text(finding: Finding) -> Finding:
    """Make the fix of a located `unquoted-value` safe, by quoting exactly what was written."""
    if finding.rule != UNQUOTED_VALUE or not (finding.location and finding.fix):
        return finding
    span, line = finding.location.span, finding.location.source_line
    text = line[span.column - 1 : span.end_column - 1] if span.line == span.end_line else ""
    is_key = line[span.end_column - 1 :].lstrip().startswith(":")
    if is_key or not _is_boolean_or_number(text):  # An alias or a tag, say.
        return finding
    edits = tuple(Set(edit.path, text) for edit in finding.fix.edits if isinstance(edit, Set))
    return finding._replace(hint=f'write "{text}"', fix=Fix(edits, safe=True))


def _is_boolean_or_number(text: str) -> bool:
    if text.lower() in ("true", "false", "yes", "no", "on", "off", "y", "n"):
        return True
    return text.lstrip("+-.")[:1].isdigit() and not text.strip("0123456789abcdefABCDEFxXoO_+-.")

"""Recognising files that only become YAML once a template engine has run."""

import re
from collections.abc import Sequence

from mpikit.model.fields import Json
from mpikit.model.finding import Finding, Skipped
from mpikit.model.shape import VERSIONS
from mpikit.sources.source import Source
from mpikit.text.faults import INVALID_YAML

_HELM = r"\{\{[^{}\n]{0,200}?(?:\.(?:Values|Release|Chart|Capabilities)\b|\b(?:include|tpl) )"
_ACTION = r"\{\{(?! ?(?:inputs|workflow|steps|tasks)\.)|\{%|\{#|<%|%\{"
"""How template engines begin; Argo's parameters stand in strings, and break no YAML."""
_ACTION_AS_SYNTAX = rf"^[ \t]*(?:- +)*(?:[\w./\"-]+: +)?(?:{_ACTION})"
_VARIABLE_AS_LINE = r"\s*(?:\$[{(]?[A-Za-z_]|\{\w+\}\s*$)"
_FORMAT_FIELD = r"[:-] \{[A-Za-z_]\w*\}[\w.-]*\s*$"
_MAY_ACT = r"\{(?:[{%]|(?<=[:-] \{)[A-Za-z_])"
"""Valid YAML without this has no action and no format field, as with `${VAR}` or `{}`."""
_COMMENT = r"""(?m)(?<!\S)#[^\n"']*$|^[ \t]*#.*"""
"""A comment may quote a template without making the file one."""
_FREE_TEXT = frozenset(("annotations", "args", "command", "env"))
"""Fields in which `{{` is usually meant for another program, such as a secret injector."""

PIPE_IT_IN = "pipe the result to `mpikit lint -`"


def as_template(
    file: str, text: str, errors: Sequence[Finding], jobs: Sequence[Source]
) -> Skipped | None:
    """Say why the file is skipped, if it is a template. The rest is what parsing it gave."""
    if not errors and not ("{" in text and re.search(_MAY_ACT, text)):
        return None
    text = re.sub(_COMMENT, "", text) if "{" in text else text
    line = _first_action(text, errors, [job for job in jobs if not job.context.host])
    if line is None:
        return None
    if re.search(_HELM, text):
        reason = f"a Helm template; lint its chart with `--render`, or render it and {PIPE_IT_IN}"
    else:
        reason = f"a template, not yet YAML; render it and {PIPE_IT_IN}"
    return Skipped(file, reason, line)


def has_actions(text: str) -> bool:
    return re.search(_ACTION, text) is not None


def holds_template_logic(text: str) -> bool:
    """Tell whether `text` has conditions or loops, as opposed to mere placeholders."""
    return re.search(r"\{%|\{\{-?\s*(?:if|range|with|end)\b", text) is not None


def versions_named(text: str) -> list[str]:
    """Return the MPIJob versions, such as `v1alpha1`, that a template or other text names.

    A version that stands in a document of another kind, such as a TFJob, does not count.
    """
    named = set()
    for part in re.split(r"(?m)^---", text):
        if re.search(r"(?i)mpijob|mpiReplicaSpecs", part):
            named.update(re.findall(r"kubeflow\.org\\?/(\w+)", part))
    return [version for version in VERSIONS if version in named]


def _first_action(text: str, errors: Sequence[Finding], jobs: Sequence[Source]) -> int | None:
    for error in errors:
        if error.rule == INVALID_YAML and error.location:
            if line := _line_of(f"{_HELM}|{_ACTION_AS_SYNTAX}|{_FORMAT_FIELD}", text):
                return line
            written = error.location.source_line
            if has_actions(written) or re.match(_VARIABLE_AS_LINE, written):
                return error.location.span.line
    if not jobs:
        return None
    # Only the jobs count: another object may carry a template as data, as a ConfigMap does.
    if ("{{" in text or "{%" in text) and any(
        _holds_action(job.manifest) or re.search(_HELM, str(job.manifest)) for job in jobs
    ):
        return _line_of(_ACTION, text)
    line = _line_of(_FORMAT_FIELD, text)
    return line if line and any(_holds_format_field(job.manifest) for job in jobs) else None


def _line_of(pattern: str, text: str) -> int | None:
    found = re.search(pattern, text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else None


def _holds_action(value: Json) -> bool:
    if isinstance(value, dict):
        return any(_holds_action(item) for key, item in value.items() if key not in _FREE_TEXT)
    if isinstance(value, list):
        return any(map(_holds_action, value))
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def _holds_format_field(value: Json) -> bool:
    """Python's `{name}` is valid YAML: a mapping whose one key has no value."""
    if isinstance(value, dict):
        return list(value.values()) == [None] or any(map(_holds_format_field, value.values()))
    return isinstance(value, list) and any(map(_holds_format_field, value))

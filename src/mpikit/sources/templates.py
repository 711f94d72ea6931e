"""Recognising files that only become YAML once a template engine has run."""

import re
from collections.abc import Callable

from mpikit.model.fields import Object, leaves
from mpikit.model.finding import Skipped
from mpikit.model.formulas import HELM_ACTION, Language
from mpikit.model.placeholder import HOLE
from mpikit.model.shape import VERSIONS
from mpikit.sources.headers import names_job
from mpikit.sources.source import SourceFile
from mpikit.text.faults import INVALID_YAML
from mpikit.text.file import TextFile
from mpikit.text.stream import Stream

_ACTION = r"\{\{(?! ?(?:inputs|workflow|steps|tasks)\.)|\{%|\{#|<%|%\{"
"""How template engines begin; Argo's parameters stand in strings, and break no YAML."""
_ACTION_AS_SYNTAX = rf"^[ \t]*(?:- +)*(?:[\w./\"-]+: +)?(?:{_ACTION})"
_VARIABLE_AS_LINE = r"\s*(?:⟦|\$[{(]?[A-Za-z_]|\{\w+\}\s*$)"
_FORMAT_FIELD = r"[:-] \{[A-Za-z_]\w*\}[\w.-]*\s*$"
_ONLY_A_VARIABLE = rf"^[ \t]*(?:\$\{{\w+\}}|{HOLE})[ \t]*\r?$"
_YTT_VALUE = r"^[ -]*+[\w./-]++: ++#@ "
_FIELD_IN_TEXT = r"(?<![$%{])\{\w[\w.]*\}"
_MAY_ACT = r"\{(?:[{%]|(?<!\$\{)\w[\w.]*\})"
"""Valid YAML without this has no action and no format field, as with `${VAR}` or `{}`."""
_COMMENT = r"""(?m)(?<!\S)#[^\n"']*$|^[ \t]*#.*"""
"""A comment may quote a template without making the file one."""
_INDENTING = r"\{\{[^{}\n]{0,200}?\bn?indent\b"
"""An action that knows its depth in the file, and so must change when its line moves."""
_INDENTING_IN_GO = rf"{_INDENTING} \d"
"""Within another object only this counts: Ansible reads the YAML before it fills in a string."""
_FREE_TEXT = frozenset(("annotations", "args", "command", "env"))
"""Fields in which `{{` is usually meant for another program, such as a secret injector."""
_NO_BRACES = frozenset(
    ("name", "generateName", "namespace", "image", "claimName", "limits", "requests")
)
"""Fields in which no brace is valid."""

PIPE_IT_IN = "pipe the result to `mpikit lint -`"


def read_template(
    content: TextFile, plain: SourceFile, collect: Callable[[Stream], SourceFile]
) -> SourceFile | None:
    """Read a template, given what the file holds as `plain` YAML. Return None if it is none.

    `collect` finds the jobs of each variant.
    """
    line = _first_action(content, plain)
    if line is None:
        return None
    from mpikit.sources.variants import read_variants
    from mpikit.text.templates.languages import language_of

    language = language_of(content.name, content.text)
    way_out = f"render it and {PIPE_IT_IN}"
    if language is Language.HELM:
        way_out = f"lint its chart with `--render`, or {way_out}"
    if language and names_job(content.text):
        return read_variants(content, language, collect, way_out)
    what = "in which no MPIJob is written" if language else "in a language that is not read"
    skipped = Skipped(content.name, f"a template {what}; {way_out}", line)
    return SourceFile(content, skipped=[skipped])


def has_actions(text: str) -> bool:
    return re.search(_ACTION, text) is not None


def holds_template_logic(text: str) -> bool:
    """Tell whether `text` has conditions, loops or `indent`, as opposed to mere placeholders."""
    return re.search(rf"\{{%|\{{\{{-?\s*(?:if|range|with|end)\b|{_INDENTING}", text) is not None


def versions_named(text: str) -> list[str]:
    """Return the MPIJob versions, such as `v1alpha1`, that a template or other text names.

    A version that stands in a document of another kind, such as a TFJob, does not count.
    """
    named = set()
    for part in re.split(r"(?m)^---", text):
        if re.search(r"(?i)mpijob|mpiReplicaSpecs", part):
            named.update(re.findall(r"kubeflow\.org\\?/(\w+)", part))
    return [version for version in VERSIONS if version in named]


def _first_action(content: TextFile, plain: SourceFile) -> int | None:
    if "#@" in content.text and (line := _line_of(_YTT_VALUE, content.text)):
        return line
    errors = [each for each in plain.findings if each.rule == INVALID_YAML]
    if not errors and not ("{" in content.text and re.search(_MAY_ACT, content.text)):
        return None
    text = re.sub(_COMMENT, "", content.text) if "{" in content.text else content.text
    if errors and (line := _line_of(f"{HELM_ACTION}|{_ACTION_AS_SYNTAX}|{_FORMAT_FIELD}", text)):
        return line
    for place in filter(None, (error.location for error in errors)):
        if has_actions(place.source_line) or re.match(_VARIABLE_AS_LINE, place.source_line):
            return place.span.line
    if errors and (line := _line_of(_ONLY_A_VARIABLE, text)):
        return line
    # Only the jobs count: another object may carry a template as data, as a ConfigMap does.
    jobs = [job.manifest for job in plain.sources if not job.context.host]
    nested = (str(job.manifest) for job in plain.sources if not job.inner)
    if any(map(_holds_action, jobs)) or any(re.search(_INDENTING_IN_GO, job) for job in nested):
        return _line_of(_ACTION, text)
    if any(_holds_format_field(job, text) for job in jobs):
        return _line_of(_FIELD_IN_TEXT, text)
    return None


def _line_of(pattern: str, text: str) -> int | None:
    found = re.search(pattern, text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else None


def _holds_action(job: Object) -> bool:
    strings = ((path, value) for path, value in leaves(job) if isinstance(value, str))
    return any(
        re.search(f"{HELM_ACTION}|{_INDENTING}", value)
        or (re.search(r"\{[{%]", value) and _FREE_TEXT.isdisjoint(path))
        for path, value in strings
    )


def _holds_format_field(job: Object, text: str) -> bool:
    """Python's `{name}` is valid YAML: a mapping whose one key has no value, or part of a name."""
    fields = set(re.findall(r"\{([^{}\s]++)\}", text))
    return any(
        path[-1] in fields
        if value is None
        else not _NO_BRACES.isdisjoint(path[-2:]) and re.search(_FIELD_IN_TEXT, str(value))
        for path, value in leaves(job)
    )

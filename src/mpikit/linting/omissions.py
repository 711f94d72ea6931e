"""Errors that a job's surroundings put in doubt: an overlay may add to it, or it is an example."""

from collections.abc import Sequence

from mpikit.model.context import Context, Part
from mpikit.model.fields import Object, exists
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import display_name

_SUPPLIED = frozenset(
    {"image", "replicas", "containers", "template", "spec", "Launcher", "Worker", "mpiReplicaSpecs"}
)
_MARK_AS_PARTIAL = "list the file under `partial:` in .mpikit.yaml"


def weigh(findings: list[Finding], manifest: Object, context: Context) -> list[Finding]:
    """Judge what a job leaves out by how likely it is that something else supplies it."""
    if context.example:
        return [_in_an_example(finding, manifest) for finding in findings]
    if context.part is Part.WHOLE or context.is_patch:
        return findings
    omissions: list[Finding] = []
    others: list[Finding] = []
    for finding in findings:
        (omissions if _is_omission(finding, manifest) else others).append(finding)
    return others + _explained(omissions, manifest, context.part) if omissions else findings


def _in_an_example(finding: Finding, manifest: Object) -> Finding:
    """An example shows what its author is talking about, and often no more."""
    if finding.severity is not Severity.ERROR:
        return finding
    severity = Severity.HINT if _is_omission(finding, manifest) else Severity.WARNING
    return finding._replace(severity=severity)


def _is_omission(finding: Finding, manifest: Object) -> bool:
    return finding.severity is Severity.ERROR and (
        _lacks_field(manifest, finding) or _lacks_volumes(manifest, finding)
    )


def _lacks_field(manifest: Object, finding: Finding) -> bool:
    path = finding.path
    return bool(path) and path[-1] in _SUPPLIED and not exists(manifest, path)


def _lacks_volumes(manifest: Object, finding: Finding) -> bool:
    lists = [path[:-2] for path in finding.because if path[-3:] == ("volumes", 0, "name")]
    return bool(lists) and finding.fix is None and not exists(manifest, lists[0])


def _explained(omissions: Sequence[Finding], manifest: Object, part: Part) -> list[Finding]:
    first, *others = omissions
    if part is Part.NAMED_LIKE_A_PATCH:
        more = f" (the first of {len(omissions)} omissions)" if others else ""
        hint = f"if this is a patch, {_MARK_AS_PARTIAL}; otherwise {first.hint}"
        return [first._replace(message=first.message + more, hint=hint)]
    if part is Part.BUILT_FROM_A_CHART:
        advice = "if it is given at install time, give it with --helm-values or --helm-set too"
        return _lowered(omissions, Severity.WARNING, advice)
    has_variables = "$(" in display_name(manifest)  # kustomize's `vars`: plainly unfinished.
    if part is Part.BASE or has_variables:
        severity = Severity.HINT if has_variables else Severity.WARNING
        advice = f"if an overlay supplies it, lint with --render, or {_MARK_AS_PARTIAL}"
        return _lowered(omissions, severity, advice)
    if others:
        first = first._replace(hint=f"{first.hint}; if this is a patch, {_MARK_AS_PARTIAL}")
    return [first, *others]


def _lowered(findings: Sequence[Finding], severity: Severity, advice: str) -> list[Finding]:
    return [each._replace(severity=severity, hint=f"{each.hint}; {advice}") for each in findings]

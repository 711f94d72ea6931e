"""Errors about what a job leaves out, which another file of a kustomization may supply."""

from collections.abc import Sequence

from mpikit.model.context import Part
from mpikit.model.fields import Object, exists
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import display_name

_SUPPLIED = frozenset(
    {"image", "replicas", "containers", "template", "spec", "Launcher", "Worker", "mpiReplicaSpecs"}
)
_MARK_AS_PARTIAL = "list the file under `partial:` in .mpikit.yaml"


def weigh_omissions(findings: list[Finding], manifest: Object, part: Part) -> list[Finding]:
    """Judge what a job leaves out by how likely it is that another file supplies it."""
    if part in (Part.WHOLE, Part.PATCH):
        return findings
    omissions: list[Finding] = []
    others: list[Finding] = []
    for finding in findings:
        is_omission = finding.severity is Severity.ERROR and (
            _lacks_field(manifest, finding) or _lacks_volumes(manifest, finding)
        )
        (omissions if is_omission else others).append(finding)
    return others + _explained(omissions, manifest, part) if omissions else findings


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
    has_variables = "$(" in display_name(manifest)  # kustomize's `vars`: plainly unfinished.
    if part is Part.BASE or has_variables:
        severity = Severity.HINT if has_variables else Severity.WARNING
        advice = f"if an overlay supplies it, lint with --render, or {_MARK_AS_PARTIAL}"
        return [
            each._replace(severity=severity, hint=f"{each.hint}; {advice}") for each in omissions
        ]
    if others:
        first = first._replace(hint=f"{first.hint}; if this is a patch, {_MARK_AS_PARTIAL}")
    return [first, *others]

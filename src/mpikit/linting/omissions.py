"""Errors about what a job leaves out, which another file of a kustomization may supply."""

import re
from collections.abc import Sequence

from mpikit.model.fields import Object, exists
from mpikit.model.finding import Finding, Severity

_SUPPLIED = frozenset(
    {"image", "replicas", "containers", "template", "spec", "Launcher", "Worker", "mpiReplicaSpecs"}
)
_MARK_AS_PARTIAL = "list the file under `partial:` in .mpikit.yaml"


def find_omissions(manifest: Object, findings: Sequence[Finding]) -> list[Finding]:
    return [
        finding
        for finding in findings
        if finding.severity is Severity.ERROR
        and (_lacks_field(manifest, finding) or _lacks_volumes(manifest, finding))
    ]


def _lacks_field(manifest: Object, finding: Finding) -> bool:
    path = finding.path
    return bool(path) and path[-1] in _SUPPLIED and not exists(manifest, path)


def _lacks_volumes(manifest: Object, finding: Finding) -> bool:
    lists = [path[:-2] for path in finding.because if path[-3:] == ("volumes", 0, "name")]
    return bool(lists) and finding.fix is None and not exists(manifest, lists[0])


def explain_omissions(
    omissions: Sequence[Finding], file_name: str, *, is_resource: bool
) -> list[Finding]:
    """Return what to report in place of a job's omissions, of which there is at least one.

    `is_resource` tells whether a kustomization lists the file among its resources.
    """
    first, *others = omissions
    if re.search(r"(?<![a-z])patch(es)?(?![a-z])", file_name.lower()):
        more = f" (the first of {len(omissions)} omissions)" if others else ""
        hint = f"if this is a patch, {_MARK_AS_PARTIAL}; otherwise {first.hint}"
        return [first._replace(message=first.message + more, hint=hint)]
    has_variables = "$(" in first.job  # kustomize's `vars`, so the job is plainly unfinished.
    if is_resource or has_variables:
        severity = Severity.HINT if has_variables else Severity.WARNING
        advice = f"if an overlay supplies it, lint with --render, or {_MARK_AS_PARTIAL}"
        return [
            each._replace(severity=severity, hint=f"{each.hint}; {advice}") for each in omissions
        ]
    if others:
        first = first._replace(hint=f"{first.hint}; if this is a patch, {_MARK_AS_PARTIAL}")
    return [first, *others]

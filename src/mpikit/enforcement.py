"""A job under a policy: the one answer that lint, resolve, the webhook and the controller share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mpikit.conversion import load_job
from mpikit.model.admission import refusals
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, leaves, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.footprint import unknown_amounts
from mpikit.model.job import Job, RoleName
from mpikit.model.placeholder import has_placeholder
from mpikit.model.settings import Settings
from mpikit.model.sizing import unknown_value
from mpikit.model.terms import Terms
from mpikit.resolver.resolution import OVERRIDES, Decision, Resolution
from mpikit.resolver.sizing import size
from mpikit.schemas import without_placeholder_blocks

if TYPE_CHECKING:
    from mpikit.policies import Policy
    from mpikit.resolver.overrides import Override

__all__ = ["Decision", "Resolution", "enforce", "resolve_manifest", "settings_under"]


def settings_under(policy: "Policy | None", given: Settings, manifest: Object) -> Settings:
    """Fill in what the user has not `given` from the policy's scopes that match this job."""
    return policy.settings(given, manifest) if policy else given


def enforce(
    job: Job,
    policy: "Policy | None",
    settings: Settings,
    overrides: "Sequence[Override]" = (),
    placeholders: bool = False,
) -> Resolution:
    """Size a job, resolve its resources and check the policy's rules. A bad job gets findings.

    `placeholders` says that text such as `${TEAM}` is yet to be filled in. In a cluster it is not.
    """
    if (
        policy is None
        and not overrides
        and OVERRIDES not in (job.metadata.get("annotations") or ())
    ):
        return size(job)
    from mpikit.resolver.resolve import resolve  # A plain lint does without these modules.

    if policy is None:
        return resolve(job, dict.fromkeys(RoleName, Terms()), overrides, placeholders)
    selection = policy.select(job.metadata, settings.namespace, placeholders)
    resolution = resolve(job, selection.terms, overrides, placeholders)
    verdicts = policy.check_rules(resolution.job, selection.namespace, placeholders)
    return resolution._replace(findings=(*selection.findings, *resolution.findings, *verdicts))


def resolve_manifest(
    manifest: Object,
    settings: Settings,
    policy: "Policy | None" = None,
    overrides: "Sequence[Override]" = (),
) -> Resolution:
    """Resolve a manifest, or raise `InvalidJobError` if it is invalid, unfinished or rejected."""
    settings = settings_under(policy, settings, manifest)
    job = load_job(manifest, settings)
    if missing_parts := list(_missing_parts(manifest, job)):
        raise InvalidJobError(*missing_parts)
    resolution = enforce(job, policy, settings, overrides, placeholders=True)
    findings = [*resolution.findings]
    said = {finding.path for finding in findings}
    findings += (each for each in _left_open(resolution.job) if each.path not in said)
    resolution = resolution._replace(findings=tuple(findings))
    if resolution.rejected:
        raise InvalidJobError(*findings)
    return resolution


def _missing_parts(manifest: Object, job: Job) -> Iterator[Finding]:
    """A placeholder for a whole mapping or list may hide any container or resource."""
    if unfilled := [(at, text) for at, text in leaves(manifest) if has_placeholder(text)]:
        rest = without_placeholder_blocks(manifest, job.shape)
        yield from (_unfilled(at, text) for at, text in unfilled if value_at(rest, at) != text)


def _unfilled(at: FieldPath, text: str) -> Finding:
    return unknown_value(text, at, "what the job gets").findings[0]


def _left_open(job: Job) -> Iterator[Finding]:
    for role in job.roles:
        yield from (_unfilled(at, text) for at, text in unknown_amounts(role))
        # Without a policy nothing is rejected, but a size is of little use if no pod can start.
        for refusal in refusals(role):
            message = f"Kubernetes will refuse the {role.name} pod: {refusal.message}"
            yield refusal._replace(severity=Severity.WARNING, message=message)

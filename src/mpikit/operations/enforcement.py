"""A job under a policy, and what keeps its resolution from being final."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mpikit.model.admission import refusals
from mpikit.model.fields import FieldPath, Object, leaves, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.footprint import unknown_amounts
from mpikit.model.job import Job, RoleName
from mpikit.model.placeholder import has_placeholder
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.model.sizing import unknown_value
from mpikit.model.terms import Terms
from mpikit.resolver.resolution import OVERRIDES, Resolution
from mpikit.resolver.sizing import size
from mpikit.schemas import without_placeholder_blocks

if TYPE_CHECKING:
    from mpikit.policies import Policy
    from mpikit.resolver.overrides import Override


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
    ruling = policy.select(job.metadata, settings.namespace, placeholders)
    resolution = resolve(job, ruling.terms, overrides, placeholders)
    verdicts = policy.check_rules(resolution.job, ruling.namespace, placeholders)
    return resolution._replace(findings=(*ruling.findings, *resolution.findings, *verdicts))


def missing_parts(manifest: Object, shape: Shape) -> Iterator[Finding]:
    """A placeholder for a whole mapping or list may hide any container or resource."""
    if unfilled := [(at, text) for at, text in leaves(manifest) if has_placeholder(text)]:
        rest = without_placeholder_blocks(manifest, shape)
        yield from (_unfilled(at, text) for at, text in unfilled if value_at(rest, at) != text)


def _unfilled(at: FieldPath, text: str) -> Finding:
    return unknown_value(text, at, "what the job gets").findings[0]


def left_open(job: Job) -> Iterator[Finding]:
    for role in job.roles:
        yield from (_unfilled(at, text) for at, text in unknown_amounts(role))
        # Without a policy nothing is rejected, but a size is of little use if no pod can start.
        for refusal in refusals(role):
            message = f"Kubernetes will refuse the {role.name} pod: {refusal.message}"
            yield refusal._replace(severity=Severity.WARNING, message=message)

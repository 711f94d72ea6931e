"""A job under a policy: the one answer that lint, resolve, the webhook and the controller share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mpikit.model.job import Job, RoleName
from mpikit.model.settings import Settings
from mpikit.model.terms import Terms
from mpikit.resolver.resolution import OVERRIDES, Decision, Resolution
from mpikit.resolver.sizing import size

if TYPE_CHECKING:
    from mpikit.policies import Policy
    from mpikit.resolver.overrides import Override

__all__ = ["Decision", "Resolution", "enforce"]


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

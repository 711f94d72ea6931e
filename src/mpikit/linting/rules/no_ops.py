"""Fields that are accepted, and do not do what they say."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Move
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Provenance, Role, RoleName


@rule("ignored-field", Severity.WARNING)
def ignored_field(job: Job) -> Iterator[Problem]:
    """This version's operator never acts on a field.

    The job runs as if the field were absent. Beware when migrating: a later version may act
    on it.
    """
    for path, reason in job.ignored:
        if path[-2:] != ("spec", "restartPolicy"):
            hint = "remove it, or say what was meant in a field that this version reads"
            if str(path[-1]).startswith("serviceAccount"):
                hint = "migrate to v2beta1, whose launcher keeps its service account, or remove it"
            yield Problem(path, f"{path[-1]} has no effect: {reason}", hint, on_key=True)


@rule("restart-policy-overridden", Severity.WARNING)
def restart_policy_overridden(job: Job) -> Iterator[Problem]:
    """A pod template's `restartPolicy` differs from the one that the operator puts in its place.

    The one that counts stands beside `replicas`. This is a hint for workers, whose restart
    does not rescue a running job either way.
    """
    ignored = {entry.path for entry in job.ignored}
    for role in job.roles if ignored else ():
        at = (*role.at, "spec", "restartPolicy")
        if at not in ignored:
            continue
        can_move = role.pod.get("restartPolicy") in ("Never", "OnFailure") and _is_default(
            job, role
        )
        target = (*role.at[:-1], "restartPolicy")
        yield Problem(
            at,
            f"the operator replaces this with {role.restart_policy}",
            "move it beside the role's replicas" if can_move else "remove it",
            fix=Fix((Move(at, target),), safe=False) if can_move else None,
            because=(target,),
            severity=None if role.name is RoleName.LAUNCHER else Severity.HINT,
        )


def _is_default(job: Job, role: Role) -> bool:
    origin = job.origins.get(f"{role.name.lower()}_restart_policy")
    is_fixed = role.restart_policy == "Always"  # A StatefulSet's workers have no choice.
    return origin is not None and origin.provenance is Provenance.DEFAULT and not is_fixed


@rule("launcher-retried", Severity.HINT)
def launcher_retried(job: Job) -> Iterator[Problem]:
    """A launcher with `restartPolicy: Never` is still run again when it fails.

    The policy only decides whether a retry gets a new pod. `backoffLimit`, which is 6 unless
    set, decides how many there are.
    """
    origin = job.origins.get("backoff_limit")
    is_default = origin is not None and origin.provenance is Provenance.DEFAULT
    if origin and is_default and job.launcher.restart_policy == "Never":
        yield Problem(
            job.path_of("launcher_restart_policy"),
            f"a failed launcher still runs up to {job.run_policy.backoff_limit} more times",
            f"to run it once, set {'.'.join(map(str, origin.path[1:]))} to 0",
            because=(origin.path,),
        )

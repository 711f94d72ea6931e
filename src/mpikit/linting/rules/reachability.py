"""Pod settings that cut the launcher off from its workers."""

from collections.abc import Iterator

from mpikit.linting.launch.identity import user_of
from mpikit.linting.launch.ssh_settings import relies_on_ssh, servers
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.fields import value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_FOR_SSHD = ("SETGID", "SETUID", "SYS_CHROOT")


@rule(
    "workers-unreachable",
    Severity.WARNING,
    about=["automountServiceAccountToken", "dnsPolicy", "securityContext"],
)
def workers_unreachable(job: Job) -> Iterator[Problem]:
    """A setting of a pod takes away what the launcher needs to reach the workers.

    In v2beta1 the launcher finds workers through the cluster's DNS, and root's sshd needs the
    capabilities SETGID, SETUID and SYS_CHROOT to let it in. In older versions it runs
    `kubectl exec`, with its service account's token.
    """
    if not job.worker:
        return
    pod, at = job.launcher.pod, (*job.launcher.at, "spec")
    if not job.uses_ssh:
        has_own_token = any("projected" in volume for volume in pod.get("volumes") or ())
        if pod.get("automountServiceAccountToken") is False and not has_own_token:
            message = "without its token, the launcher cannot run `kubectl exec` in the workers"
            yield Problem((*at, "automountServiceAccountToken"), message, "remove this field")
        return
    if pod.get("dnsPolicy") == "Default" and not (pod.get("hostNetwork") or "dnsConfig" in pod):
        message = "Default means the node's DNS, which does not know the workers' names"
        yield Problem((*at, "dnsPolicy"), message, "remove this field")
    yield from _dropped_capabilities(job)


def _dropped_capabilities(job: Job) -> Iterator[Problem]:
    worker, path = job.worker, ("securityContext", "capabilities")
    capabilities = value_at(worker.main, path) if worker else None
    if not worker or not capabilities or "drop" not in capabilities:
        return
    dropped, added = (
        {name.upper().removeprefix("CAP_") for name in capabilities.get(key) or ()}
        for key in ("drop", "add")
    )
    lost = [name for name in _FOR_SSHD if {name, "ALL"} & dropped and not {name, "ALL"} & added]
    process, user = startup_of(job).worker, user_of(worker)
    is_privileged = value_at(worker.main, ("securityContext", "privileged"))
    runs_sshd = relies_on_ssh(job) and (not process.argv or servers(process))
    if lost and runs_sshd and user.is_root is not False and not is_privileged:
        yield Problem(
            (*worker.main_at, *path, "drop"),
            f"sshd, if root runs it, lets nobody log in without {', '.join(lost)}",
            "list those under capabilities.add, or run the workers as another user",
            on_key=True,
            because=(user.at, (*worker.main_at, *path, "add")),
            severity=None if user.is_root or not process.argv else Severity.HINT,
        )

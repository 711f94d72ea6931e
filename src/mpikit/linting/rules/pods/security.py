"""Security contexts, and the namespaces that a pod shares with its node."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    MAX_INT32,
    Check,
    between,
    depending_on,
    distinct,
    each,
    needs,
    never,
    one_of,
    record,
    text,
)
from mpikit.model.fields import FieldPath, Object, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role

_SEGMENT = r"[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?"
_SYSCTL = formats.Format(
    "a sysctl's name",
    "write one such as net.core.somaxconn",
    formats.matching(rf"(?:{_SEGMENT}[./])*{_SEGMENT}"),
)
_APPARMOR_NAME = formats.Format(
    "a profile's name", "remove the white space around it", lambda name: name == name.strip()
)
_CREDENTIALS = formats.Format("a credential spec", "fill it in, or remove it", bool)
_WINDOWS_USER = formats.Format(
    "a Windows user's name",
    "write USER or DOMAIN\\USER, with no punctuation but '.', '-' and '_'",
    formats.matching(r'(?:[^\\/:*?"<>|]*\\)?(?![. ]+$)[^"/\\:;|=,+*?<>@\[\]\x00-\x1f]{1,104}', 361),
)
_SYSCTLS_OF_NAMESPACE = {
    "hostNetwork": formats.matching(r"net[./].*"),
    "hostIPC": formats.matching(
        r"kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)|fs[./]mqueue[./].*"
    ),
}
_EXCLUSIONS = (
    ("shareProcessNamespace", True, "hostPID"),
    ("hostUsers", False, "hostNetwork"),
    ("hostUsers", False, "hostPID"),
    ("hostUsers", False, "hostIPC"),
)
"""A field of the pod, its value, and the field that may then not be true."""

_NOT_ON_WINDOWS = never("cannot be set in a windows pod")
_WINDOWS_POD = record(
    hostUsers=_NOT_ON_WINDOWS, resources=_NOT_ON_WINDOWS, shareProcessNamespace=_NOT_ON_WINDOWS
)
_NOT_ON_OS = {
    "linux": ("windowsOptions",),
    "windows": (
        *("allowPrivilegeEscalation", "appArmorProfile", "capabilities", "fsGroup"),
        *("fsGroupChangePolicy", "privileged", "procMount", "readOnlyRootFilesystem"),
        *("runAsGroup", "runAsUser", "seccompProfile", "seLinuxChangePolicy", "seLinuxOptions"),
        *("supplementalGroups", "supplementalGroupsPolicy", "sysctls"),
    ),
}


def _profile(when_local: Check) -> Check:
    def no_profile(profile: Object, at: FieldPath) -> Iterator[Problem]:
        if "localhostProfile" in profile:
            message = "localhostProfile goes only with type: Localhost"
            yield Problem((*at, "localhostProfile"), message, "remove it", on_key=True)

    by_type = {"Localhost": when_local, "RuntimeDefault": no_profile, "Unconfined": no_profile}
    return depending_on("type", by_type)


def _seccomp_file(profile: Object, at: FieldPath) -> Iterator[Problem]:
    if "localhostProfile" not in profile:
        yield from needs("localhostProfile")(profile, at)
    else:
        form = formats.INNER_PATH._replace(noun="a path below the kubelet's seccomp folder")
        yield from text(form)(profile["localhostProfile"], (*at, "localhostProfile"))


def _escalation(context: Object, at: FieldPath) -> Iterator[Problem]:
    if context.get("allowPrivilegeEscalation") is not False:
        return
    is_admin = "CAP_SYS_ADMIN" in value_at(context, ("capabilities", "add"), ())
    if context.get("privileged") is True or is_admin:
        power = "CAP_SYS_ADMIN" if is_admin else "privileged: true"
        message = f"allowPrivilegeEscalation cannot be false beside {power}"
        yield Problem((*at, "allowPrivilegeEscalation"), message, "remove one of the two")


_ID = between(0, MAX_INT32)
_ANY_CONTEXT = record(
    runAsUser=_ID,
    runAsGroup=_ID,
    seccompProfile=_profile(_seccomp_file),
    appArmorProfile=_profile(
        record(needs("localhostProfile"), localhostProfile=text(_APPARMOR_NAME))
    ),
    windowsOptions=record(
        gmsaCredentialSpecName=text(formats.DNS_NAME, or_empty=False),
        gmsaCredentialSpec=text(_CREDENTIALS, or_empty=False),
        runAsUserName=text(_WINDOWS_USER, or_empty=False),
    ),
)
_CONTAINER_CONTEXT = record(_ANY_CONTEXT, _escalation)
_POD_CONTEXT = record(
    _ANY_CONTEXT,
    fsGroup=_ID,
    supplementalGroups=each(_ID),
    seLinuxChangePolicy=one_of("Recursive", "MountOption"),
    sysctls=each(record(needs("name"), name=text(_SYSCTL)), distinct("name")),
)


@rule(
    "invalid-security-context",
    Severity.ERROR,
    about=["securityContext", "shareProcessNamespace", "hostUsers", "os"],
    tags=[Tag.POD],
)
def invalid_security_context(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a security context, or a mix of the node's namespaces.

    A privileged container cannot forbid escalation, and a pod cannot set the network's sysctls
    under `hostNetwork`, nor those of shared memory under `hostIPC`.
    """
    for role in job.roles:
        pod, pod_at = role.pod, (*role.at, "spec")
        if context := pod.get("securityContext"):
            at = (*pod_at, "securityContext")
            yield from _POD_CONTEXT(context, at)
            yield from _host_sysctls(pod, context.get("sysctls", ()), (*at, "sysctls"))
            yield from _for_the_os(pod, context, at)
        for container_at, container in role.containers():
            if context := container.get("securityContext"):
                at = (*container_at, "securityContext")
                yield from _CONTAINER_CONTEXT(context, at)
                yield from _unmasked_proc(role, context, at)
                yield from _for_the_os(pod, context, at)
        yield from _namespaces(pod, pod_at)


def _namespaces(pod: Object, at: FieldPath) -> Iterator[Problem]:
    for field, value, other in _EXCLUSIONS:
        if pod.get(field) is value and pod.get(other) is True:
            message = f"{field} cannot be {str(value).lower()} in a pod with {other}"
            yield Problem((*at, field), message, "remove one of the two")
    if "os" in pod and pod["os"].get("name") == "windows":
        yield from _WINDOWS_POD(pod, at)
        for field in ("hostPID", "hostIPC"):
            if pod.get(field) is True:
                yield from _NOT_ON_WINDOWS(True, (*at, field))


def _host_sysctls(pod: Object, sysctls: list[Object], at: FieldPath) -> Iterator[Problem]:
    for index, sysctl in enumerate(sysctls):
        for field, governs in _SYSCTLS_OF_NAMESPACE.items():
            if pod.get(field) is True and governs(sysctl.get("name", "")):
                message = f"a pod with {field} cannot set {sysctl['name']}, which is the node's"
                yield Problem((*at, index, "name"), message, "set it on the node instead")


def _unmasked_proc(role: Role, context: Object, at: FieldPath) -> Iterator[Problem]:
    if context.get("procMount") == "Unmasked" and role.pod.get("hostUsers") is not False:
        message = "only a pod with its own user namespace can have an unmasked /proc"
        hint = "set hostUsers: false on the pod"
        yield Problem((*at, "procMount"), message, hint, because=((*role.at, "spec", "hostUsers"),))


def _for_the_os(pod: Object, context: Object, at: FieldPath) -> Iterator[Problem]:
    host_process = ("windowsOptions", "hostProcess")
    if value_at(context, host_process) is True and not pod.get("hostNetwork"):
        message = "a host process cannot have a network of its own"
        yield Problem(at + host_process, message, "set hostNetwork: true on the pod")
    if "os" in pod:
        system = pod["os"].get("name")
        for field in _NOT_ON_OS.get(system, ()):
            if field in context:
                yield from never(f"cannot be set in a {system} pod")(context[field], (*at, field))

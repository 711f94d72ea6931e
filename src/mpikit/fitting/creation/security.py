"""The Pod Security Standards, in their latest version."""

from collections.abc import Iterator
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json, Object, format_path, leaves, value_at

ENFORCE_LABEL = "pod-security.kubernetes.io/enforce"

_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)
_IPV4_SYSCTLS = (
    *("ip_local_port_range", "ip_local_reserved_ports", "ip_unprivileged_port_start"),
    *("ping_group_range", "tcp_syncookies", "tcp_fin_timeout", "tcp_rmem", "tcp_wmem"),
    *("tcp_keepalive_time", "tcp_keepalive_intvl", "tcp_keepalive_probes"),
)
_PROFILES = ("RuntimeDefault", "Localhost")
_RESTRICTED_VOLUMES = {
    *("name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
}
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"

# What a field may be set to, by the end of its path. Nothing is wrong with an empty one.
_BASELINE: dict[tuple[str, ...], tuple[Json, ...]] = {
    ("spec", "hostNetwork"): (),
    ("spec", "hostPID"): (),
    ("spec", "hostIPC"): (),
    ("hostPath", "path"): (),
    ("ports", "hostPort"): (),
    ("httpGet", "host"): (),
    ("tcpSocket", "host"): (),
    ("securityContext", "privileged"): (),
    ("securityContext", "procMount"): ("Default",),
    ("windowsOptions", "hostProcess"): (),
    ("capabilities", "add"): _CAPABILITIES,
    ("seccompProfile", "type"): _PROFILES,
    ("appArmorProfile", "type"): _PROFILES,
    ("seLinuxOptions", "user"): (),
    ("seLinuxOptions", "role"): (),
    ("seLinuxOptions", "type"): tuple(f"container{t}_t" for t in ("", "_init", "_kvm", "_engine")),
    ("sysctls", "name"): ("kernel.shm_rmid_forced", *(f"net.ipv4.{n}" for n in _IPV4_SYSCTLS)),
}
_RESTRICTED = _BASELINE | {("capabilities", "add"): ("NET_BIND_SERVICE",)}


class Violation(NamedTuple):
    path: FieldPath
    text: str


def violations(template: Object, level: str) -> Iterator[Violation]:
    """The API server reads a level that it does not know as `restricted`."""
    if level == "privileged":
        return
    allowed = _BASELINE if level == "baseline" else _RESTRICTED
    for path, value in leaves(template["spec"], ("spec",)):
        ending = tuple(step for step in path if isinstance(step, str))[-2:]
        if value and ending in allowed and value not in allowed[ending]:
            shown = "true" if value is True else value
            yield Violation(path, f"{format_path(path[1:])} may not be {shown}")
    for key, value in (template["metadata"].get("annotations") or {}).items():
        if key.startswith(_APPARMOR) and value == "unconfined":
            yield Violation(("metadata", "annotations", key), f"{key} may not be {value}")
    if level != "baseline":
        yield from _unrestricted(template["spec"])


def _unrestricted(spec: Object) -> Iterator[Violation]:
    for index, volume in enumerate(spec.get("volumes") or ()):
        for source in sorted(volume.keys() - _RESTRICTED_VOLUMES - {"hostPath"}):
            yield Violation(("spec", "volumes", index), f"a volume may not be of type {source}")
    shared = spec.get("securityContext") or {}
    if shared.get("runAsUser") == 0 or shared.get("runAsNonRoot") is False:
        yield Violation(("spec", "securityContext"), "the pod may not run as root")
    for key in ("containers", "initContainers"):
        for index, container in enumerate(spec.get(key) or ()):
            own = container.get("securityContext") or {}
            context = {**shared, **own}
            demands = {
                "allowPrivilegeEscalation: false": own.get("allowPrivilegeEscalation") is False,
                "capabilities.drop: [ALL]": "ALL"
                in (value_at(own, ("capabilities", "drop")) or ()),
                "runAsNonRoot: true": context.get("runAsNonRoot"),
                "a runAsUser other than 0": own.get("runAsUser") != 0,
                "a seccompProfile": context.get("seccompProfile"),
            }
            if unmet := [demand for demand, is_met in demands.items() if not is_met]:
                text = f"container {container.get('name')} needs {', '.join(unmet)}"
                yield Violation(("spec", key, index, "securityContext"), text)

"""The annotations of a pod that Kubernetes itself reads."""

import json
import re
from collections.abc import Iterator

from mpikit.linting.rule import Problem
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import MAX_INT32
from mpikit.model.fields import FieldPath, Object, value_at
from mpikit.model.job import Role
from mpikit.model.placeholder import has_placeholder
from mpikit.schemas.wording import shown

_POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/"
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"
_MIRROR = "kubernetes.io/config.mirror"

_PROFILE_TYPES = {
    "runtime/default": "RuntimeDefault",
    "docker/default": "RuntimeDefault",
    "unconfined": "Unconfined",
}


def _is_cost(text: str) -> bool:
    is_number = re.fullmatch("0|-[0-9]{1,10}|[1-9][0-9]{0,9}", text) is not None
    return is_number and -MAX_INT32 - 1 <= int(text) <= MAX_INT32


def _is_json_list(text: str) -> bool:
    try:
        return not text or isinstance(json.loads(text), list | None)
    except (ValueError, RecursionError):
        return False


_SECCOMP_PROFILE = formats.Format(
    "a seccomp profile",
    "use runtime/default, unconfined or localhost/PATH",
    formats.matching(
        r"(runtime|docker)/default|unconfined|localhost/(?!/|(.*/)?\.\.(/|$)).*", 4096
    ),
)
_FORMS = {
    _POD_SECCOMP: _SECCOMP_PROFILE,
    _SECCOMP: _SECCOMP_PROFILE,
    _APPARMOR: formats.Format(
        "an AppArmor profile",
        "use runtime/default, unconfined or localhost/NAME",
        formats.matching("|runtime/default|unconfined|localhost/.*", 4096),
    ),
    "controller.kubernetes.io/pod-deletion-cost": formats.Format(
        "a deletion cost", "use a whole number of 32 bits", _is_cost
    ),
    "scheduler.alpha.kubernetes.io/tolerations": formats.Format(
        "a JSON list of tolerations", "use the pod's `tolerations` instead", _is_json_list
    ),
}
"""By a key, or by the prefix of the keys that end in a container's name."""


def pod_annotation(role: Role, key: str, value: str, at: FieldPath) -> Iterator[Problem]:
    if has_placeholder(key) or has_placeholder(value):
        return
    domain, slash, name = key.partition("/")
    form = _FORMS.get(key) or _FORMS.get(domain + slash)
    if form and not form.accepts(value):
        yield Problem(at, f"{shown(value)} is not {form.noun}", form.advice)
    elif key == _MIRROR and not role.pod.get("nodeName"):
        yield Problem(at, "this annotation is for the kubelet's own pods", "remove it", on_key=True)
    elif key == _POD_SECCOMP:
        yield from _disagreement(value, role.pod, "seccompProfile", at)
    elif domain + slash in (_SECCOMP, _APPARMOR):
        yield from _of_container(role, domain + slash, name, value, at)


def _of_container(
    role: Role, prefix: str, name: str, value: str, at: FieldPath
) -> Iterator[Problem]:
    named = [container for _, container in role.containers() if container.get("name") == name]
    if named:
        field = "seccompProfile" if prefix == _SECCOMP else "appArmorProfile"
        yield from _disagreement(value, named[0], field, at)
    elif prefix == _APPARMOR:
        message = f"the pod has no container named {shown(name)}"
        names = tuple((*path, "name") for path, _ in role.containers())
        yield Problem(at, message, "end the key with a container's name", True, because=names)


def _disagreement(value: str, owner: Object, field: str, at: FieldPath) -> Iterator[Problem]:
    profile = value_at(owner, ("securityContext", field), {})
    kind, file = profile.get("type"), profile.get("localhostProfile")
    if kind is None or has_placeholder(kind) or has_placeholder(file):
        return
    if value != f"localhost/{file}" and _PROFILE_TYPES.get(value) != kind:
        message = f"the annotation names another profile than securityContext.{field}"
        yield Problem(at, message, "remove the annotation, which the field has replaced")

"""Roles: the controller's, and those that let a namespace's users reach its jobs."""

from mpikit.controller.rbac import controller_rules, leader_election_rules
from mpikit.installation.crd import PLURAL
from mpikit.installation.plan import CONTROLLER, InstallPlan
from mpikit.model.fields import Object
from mpikit.model.shape import GROUP

_RBAC = "rbac.authorization.k8s.io"
_USER_VERBS = {
    "view": ["get", "list", "watch"],
    "edit": ["create", "update", "patch", "delete", "deletecollection"],
}


def controller_access(plan: InstallPlan) -> list[Object]:
    account = {"kind": "ServiceAccount", "name": CONTROLLER, "namespace": plan.namespace}
    grants = {
        "ClusterRole": controller_rules(plan.rendering.gang_scheduler),
        "Role": leader_election_rules(),
    }
    objects: list[Object] = []
    for kind, rules in grants.items():
        role = plan.header(f"{_RBAC}/v1", kind, CONTROLLER, "controller")
        binding = plan.header(f"{_RBAC}/v1", f"{kind}Binding", CONTROLLER, "controller")
        reference = {"apiGroup": _RBAC, "kind": kind, "name": CONTROLLER}
        objects += [
            role | {"rules": rules},
            binding | {"roleRef": reference, "subjects": [account]},
        ]
    return objects


def user_access(plan: InstallPlan) -> list[Object]:
    """Kubernetes adds these to its own roles `view`, `edit` and `admin`."""
    roles = []
    for level, verbs in _USER_VERBS.items():
        role = plan.header(f"{_RBAC}/v1", "ClusterRole", f"mpikit-mpijobs-{level}", "users")
        role["metadata"]["labels"][f"{_RBAC}/aggregate-to-{level}"] = "true"
        roles.append(
            role | {"rules": [{"apiGroups": [GROUP], "resources": [PLURAL], "verbs": verbs}]}
        )
    return roles

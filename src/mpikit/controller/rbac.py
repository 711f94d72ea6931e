"""The least that the controller must be allowed to do, as the rules of a Role or ClusterRole."""

from mpikit.controller.stored import EVENT, LEASE
from mpikit.model.fields import Object
from mpikit.pods.kinds import (
    BATCH_JOB,
    CONFIG_MAP,
    MPI_JOB,
    POD,
    SECRET,
    SERVICE,
    Kind,
    pod_group_kind,
)

LEASE_NAME = "mpikit-controller"

_READ = ("get", "list", "watch")


def controller_rules(gang_scheduler: str | None = None) -> list[Object]:
    """The rules for every namespace whose jobs the controller runs. It cannot edit their specs."""
    groups = [pod_group_kind(gang_scheduler)] if gang_scheduler else []
    return [
        _rule(MPI_JOB, "list", "watch"),
        _rule(MPI_JOB, "patch", subresource="status"),
        _rule(MPI_JOB, "update", subresource="finalizers"),  # To set blockOwnerDeletion.
        _rule(SECRET, *_READ, "create"),
        *(_rule(kind, *_READ, "create", "patch") for kind in (SERVICE, CONFIG_MAP)),
        *(_rule(kind, *_READ, "create", "patch", "delete") for kind in (POD, BATCH_JOB, *groups)),
        _rule(EVENT, "create"),
    ]


def leader_election_rules() -> list[Object]:
    """The rules for the controller's own namespace, under `--leader-elect`."""
    return [
        _rule(LEASE, "create"),
        {**_rule(LEASE, "get", "update"), "resourceNames": [LEASE_NAME]},
    ]


def _rule(kind: Kind, *verbs: str, subresource: str = "") -> Object:
    resource = f"{kind.plural}/{subresource}" if subresource else kind.plural
    return {"apiGroups": [kind.group], "resources": [resource], "verbs": list(verbs)}

"""What the operator does to a template before Kubernetes sees it."""

from collections.abc import Mapping

from mpikit.model.job import Job, Role, RoleName
from mpikit.model.shape import Shape

DELIVERY_CONTAINER = "kubectl-delivery"

_CONFIG = {"mpi-job-config": "/etc/mpi"}
_CONFIG_AND_KUBECTL = {**_CONFIG, "mpi-job-kubectl": "/opt/kube"}


def injected_volumes(job: Job, role: Role) -> Mapping[str, str]:
    """Return the volumes that the operator adds, each with its path in the first container."""
    is_launcher = role.name is RoleName.LAUNCHER
    if job.uses_ssh:
        return {"ssh-auth": job.ssh_auth_mount_path, **(_CONFIG if is_launcher else {})}
    return _CONFIG_AND_KUBECTL if is_launcher else _CONFIG


def gets_delivery_container(job: Job, role: Role) -> bool:
    return role.name is RoleName.LAUNCHER and not job.uses_ssh


def is_batch_job(job: Job, role: Role) -> bool:
    return role.name is RoleName.LAUNCHER and job.shape is not Shape.V1


def is_stateful_set(job: Job, role: Role) -> bool:
    return role.name is RoleName.WORKER and job.shape in (Shape.V1ALPHA1, Shape.V1ALPHA2_RELEASED)


def keeps_host_name(job: Job) -> bool:
    """Tell whether `hostname` and `subdomain` survive. Under ssh, the hostfile dictates them."""
    return not job.uses_ssh

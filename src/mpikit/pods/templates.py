"""The launcher's and the workers' pods: the author's templates, plus what MPI needs."""

from mpikit.conversion.shapes.v2beta1 import SSH_FOLDER
from mpikit.model.fields import FieldPath, Json, Object, value_at, with_value
from mpikit.model.job import Implementation, Role
from mpikit.pods.blueprint import Blueprint
from mpikit.pods.gang import join_gang
from mpikit.pods.names import INDEX_LABEL, ROLE_LABEL

PRIVATE_KEY = "ssh-privatekey"
PUBLIC_KEY = "ssh-publickey"
HOSTFILE = "hostfile"
DISCOVERY_SCRIPT = "discover_hosts.sh"

_CONFIG_FOLDER = "/etc/mpi"
_HOSTFILE_PATH = f"{_CONFIG_FOLDER}/{HOSTFILE}"
_SSH_ARGUMENTS = "-o ConnectionAttempts=10"


def worker_template(blueprint: Blueprint, role: Role, index: int) -> Object:
    names = blueprint.names
    rank = index + 1 if blueprint.job.launcher_is_worker else index
    template = _common(blueprint, role, names.worker(index))
    template = with_value(template, ("metadata", "labels", INDEX_LABEL), str(rank))
    domain = blueprint.options.cluster_domain or "cluster.local"
    search = f"{names.job}.{names.namespace}.svc.{domain}"
    template = _append(template, ("spec", "dnsConfig", "searches"), search)
    if not role.main.get("command") and not role.main.get("args"):
        template = with_value(template, (*role.main_path, "command"), ["/usr/sbin/sshd", "-De"])
    return template


def launcher_template(blueprint: Blueprint) -> Object:
    role = blueprint.job.launcher
    template = _common(blueprint, role, blueprint.names.launcher)
    template = {**template, "metadata": {**template["metadata"], **blueprint.names.ownership}}
    own = {variable.get("name") for variable in role.main.get("env") or ()}
    newer = {name: value for name, value in _newer_variables(blueprint).items() if name not in own}
    settings = {**_mpi_variables(blueprint), **newer}
    variables = [{"name": name, "value": value} for name, value in settings.items()]
    if blueprint.job.launcher_is_worker:
        template = with_value(template, ("metadata", "labels", INDEX_LABEL), "0")
    else:  # Empty values keep NVIDIA's runtime from handing the node's GPUs to the launcher.
        variables += [{"name": "NVIDIA_VISIBLE_DEVICES"}, {"name": "NVIDIA_DRIVER_CAPABILITIES"}]
    template = _append(template, (*role.main_path, "env"), *variables)
    items = [
        {"key": HOSTFILE, "path": HOSTFILE, "mode": 0o444},
        {"key": DISCOVERY_SCRIPT, "path": DISCOVERY_SCRIPT, "mode": 0o555},
    ]
    volume = {
        "name": "mpi-job-config",
        "configMap": {"name": blueprint.names.config, "items": items},
    }
    return _mount(template, role, volume, _CONFIG_FOLDER)


def _common(blueprint: Blueprint, role: Role, hostname: str) -> Object:
    written = role.template.get("metadata") or {}
    labels = {**blueprint.names.selector, ROLE_LABEL: role.name.lower()}
    metadata = {"labels": {**(written.get("labels") or {}), **labels}}
    if written.get("annotations"):
        metadata["annotations"] = written["annotations"]
    spec = {
        **role.pod,
        "restartPolicy": role.restart_policy,
        "hostname": hostname,
        "subdomain": blueprint.names.job,
    }
    if spec.get("hostNetwork"):
        spec["dnsPolicy"] = "ClusterFirstWithHostNet"
    template = join_gang(blueprint, {"metadata": metadata, "spec": spec})
    variable = {"name": "K_MPI_JOB_ROLE", "value": role.name.lower()}
    template = _append(template, (*role.main_path, "env"), variable)
    return _mount(template, role, _ssh_volume(blueprint), blueprint.job.ssh_auth_mount_path)


def _ssh_volume(blueprint: Blueprint) -> Object:
    files = {"id_rsa": PRIVATE_KEY, "id_rsa.pub": PUBLIC_KEY, "authorized_keys": PUBLIC_KEY}
    items = [{"key": key, "path": path} for path, key in files.items()]
    secret: Object = {"secretName": blueprint.names.secret, "items": items}
    # The files belong to root. ssh wants its owner's key private; other users must read it.
    if blueprint.job.ssh_auth_mount_path == SSH_FOLDER:
        secret["defaultMode"] = 0o600
    return {"name": "ssh-auth", "secret": secret}


def _mpi_variables(blueprint: Blueprint) -> dict[str, str]:
    """Those of upstream's operator, which beat the author's."""
    slots = str(blueprint.slots)
    if blueprint.job.implementation == Implementation.INTEL:
        return {
            "I_MPI_HYDRA_HOST_FILE": _HOSTFILE_PATH,
            "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS": _SSH_ARGUMENTS,
            "I_MPI_PERHOST": slots,
        }
    if blueprint.job.implementation == Implementation.MPICH:
        return {"HYDRA_HOST_FILE": _HOSTFILE_PATH, "HYDRA_LAUNCH_EXTRA_ARGS": _SSH_ARGUMENTS}
    return {
        "OMPI_MCA_orte_keep_fqdn_hostnames": "true",
        "OMPI_MCA_orte_default_hostfile": _HOSTFILE_PATH,
        "OMPI_MCA_plm_rsh_args": _SSH_ARGUMENTS,
        "OMPI_MCA_orte_set_default_slots": slots,
    }


def _newer_variables(blueprint: Blueprint) -> dict[str, str]:
    """The names under which Open MPI 5 and today's MPICH look for the same. The author's win."""
    if blueprint.job.implementation == Implementation.INTEL:
        return {}
    if blueprint.job.implementation == Implementation.MPICH:
        return {"HYDRA_LAUNCHER_EXTRA_ARGS": _SSH_ARGUMENTS}
    return {
        "PRTE_MCA_prte_keep_fqdn_hostnames": "true",
        "PRTE_MCA_prte_default_hostfile": _HOSTFILE_PATH,
        "PRTE_MCA_plm_ssh_args": _SSH_ARGUMENTS,
    }


def _mount(template: Object, role: Role, volume: Object, folder: str) -> Object:
    template = _append(template, ("spec", "volumes"), volume)
    mount = {"name": volume["name"], "mountPath": folder}
    return _append(template, (*role.main_path, "volumeMounts"), mount)


def _append(template: Object, path: FieldPath, *items: Json) -> Object:
    extended: Object = with_value(template, path, [*(value_at(template, path) or ()), *items])
    return extended

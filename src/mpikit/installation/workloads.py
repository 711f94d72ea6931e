"""The two Deployments, which meet the `restricted` Pod Security Standard."""

from collections.abc import Mapping
from typing import NamedTuple

from mpikit.installation.plan import (
    CONTROLLER,
    POLICY,
    TLS_SECRET,
    WEBHOOK,
    InstalledPart,
    InstallPlan,
    labels,
)
from mpikit.installation.trust import Trust
from mpikit.model.fields import Object

POLICY_KEY = "policy.yaml"

_MOUNTS = "/etc/mpikit"
_HEALTH_PORT = 8080
_TLS_PORT = 8443
_USER = 65532  # The Dockerfile's.


class Program(NamedTuple):
    command: str
    flags: Mapping[str, object]
    """Those that are None or False are left out."""
    memory: str
    volumes: Mapping[str, Object] = {}
    ports: Mapping[str, int] = {}


def webhook_workload(plan: InstallPlan, trust: Trust) -> list[Object]:
    flags = {
        "address": f":{_TLS_PORT}",
        "tls-cert": f"{_MOUNTS}/tls/tls.crt",
        "tls-key": f"{_MOUNTS}/tls/tls.key",
        "conversion": InstalledPart.CONVERSION in plan.parts,
        "units-per-node": plan.settings.units_per_node,
        "v1-operator": plan.settings.v1_operator,
    }
    volumes = {"tls": {"secret": {"secretName": TLS_SECRET}}}
    program = Program("webhook", flags, "512Mi", volumes, {"https": _TLS_PORT})
    deployment = _deployment(plan, WEBHOOK, program)
    template = deployment["spec"]["template"]
    if trust.pod_annotations:
        template["metadata"]["annotations"] = trust.pod_annotations
    template["spec"]["automountServiceAccountToken"] = False  # It never calls the API server.
    # Requests keep coming until the Service has forgotten the pod.
    template["spec"]["containers"][0]["lifecycle"] = {"preStop": {"sleep": {"seconds": 5}}}

    selector = labels("webhook")
    service = {
        "selector": selector,
        "ports": [{"name": "https", "port": 443, "targetPort": "https"}],
    }
    budget = {"maxUnavailable": 1, "selector": {"matchLabels": selector}}
    return [
        plan.header("v1", "ServiceAccount", WEBHOOK, "webhook"),
        plan.header("v1", "Service", WEBHOOK, "webhook") | {"spec": service},
        deployment,
        plan.header("policy/v1", "PodDisruptionBudget", WEBHOOK, "webhook") | {"spec": budget},
    ]


def controller_workload(plan: InstallPlan) -> list[Object]:
    flags = {
        "leader-elect": True,
        "claim-unmanaged": plan.claim_unmanaged,
        "gang-scheduling": plan.rendering.gang_scheduler,
        "cluster-domain": plan.rendering.cluster_domain,
    }
    return [
        plan.header("v1", "ServiceAccount", CONTROLLER, "controller"),
        _deployment(plan, CONTROLLER, Program("controller", flags, "1Gi")),
    ]


def _deployment(plan: InstallPlan, name: str, program: Program) -> Object:
    if plan.policy is not None:
        program = program._replace(
            flags={**program.flags, "policy": f"{_MOUNTS}/policy/{POLICY_KEY}"},
            volumes={**program.volumes, "policy": {"configMap": {"name": POLICY}}},
        )
    selector = {"matchLabels": labels(program.command)}
    spread = {
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": selector,
    }
    pod: Object = {
        "serviceAccountName": name,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "topologySpreadConstraints": [spread],
        "containers": [_container(plan, program)],
    }
    if program.volumes:
        pod["volumes"] = [{"name": key, **source} for key, source in program.volumes.items()]
    template = {"metadata": {"labels": labels(program.command)}, "spec": pod}
    spec = {"replicas": 2, "selector": selector, "template": template}
    return plan.header("apps/v1", "Deployment", name, program.command) | {"spec": spec}


def _container(plan: InstallPlan, program: Program) -> Object:
    flags = {**program.flags, "health-address": f":{_HEALTH_PORT}"}
    arguments = [
        f"--{flag}" if value is True else f"--{flag}={value}"
        for flag, value in flags.items()
        if value
    ]
    ports = {**program.ports, "health": _HEALTH_PORT}
    container: Object = {
        "name": program.command,
        "image": plan.image,
        "args": [program.command, *arguments],
        "ports": [{"name": name, "containerPort": port} for name, port in ports.items()],
        "startupProbe": _probe("/healthz", periodSeconds=2, failureThreshold=60),
        "livenessProbe": _probe("/healthz"),
        "readinessProbe": _probe("/readyz", periodSeconds=5),
        "resources": {
            "requests": {"cpu": "100m", "memory": "128Mi"},
            "limits": {"memory": program.memory},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    if program.volumes:
        container["volumeMounts"] = [
            {"name": name, "mountPath": f"{_MOUNTS}/{name}", "readOnly": True}
            for name in program.volumes
        ]
    return container


def _probe(path: str, **timing: int) -> Object:
    return {"httpGet": {"path": path, "port": "health"}, "timeoutSeconds": 5, **timing}

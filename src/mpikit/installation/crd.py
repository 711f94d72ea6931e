"""The CustomResourceDefinition that serves every version, and stores v2beta1."""

from mpikit.installation.plan import InstallPlan
from mpikit.installation.trust import Trust
from mpikit.model.fields import Object
from mpikit.model.shape import GROUP, KIND, VERSIONS, Shape
from mpikit.schemas.structural import structural_schema

PLURAL = "mpijobs"

_NEVER_PRUNED = {  # Deleting a CRD deletes every job.
    "argocd.argoproj.io/sync-options": "ServerSideApply=true,Prune=false,Delete=false",
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
}
_LAUNCHER = ("Launcher", "string", ".status.launcherStatus")
_REPLICAS = ("Replicas", "integer", ".spec.replicas")
_UNITS = ("Units", "integer", ".spec.processingUnits")
_COMMON = (
    ("State", "string", ".status.conditions[-1:].type"),
    ("Reason", "string", ".status.conditions[-1:].reason"),
    ("Workers", "integer", ".spec.mpiReplicaSpecs.Worker.replicas"),
    ("Active", "integer", ".status.replicaStatuses.Worker.active"),
)
_COLUMNS = {
    "v1alpha1": (_LAUNCHER, ("GPUs", "integer", ".spec.gpus"), _UNITS, _REPLICAS),
    "v1alpha2": (_LAUNCHER, _UNITS, _REPLICAS),
    "v1": _COMMON,
    "v2beta1": _COMMON,
}
_AGE = ("Age", "date", ".metadata.creationTimestamp")


def crd(plan: InstallPlan, trust: Trust) -> Object:
    name = f"{PLURAL}.{GROUP}"
    header = plan.header("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, "crd")
    header["metadata"]["annotations"] = _NEVER_PRUNED | trust.annotations
    webhook = {
        "conversionReviewVersions": ["v1"],
        "clientConfig": trust.client_config(plan, "/convert"),
    }
    spec = {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": KIND, "listKind": f"{KIND}List", "plural": PLURAL, "singular": "mpijob"},
        "conversion": {"strategy": "Webhook", "webhook": webhook},
        "versions": [_version(version, plan) for version in reversed(VERSIONS)],
    }
    return {**header, "spec": spec}


def _version(version: str, plan: InstallPlan) -> Object:
    columns = (*_COLUMNS[version], _AGE)
    return {
        "name": version,
        "served": True,
        "storage": version == Shape.V2BETA1.version,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": name, "type": kind, "jsonPath": path} for name, kind, path in columns
        ],
        "schema": {"openAPIV3Schema": structural_schema(version, plan.settings.v1_operator)},
    }

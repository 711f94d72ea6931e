"""The configurations that make the API server call the admission webhooks."""

from mpikit.installation.crd import PLURAL
from mpikit.installation.plan import InstalledPart, InstallPlan
from mpikit.installation.trust import Trust
from mpikit.model.fields import Object
from mpikit.model.shape import GROUP, VERSIONS


def admission_configurations(plan: InstallPlan, trust: Trust) -> list[Object]:
    return [
        # It is called again for the containers that a later webhook adds.
        _configuration(plan, trust, "Mutating", "mutate", reinvocationPolicy="IfNeeded"),
        _configuration(plan, trust, "Validating", "validate"),
    ]


def _configuration(plan: InstallPlan, trust: Trust, kind: str, path: str, **extra: str) -> Object:
    header = plan.header(
        "admissionregistration.k8s.io/v1",
        f"{kind}WebhookConfiguration",
        "mpikit",
        InstalledPart.ADMISSION.value,
    )
    if trust.annotations:
        header["metadata"]["annotations"] = trust.annotations
    rule = {
        "apiGroups": [GROUP],
        "apiVersions": list(VERSIONS),  # Each by name, so that a job arrives as it was written.
        "resources": [PLURAL],
        "operations": ["CREATE", "UPDATE"],
        "scope": "Namespaced",
    }
    webhook = {
        "name": f"{path}.mpikit.internal",
        "admissionReviewVersions": ["v1"],
        "clientConfig": trust.client_config(plan, f"/{path}"),
        "rules": [rule],
        "matchPolicy": "Equivalent",
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "timeoutSeconds": 10,
        **extra,
    }
    return {**header, "webhooks": [webhook]}

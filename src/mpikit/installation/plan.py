"""What is to be installed, and the names that its objects share."""

from enum import StrEnum
from typing import NamedTuple

from mpikit.model.fields import Object
from mpikit.model.settings import Settings
from mpikit.pods.blueprint import RenderOptions

OWN_NAMESPACE = "mpikit-system"
WEBHOOK = "mpikit-webhook"
CONTROLLER = "mpikit-controller"
POLICY = "mpikit-policy"
TLS_SECRET = "mpikit-webhook-tls"


class InstalledPart(StrEnum):
    ADMISSION = "admission"
    CONVERSION = "conversion"
    CONTROLLER = "controller"


class InstallPlan(NamedTuple):
    parts: frozenset[InstalledPart]
    image: str
    namespace: str = OWN_NAMESPACE
    policy: str | None = None
    """The policy's text."""
    settings: Settings = Settings()
    cert_manager: bool = False
    webhook_url: str | None = None
    claim_unmanaged: bool = False
    rendering: RenderOptions = RenderOptions()

    @property
    def has_webhook(self) -> bool:
        return bool(self.parts & {InstalledPart.ADMISSION, InstalledPart.CONVERSION})

    def header(self, api_version: str, kind: str, name: str, component: str) -> Object:
        """Begin an object. The component's label is what the docs remove it by."""
        metadata: Object = {"name": name}
        if not kind.startswith(("Cluster", "Custom", "Mutating", "Namespace", "Validating")):
            metadata["namespace"] = self.namespace
        metadata["labels"] = labels(component)
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def labels(component: str) -> dict[str, str]:
    return {"app.kubernetes.io/name": "mpikit", "app.kubernetes.io/component": component}

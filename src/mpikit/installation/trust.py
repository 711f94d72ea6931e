"""How the API server finds the webhook, and why it trusts it."""

import base64
import hashlib
import ipaddress
import re
from typing import NamedTuple

from mpikit.installation.plan import TLS_SECRET, WEBHOOK, InstallPlan
from mpikit.model.fields import Object

_CERT_MANAGER = "cert-manager.io/v1"
_AUTHORITY = "mpikit-ca"


class Trust(NamedTuple):
    objects: list[Object]
    annotations: dict[str, str]
    """For each object that calls the webhook."""
    ca_bundle: str | None = None

    @property
    def pod_annotations(self) -> dict[str, str]:
        """A new authority restarts the pods, which is sooner than the kubelet's next look."""
        if self.ca_bundle is None:
            return {}
        digest = hashlib.sha256(self.ca_bundle.encode()).hexdigest()[:16]
        return {"mpikit/authority": f"version=1, digest={digest}"}

    def client_config(self, plan: InstallPlan, path: str) -> Object:
        config: Object = {"service": {"namespace": plan.namespace, "name": WEBHOOK, "path": path}}
        if plan.webhook_url:
            config = {"url": plan.webhook_url + path}
        return {**config, "caBundle": self.ca_bundle} if self.ca_bundle else config


def trust_for(plan: InstallPlan) -> Trust:
    names, addresses = [f"{WEBHOOK}.{plan.namespace}.svc"], list[str]()
    if plan.webhook_url:
        host = re.sub(r"^https://|:\d+$", "", plan.webhook_url).strip("[]")
        (addresses if _is_address(host) else names).append(host)
    return (_by_cert_manager if plan.cert_manager else _generated)(plan, names, addresses)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _generated(plan: InstallPlan, names: list[str], addresses: list[str]) -> Trust:
    from mpikit.installation.certificates import generate_credentials  # It needs the extra.

    authority, certificate, key = (
        base64.b64encode(pem).decode() for pem in generate_credentials(names, addresses)
    )
    secret = {
        **plan.header("v1", "Secret", TLS_SECRET, "webhook"),
        "type": "kubernetes.io/tls",
        "data": {"ca.crt": authority, "tls.crt": certificate, "tls.key": key},
    }
    return Trust([secret], {}, authority)


def _by_cert_manager(plan: InstallPlan, names: list[str], addresses: list[str]) -> Trust:
    """An authority in between keeps the bundle the same while the certificate is renewed."""

    def resource(kind: str, name: str, **spec: object) -> Object:
        return {**plan.header(_CERT_MANAGER, kind, name, "webhook"), "spec": spec}

    objects = [
        resource("Issuer", "mpikit-self-signed", selfSigned={}),
        resource(
            "Certificate",
            _AUTHORITY,
            isCA=True,
            commonName=_AUTHORITY,
            secretName=_AUTHORITY,
            duration="87600h",
            privateKey={"algorithm": "ECDSA", "rotationPolicy": "Never"},
            issuerRef={"name": "mpikit-self-signed"},
        ),
        resource("Issuer", _AUTHORITY, ca={"secretName": _AUTHORITY}),
        resource(
            "Certificate",
            WEBHOOK,
            secretName=TLS_SECRET,
            dnsNames=names,
            **({"ipAddresses": addresses} if addresses else {}),
            privateKey={"algorithm": "ECDSA"},
            issuerRef={"name": _AUTHORITY},
        ),
    ]
    return Trust(objects, {"cert-manager.io/inject-ca-from": f"{plan.namespace}/{WEBHOOK}"})

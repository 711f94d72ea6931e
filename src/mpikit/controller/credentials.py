"""How to reach the API server, and as whom. Credentials that it refuses are read again."""

import logging
import math
import os
import threading
import time
from pathlib import Path
from typing import NamedTuple

import urllib3
from kubernetes import config
from kubernetes.client.configuration import Configuration
from kubernetes.client.rest import RESTClientObject

from mpikit.model.errors import MpikitError

_log = logging.getLogger(__name__)
_CONNECTIONS = 32
_SECONDS_BETWEEN_READS = 2  # A read may run an exec plugin.
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Session(NamedTuple):
    """One reading of the credentials. A certificate is part of a connection, so it has its own."""

    configuration: Configuration
    pool: urllib3.PoolManager
    namespace: str
    """The one that the process runs in, or that of its kubeconfig context."""
    context: str | None

    def authorization(self) -> dict[str, str]:
        token = self.configuration.auth_settings().get("BearerToken")  # Renews it, if due.
        return {"Authorization": str(token["value"]).strip()} if token else {}


class Credentials:
    """From `KUBECONFIG` if it is set, else the pod's service account, else ~/.kube/config."""

    def __init__(self) -> None:
        self.session = _read(context=None)
        self._lock = threading.Lock()
        self._read_at = -math.inf

    def read_again(self) -> None:
        """The context stays that of the start: `kubectl config use-context` moves no controller."""
        with self._lock:
            if time.monotonic() - self._read_at < _SECONDS_BETWEEN_READS:
                return
            try:
                self.session = _read(self.session.context)
                _log.info("read the credentials again")
            except MpikitError as error:
                _log.warning("%s", error)
            self._read_at = time.monotonic()


def _read(context: str | None) -> Session:
    configuration, file = Configuration(), os.environ.get("KUBECONFIG")
    configuration.connection_pool_maxsize = _CONNECTIONS
    try:
        if not file and "KUBERNETES_SERVICE_HOST" in os.environ:
            config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
            namespace = _OWN_NAMESPACE.read_text().strip()
        else:
            config.load_kube_config(  # type: ignore[no-untyped-call]
                file, context, configuration, persist_config=False
            )
            _, current = config.list_kube_config_contexts(file)  # type: ignore[no-untyped-call]
            context = context or current["name"]
            namespace = current["context"].get("namespace") or "default"
    except Exception as error:  # The loader lets YAML, type and key errors through.
        source = f"KUBECONFIG={file}" if file else "a service account or ~/.kube/config"
        raise MpikitError(
            f"cannot get the cluster's credentials from {source}: {error}\n"
            "point KUBECONFIG at a file that kubectl can use"
        ) from error
    return Session(configuration, RESTClientObject(configuration).pool_manager, namespace, context)

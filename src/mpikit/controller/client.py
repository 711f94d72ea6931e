"""Plain JSON to and from the API server, with a timeout on every request.

The `kubernetes` package supplies credentials and connections only. Its typed methods refuse
valid pod templates, and its watch and leader election can hang on a silent connection.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode

import urllib3
from kubernetes import config
from kubernetes.client.configuration import Configuration
from kubernetes.client.rest import RESTClientObject
from kubernetes.config.config_exception import ConfigException

from mpikit import __version__
from mpikit.controller.metrics import API_REQUESTS
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object

REQUEST_SECONDS = 30.0
"""As long as the slowest admission webhook may take."""

_CONNECT_SECONDS = 5.0
_WATCH_SECONDS = 20
_WATCH_GRACE_SECONDS = 5
_CONNECTIONS = 32
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")

Query = Mapping[str, str | int]


class UnreachableError(MpikitError):
    """No answer came. A write may or may not have happened."""


class ApiError(MpikitError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Client:
    def __init__(self, configuration: Configuration, namespace: str) -> None:
        configuration.connection_pool_maxsize = _CONNECTIONS
        self.namespace = namespace
        """The namespace that the process runs in, or that of its kubeconfig context."""
        self._configuration = configuration
        self._pool = RESTClientObject(configuration).pool_manager

    @staticmethod
    def from_environment() -> "Client":
        """Use `KUBECONFIG` if it is set, else the pod's service account, else ~/.kube/config."""
        configuration, file = Configuration(), os.environ.get("KUBECONFIG")
        try:
            if not file and "KUBERNETES_SERVICE_HOST" in os.environ:
                config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
                return Client(configuration, _OWN_NAMESPACE.read_text().strip())
            config.load_kube_config(  # type: ignore[no-untyped-call]
                file, client_configuration=configuration, persist_config=False
            )
            _, current = config.list_kube_config_contexts(file)  # type: ignore[no-untyped-call]
            return Client(configuration, current["context"].get("namespace") or "default")
        except Exception as error:  # The loader lets YAML, type and key errors through.
            source = f"KUBECONFIG={file}" if file else "a service account or ~/.kube/config"
            raise MpikitError(
                f"cannot get the cluster's credentials from {source}: {error}\n"
                "point KUBECONFIG at a file that kubectl can use"
            ) from error

    def request(
        self,
        method: str,
        path: str,
        body: Json = None,
        query: Query | None = None,
        timeout: float = REQUEST_SECONDS,
    ) -> Object:
        """A PATCH is a JSON patch if `body` is a list, else a merge patch.

        The server is given the timeout too, so that it drops what the caller has given up on.
        """
        query = {**(query or {}), "timeout": f"{int(timeout * 1000)}ms"}
        with self._transport():
            response = self._send(method, path, body, query, timeout)
            answer: Object = json.loads(response.read())
        return answer

    def watch(self, path: str, query: Query) -> Iterator[Object]:
        """Yield events until the server ends the watch. Silence beyond that is a failure."""
        query = {**query, "watch": 1, "allowWatchBookmarks": 1, "timeoutSeconds": _WATCH_SECONDS}
        with self._transport():
            response = self._send("GET", path, None, query, _WATCH_SECONDS + _WATCH_GRACE_SECONDS)
            try:
                for line in response:
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        status = event["object"]
                        raise ApiError(status.get("code", 0), status.get("message", ""))
                    yield event
            finally:
                response.close()

    def _send(
        self, method: str, path: str, body: Json, query: Query, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        patch_type = "json-patch+" if isinstance(body, list) else "merge-patch+"
        headers = {
            "Accept": "application/json",
            "Content-Type": f"application/{patch_type if method == 'PATCH' else ''}json",
            "User-Agent": f"mpikit/{__version__}",
        }
        if token := self._configuration.auth_settings().get("BearerToken"):  # Renews it, if due.
            headers["Authorization"] = str(token["value"])
        response = self._pool.urlopen(
            method,
            f"{self._configuration.host.rstrip('/')}{path}?{urlencode(query)}",
            body=None if body is None else json.dumps(body).encode(),
            headers=headers,
            timeout=urllib3.Timeout(connect=min(timeout, _CONNECT_SECONDS), total=timeout),
            retries=False,
            redirect=False,
            preload_content=False,
        )
        API_REQUESTS.labels(method, response.status).inc()
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise ApiError(response.status, _message(response.read()))
        return response

    @contextmanager
    def _transport(self) -> Iterator[None]:
        try:
            yield
        except ConfigException as error:
            raise UnreachableError(f"cannot renew the credentials: {error}") from error
        except (urllib3.exceptions.HTTPError, OSError, json.JSONDecodeError) as error:
            self._pool.clear()  # The idle connections took the same route.
            raise UnreachableError(f"no answer from {self._configuration.host}: {error}") from error


def _message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return body.decode(errors="replace").strip()

"""Plain JSON to and from the API server, with a timeout on every request.

The `kubernetes` package supplies credentials and connections only. Its typed methods refuse
valid pod templates, and its watch and leader election can hang on a silent connection.
"""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlencode

import urllib3
from kubernetes.config.config_exception import ConfigException

from mpikit import __version__
from mpikit.controller.credentials import Credentials, Session
from mpikit.controller.metrics import API_REQUESTS
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object, value_at

REQUEST_SECONDS = 30.0
"""As long as the slowest admission webhook may take."""

_CONNECT_SECONDS = 5.0
_WATCH_SECONDS = 20
_WATCH_GRACE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 600
_COLLECTION = re.compile(r"(/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/[^/]+)?/[^/]+).*")

Query = Mapping[str, str | int]


class UnreachableError(MpikitError):
    """No answer came, or the server did not let us in. A write may or may not have happened."""


class ApiError(MpikitError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def is_about_credentials(self) -> bool:
        """An empty token file, or an exec plugin that fails, leaves a client anonymous."""
        is_anonymous = self.code == HTTPStatus.FORBIDDEN and '"system:anonymous"' in str(self)
        return is_anonymous or self.code == HTTPStatus.UNAUTHORIZED


class _Pause(NamedTuple):
    """An answer with `Retry-After`. Until that time it is given again, with no request."""

    until: float
    code: int
    message: str


class Client:
    def __init__(self, credentials: Credentials) -> None:
        self.namespace = credentials.session.namespace
        self._credentials = credentials
        self._pauses: dict[tuple[str, str], _Pause] = {}
        """By method and collection: a webhook on one namespace's pods must not stall the rest."""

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
        with self._session(method, path) as session:
            response = self._send(session, method, path, body, query, timeout)
            answer: Object = json.loads(response.read())
        return answer

    def watch(self, path: str, query: Query) -> Iterator[Object]:
        """Yield events until the server ends the watch. Silence beyond that is a failure."""
        query = {**query, "watch": 1, "allowWatchBookmarks": 1, "timeoutSeconds": _WATCH_SECONDS}
        timeout = _WATCH_SECONDS + _WATCH_GRACE_SECONDS
        with self._session("GET", path) as session:
            response = self._send(session, "GET", path, None, query, timeout)
            try:
                for line in response:
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        status = event["object"]
                        error = ApiError(status.get("code", 0), status.get("message", ""))
                        seconds = value_at(status, ("details", "retryAfterSeconds"))
                        self._pause("GET", path, error, seconds)
                        raise error
                    yield event
            finally:
                response.close()

    def _send(
        self, session: Session, method: str, path: str, body: Json, query: Query, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        patch_type = "json-patch+" if isinstance(body, list) else "merge-patch+"
        headers = {
            "Accept": "application/json",
            "Content-Type": f"application/{patch_type if method == 'PATCH' else ''}json",
            "User-Agent": f"mpikit/{__version__}",
            **session.authorization(),
        }
        response = session.pool.urlopen(
            method,
            f"{session.configuration.host.rstrip('/')}{path}?{urlencode(query)}",
            body=None if body is None else json.dumps(body).encode(),
            headers=headers,
            timeout=urllib3.Timeout(connect=min(timeout, _CONNECT_SECONDS), total=timeout),
            retries=False,
            redirect=False,
            preload_content=False,
        )
        API_REQUESTS.labels(method, response.status).inc()
        if response.status < HTTPStatus.MULTIPLE_CHOICES:
            return response
        error = ApiError(response.status, _message(response.read()) or str(response.reason))
        with suppress(urllib3.exceptions.InvalidHeader):
            self._pause(method, path, error, urllib3.Retry().get_retry_after(response))
        raise error

    def _pause(self, method: str, path: str, error: ApiError, seconds: float | None) -> None:
        if seconds:
            until = time.monotonic() + min(seconds, _LONGEST_PAUSE_SECONDS)
            self._pauses[_route(method, path)] = _Pause(until, error.code, str(error))

    @contextmanager
    def _session(self, method: str, path: str) -> Iterator[Session]:
        """Nothing is sent twice: every caller tries again, once it knows that it still leads."""
        pause = self._pauses.get(_route(method, path))
        if pause and time.monotonic() < pause.until:
            raise ApiError(pause.code, pause.message)
        session = self._credentials.session
        host = session.configuration.host
        try:
            yield session
        except ApiError as error:
            if not error.is_about_credentials:
                raise
            self._credentials.read_again()
            raise UnreachableError(f"{host} refuses the credentials: {error}") from error
        except ConfigException as error:
            raise UnreachableError(f"cannot renew the credentials: {error}") from error
        except (urllib3.exceptions.HTTPError, OSError, json.JSONDecodeError) as error:
            session.pool.clear()  # The idle connections took the same route.
            if isinstance(error, urllib3.exceptions.SSLError):  # Either side's certificate.
                self._credentials.read_again()
            raise UnreachableError(f"no answer from {host}: {error}") from error


def _route(method: str, path: str) -> tuple[str, str]:
    return method, _COLLECTION.sub(r"\1", path)


def _message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return body.decode(errors="replace").strip()

"""The API server of the current kubeconfig context, as `fit --live` reads it."""

import time
from collections.abc import Mapping
from http import HTTPStatus

from mpikit.controller.client import ApiError, Client
from mpikit.controller.credentials import Credentials
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.operations.snapshots.listing import ForbiddenError, NotServedError

_PAUSES = (1, 2, 4, 8, 16)
"""Seconds to wait, each time that a busy server asks for it."""


class LiveCluster:
    def __init__(self) -> None:
        self._client = Client(Credentials())
        self.namespace = self._client.namespace

    def get(self, path: str, query: Mapping[str, str | int]) -> Object:
        pauses = iter(_PAUSES)
        while True:
            try:
                return self._client.request("GET", path, query=query)
            except ApiError as error:
                if error.code == HTTPStatus.FORBIDDEN:
                    raise ForbiddenError(path) from error
                if error.code == HTTPStatus.NOT_FOUND:
                    raise NotServedError(path) from error
                pause = next(pauses, None) if error.code == HTTPStatus.TOO_MANY_REQUESTS else None
                if pause is None:
                    raise MpikitError(f"cannot list {path}: {error}") from error
                time.sleep(pause)

"""The webhooks as a process: it serves TLS, follows its files, and stops cleanly."""

import asyncio
import gc
import json
import logging
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from aiohttp import web

from mpikit import __version__
from mpikit.controller.health import serving_health
from mpikit.controller.reloading import Reloading
from mpikit.model.errors import MpikitError
from mpikit.model.settings import Settings
from mpikit.operations.configuration import Configuration
from mpikit.operations.configuring import cluster_configuration
from mpikit.policies import parse_policy
from mpikit.webhooks.metrics import REQUESTS, SECONDS
from mpikit.webhooks.reviews import WEBHOOKS, BadReviewError
from mpikit.webhooks.tls import reloading_certificate

MOST_BYTES = 8 * 2**20
"""An update holds the job twice, and the API server takes no more than 3 MiB of one."""

_log = logging.getLogger(__name__)
_TICK_SECONDS = 0.25
_REQUEST_SECONDS = 30  # The longest that an API server waits for a webhook.
_IDLE_SECONDS = 120  # Above the API server's 90, so that it is never we who hang up.
_THREADS = 4  # They cost speed, so only a large request gets one, not to hold up the rest.
_LARGE_BYTES = 64 * 1024


class WebhookOptions(NamedTuple):
    address: tuple[str, int]
    certificate_file: str
    key_file: str
    settings: Settings
    policy_file: str | None
    converts: bool
    health_address: tuple[str, int] | None


class WebhookServer:
    def __init__(self, options: WebhookOptions) -> None:
        self._options = options
        policy_files = [options.policy_file] if options.policy_file else []
        self._configuration = Reloading("policy", policy_files, self._configured)
        self._certificate = reloading_certificate(options.certificate_file, options.key_file)
        self._threads = ThreadPoolExecutor(_THREADS)
        self._unready: str | None = "starting"
        self._ticked_at = time.monotonic()

    def run(self, stopping: threading.Event) -> None:
        _log.info("starting", extra={"version": __version__, "conversion": self._options.converts})
        gc.freeze()  # A full collection would otherwise walk every module, in mid-request.
        with ExitStack() as stack:
            stack.enter_context(self._threads)
            if address := self._options.health_address:
                stack.enter_context(serving_health(address, self._unhealthy, lambda: self._unready))
            asyncio.run(self._serve(stopping))
        _log.info("stopped")

    async def _serve(self, stopping: threading.Event) -> None:
        application = web.Application(client_max_size=MOST_BYTES)
        for name in WEBHOOKS:
            if name != "convert" or self._options.converts:
                application.router.add_post(f"/{name}", partial(self._handle, name))
        runner = web.AppRunner(
            application, access_log=None, keepalive_timeout=_IDLE_SECONDS, shutdown_timeout=10
        )
        await runner.setup()
        try:
            await self._listen(runner)
            self._unready = None
            while not stopping.is_set():
                self._ticked_at = time.monotonic()
                self._configuration.current()
                self._certificate.current()
                await asyncio.sleep(_TICK_SECONDS)
        finally:
            self._unready = "stopping"
            await runner.cleanup()

    async def _listen(self, runner: web.AppRunner) -> None:
        host, port = self._options.address
        try:
            await web.TCPSite(runner, host, port, ssl_context=self._certificate.value).start()
        except OSError as error:
            raise MpikitError(f"cannot listen on {host}:{port}: {error.strerror}") from error
        _log.info("listening", extra={"address": f"{host}:{port}"})

    async def _handle(self, name: str, request: web.Request) -> web.Response:
        result = "bad-request"
        try:
            with SECONDS.labels(name).time():
                async with asyncio.timeout(_REQUEST_SECONDS):
                    body = await request.read()
                answer, loop = partial(self._answer, name, body), asyncio.get_running_loop()
                is_large = len(body) > _LARGE_BYTES
                result, text = (
                    await loop.run_in_executor(self._threads, answer) if is_large else answer()
                )
            return web.json_response(text=text)
        except BadReviewError as error:
            raise web.HTTPBadRequest(text=f"{error}\n") from None
        except (TimeoutError, ConnectionError):
            raise web.HTTPRequestTimeout from None
        finally:
            REQUESTS.labels(name, result).inc()

    def _answer(self, name: str, body: bytes) -> tuple[str, str]:
        result, review = WEBHOOKS[name].review(body, self._configuration.value)
        return result, json.dumps(review)

    def _configured(self, content: bytes | None = None) -> Configuration:
        """Refusals cite the policy by its bare name: its folder means nothing to a job's author."""
        options = self._options
        name = os.path.basename(options.policy_file or "")
        policy = None if content is None else parse_policy(name, content)
        return cluster_configuration(options.settings, policy, options.converts)

    def _unhealthy(self) -> str | None:
        is_stuck = time.monotonic() - self._ticked_at > _REQUEST_SECONDS
        return "the event loop is stuck" if is_stuck else None

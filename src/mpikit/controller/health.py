"""`/healthz`, `/readyz` and `/metrics`, over plain HTTP."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeAlias

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from mpikit.model.errors import MpikitError

Check: TypeAlias = Callable[[], str | None]
"""Returns what is wrong, or None."""


@contextmanager
def serving_health(address: tuple[str, int], healthy: Check, ready: Check) -> Iterator[None]:
    """Serve from a thread of its own, which still answers when the rest is stuck."""
    application = web.Application()
    application.router.add_get("/healthz", partial(_probe, healthy))
    application.router.add_get("/readyz", partial(_probe, ready))
    application.router.add_get("/metrics", make_aiohttp_handler())
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    with ExitStack() as stack:
        loop = asyncio.new_event_loop()
        stack.callback(loop.close)
        loop.run_until_complete(runner.setup())
        stack.callback(lambda: loop.run_until_complete(runner.cleanup()))
        try:
            loop.run_until_complete(web.TCPSite(runner, *address).start())
        except OSError as error:
            message = f"cannot listen on {address[0]}:{address[1]}: {error.strerror}"
            raise MpikitError(message) from error
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)
        yield


async def _probe(check: Check, _: web.Request) -> web.Response:
    if problem := check():
        raise web.HTTPServiceUnavailable(text=f"{problem}\n")
    return web.Response(text="ok\n")

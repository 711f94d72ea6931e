"""What the commands that run in a cluster have in common."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from mpikit.model.errors import missing_extra

_EXTRA = (
    "aiohttp",
    "cryptography",
    "kubernetes",
    "prometheus_client",
    "pythonjsonlogger",
    "urllib3",
)


def add_serving_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("observing the process")
    group.add_argument(
        "--health-address",
        type=address,
        metavar="HOST:PORT",
        help="serve /healthz, /readyz and /metrics; :8080 is every interface",
    )
    group.add_argument(
        "--log-level",
        choices=("debug", "info", "warning", "error"),
        default="info",
        help="of the JSON lines on stderr (default: %(default)s)",
    )


def address(text: str) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isascii() and port.isdigit() and len(port) < 6 and int(port) < 2**16):
        raise argparse.ArgumentTypeError(f"expected HOST:PORT or :PORT, found {text!r}")
    return host.strip("[]"), int(port)


@contextmanager
def needing_controller_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _EXTRA:
            raise
        raise missing_extra("controller") from error

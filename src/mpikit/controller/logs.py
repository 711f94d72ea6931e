"""Structured logs: one JSON object a line, on stderr.

Fields go in `extra`: `log.info("created", extra={"job": "team/pi"})`.
"""

import logging
import threading

from pythonjsonlogger.json import JsonFormatter


def configure_logging(level: str) -> None:
    """`level` applies to mpikit. Libraries speak only to warn, and in the same format."""
    for number in logging.getLevelNamesMapping().values():
        logging.addLevelName(number, logging.getLevelName(number).lower())
    keys = {"levelname": "level", "exc_info": "traceback"}
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(["levelname", "message"], rename_fields=keys, timestamp="time")
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    threading.excepthook = lambda crash: logging.error(
        "a thread has died", exc_info=crash.exc_value
    )
    logging.getLogger("mpikit").setLevel(level.upper())

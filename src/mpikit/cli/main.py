"""The entry point: picks the command, and turns every way of stopping into an exit status."""

import gc
import os
import sys
from collections.abc import Sequence

from mpikit.cli.output import Status, tell
from mpikit.cli.parser import parser_for
from mpikit.model.errors import MpikitError

_INTERRUPTED = 130  # What a shell reports for SIGINT,
_PIPE_CLOSED = 141  # and for SIGPIPE.
_SERVERS = {"controller", "server", "webhook"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Without `argv`, the process is taken to exist for nothing else."""
    if "_ARGCOMPLETE" in os.environ:
        from mpikit.cli.completion import complete_for_shell

        complete_for_shell()
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is not None or _SERVERS.intersection(words[:1]):
        return _status_of(words)
    gc.set_threshold(100_000)  # Manifests are trees, so a short run has few cycles to find.
    status = _status_of(words)
    gc.freeze()  # Or Python would search every object once more on its way out.
    return status


def krm() -> int:
    """The program `mpikit-krm`."""
    return main(["krm", *sys.argv[1:]])


def _status_of(words: list[str]) -> int:
    try:
        status = _run(words)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_stdout()
        return _PIPE_CLOSED
    except MpikitError as error:
        tell(f"mpikit: {error}")
        return Status.COULD_NOT_RUN
    except MemoryError:
        tell("mpikit: out of memory; split the largest files, or allow the process more")
        return Status.COULD_NOT_RUN
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        tell(f"mpikit: {place}{error.strerror or error}")
        _discard_stdout()
        return Status.COULD_NOT_RUN
    return int(status)


def _run(words: list[str]) -> int:
    if sys.stdout is None:
        raise MpikitError("stdout is closed; redirect it to /dev/null instead")
    try:
        arguments = parser_for(words).parse_args(words)
    except SystemExit as stop:  # --help, --version or a usage error.
        return Status.COULD_NOT_RUN if stop.code else Status.FINE
    status: int = arguments.run(arguments)
    return status


def _discard_stdout() -> None:
    """Python flushes stdout once more at exit, and would print the same failure as a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

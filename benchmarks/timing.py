"""Timing whole commands, as their users meet them."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

MPIKIT = str(Path(sys.executable).with_name("mpikit"))

# A child's peak memory starts at that of the process that spawns it, so a tiny one does.
_STOPWATCH = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
wall = time.perf_counter() - start
print(os.waitstatus_to_exitcode(status), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Command(NamedTuple):
    words: Sequence[str | Path]
    environment: Mapping[str, str] = {}
    folder: Path | None = None
    prepare: Callable[[], object] = lambda: None
    """What happens before each run, and is not timed."""


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Seconds, of all its processes together."""
    megabytes: float
    """The peak of its largest process."""


def measure(command: Command) -> Cost:
    """Run a command once. Findings are fine; any other failure ends the benchmark."""
    command.prepare()
    stopwatch = [sys.executable, "-IS", "-c", _STOPWATCH, *command.words]
    environment = {**os.environ, "MPIKIT_NO_CACHE": "1", **command.environment}
    result = subprocess.run(stopwatch, env=environment, cwd=command.folder, capture_output=True)
    crashed = b"Traceback (most recent call last)" in result.stderr
    if crashed or result.stdout.split()[0] not in (b"0", b"1"):
        words = " ".join(map(str, command.words[:8]))
        sys.exit(f"{words} failed:\n{result.stderr[-2000:].decode(errors='replace')}")
    _, wall, cpu, peak = map(float, result.stdout.split())
    return Cost(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def interleaved(commands: Mapping[str, Command], rounds: int) -> dict[str, list[Cost]]:
    """Run the commands in turn, so that a noisy minute costs each the same."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(measure(command))
    return costs


def median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))

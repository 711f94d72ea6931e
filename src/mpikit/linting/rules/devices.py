"""Ranks against devices."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.devices import accelerators
from mpikit.linting.launch.dialects import LAUNCHERS
from mpikit.linting.launch.placement import Placement
from mpikit.linting.launch.pointing import at_option, sizing_of
from mpikit.linting.launch.process import SHELLS
from mpikit.linting.launch.rank_settings import rank_process
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word, whole_number
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.wording import counted

_NCCL_TEST = (
    r"(?:all_gather|all_reduce|alltoallv?|broadcast|gather|hypercube|reduce|reduce_scatter"
    r"|scatter|sendrecv)_perf(?:_mpi)?"
)
_DEVICE_OPTIONS = {"-g": "gpus", "--ngpus": "gpus", "-t": "threads", "--nthreads": "threads"}
_STARTERS = frozenset({*LAUNCHERS, *SHELLS, "torchrun", "accelerate", "ray"})
_MAY_USE_SEVERAL = r"(?i)gpu|device|nproc|parallel|distributed\.(?:run|launch)|jax|vllm|\.sh\b"


class _Appetite(NamedTuple):
    """What each rank of an NCCL or RCCL test takes."""

    gpus: int | None
    """None where a variable hides it."""
    word: Word | None
    """The option that raises it above 1."""


@rule("ranks-exceed-gpus", Severity.WARNING, about=["limits"])
def ranks_exceed_gpus(job: Job) -> Iterator[Problem]:
    """A worker's ranks need more GPUs than it has.

    Most programs take the GPU that has their local rank's number, so the extra ranks die on
    a device that does not exist. Each rank of the NCCL and RCCL tests takes `-g` times `-t`
    of them. Ignore this for a program whose ranks share a GPU.

    This is a hint where only the slots are known, and not how many of them are used.
    """
    devices = accelerators(job.worker) if job.worker else None
    if not devices or not devices.one_for_each_rank:
        return
    working, held = startup_of(job).working, devices.amount
    crowded = f"but holds {held} {devices.resource}"
    hint = f"run {held} on each worker, or give each worker a GPU for each rank"
    for placement in working:
        if (placement.ranks or 0) > placement.slots and not placement.oversubscribes:
            return  # It does not start, as ranks-exceed-slots says.
        ranks, appetite = placement.busiest or 0, _appetite(placement)
        if ranks > held:
            problem = _at_cause(job, placement, f"a worker runs {ranks} ranks {crowded}", hint)
        elif appetite and appetite.word and ranks * (appetite.gpus or 0) > held:
            problem = Problem(
                appetite.word.at,
                f"a worker runs {counted(ranks, 'rank')} of {appetite.gpus} GPUs each {crowded}",
                f"let each rank drive {held // ranks}, or run fewer ranks on each worker",
                excerpt=appetite.word.excerpt(),
            )
        else:
            continue
        yield problem._replace(because=(*sizing_of(job), devices.at))
        return
    if (job.known_slots or 0) > held and not any(placement.shares for placement in working):
        message = f"a worker has {job.known_slots} slots {crowded}"
        at, because = job.path_of("slots_per_worker"), (*sizing_of(job), devices.at)
        yield Problem(at, message, hint, because=because, severity=Severity.HINT)


@rule("gpus-without-ranks", Severity.WARNING, about=["limits"])
def gpus_without_ranks(job: Job) -> Iterator[Problem]:
    """A worker holds more GPUs than its ranks use.

    A program that takes one GPU for each rank leaves the others idle. Ignore this where each
    rank drives several GPUs, or starts a process for each.

    This is a hint where the command suggests as much: a script, another launcher, or an
    argument about devices.
    """
    devices = accelerators(job.worker) if job.worker else None
    startup = startup_of(job)
    working = startup.working if devices else ()
    if not devices or not working or not all(placement.shares for placement in working):
        return
    placement = max(working, key=lambda placement: placement.busiest or 0)
    ranks = placement.busiest or 0
    if ranks >= devices.amount:
        return
    appetites = list(map(_appetite, working))
    used = max(
        (each.busiest or 0) * ((appetite.gpus or devices.amount) if appetite else 1)
        for each, appetite in zip(working, appetites, strict=True)
    )
    if used >= devices.amount:
        return
    is_plain = all(appetites) or not any(map(_may_use_several, working))
    sees_all = len(startup.placements) == len(startup.launches)
    yield _at_cause(
        job,
        placement,
        f"a worker holds {devices.amount} {devices.resource} but runs ranks for {used}",
        f"run {devices.amount} ranks on each worker, unless each rank uses several devices",
    )._replace(
        because=(*sizing_of(job), devices.at),
        severity=None if is_plain and sees_all and devices.one_for_each_rank else Severity.HINT,
    )


def _may_use_several(placement: Placement) -> bool:
    words = [word for program in placement.launch.programs for word in program]
    return any(
        word.basename in _STARTERS or not word.is_known or re.search(_MAY_USE_SEVERAL, word.text)
        for word in words
    )


def _appetite(placement: Placement) -> _Appetite | None:
    """Return what a rank takes, if the program is one of the NCCL or RCCL tests."""
    calls = [program := placement.launch.programs[0]]
    if any(word.basename in SHELLS for word in program):
        calls += [command.words for command in rank_process(program).commands]
    for words in reversed(calls):
        for index, word in enumerate(words):
            if "_perf" in word.text and re.fullmatch(_NCCL_TEST, word.basename):
                return _asked_for(placement.launch, words[index + 1 :])
    return None


def _asked_for(launch: Launch, arguments: Sequence[Word]) -> _Appetite:
    counts: dict[str, tuple[int | None, Word]] = {}
    for word, following in zip(arguments, [*arguments[1:], None], strict=False):
        text = word.text
        option, value = text.partition("=")[::2] if text.startswith("--") else (text[:2], text[2:])
        if option in _DEVICE_OPTIONS:
            last = word if value or not following else following._replace(start=word.start)
            count = whole_number(launch.expanded(value or last.text) or "")
            counts[_DEVICE_OPTIONS[option]] = count, last
    gpus, cause = 1, None
    for count, word in counts.values():
        if count is None:
            return _Appetite(None, None)
        gpus, cause = gpus * count, cause or (word if count > 1 else None)
    return _Appetite(gpus, cause)


def _at_cause(job: Job, placement: Placement, message: str, hint: str) -> Problem:
    """Point at what decides how many ranks a worker gets."""
    if placement.limit:
        return at_option(placement.limit, message, hint)
    if placement.total and placement.busiest != job.known_slots:
        return at_option(placement.total, message, hint)
    return Problem(job.path_of("slots_per_worker"), message, hint)

"""What horovodrun and deepspeed make of their hosts and options."""

import re
from collections.abc import Iterator

from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.dialects import DEEPSPEED, HOROVOD, OPEN_MPI
from mpikit.linting.launch.placement import host_list, uses_the_hostfile
from mpikit.linting.launch.pointing import at_option, at_word, sizing_of, unless_doubtful
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import is_literal, shown, whole_number
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_FILTERS = ("include", "exclude")
_EXCLUSIVE = {
    HOROVOD.name: (
        *(("host", "hostfile"), ("host", "host-discovery-script")),
        *(("hostfile", "host-discovery-script"), ("gloo", "mpi")),
    ),
    DEEPSPEED.name: (
        _FILTERS,
        *((count, choice) for count in ("num_nodes", "ppn") for choice in _FILTERS),
    ),
}
_MPI_BACKENDS = frozenset({"openmpi", "mpich", "impi", "mvapich"})


@rule("invalid-host-list", Severity.ERROR)
def invalid_host_list(job: Job) -> Iterator[Problem]:
    """A list of hosts is not in the form that its launcher reads.

    horovodrun's `-H` needs `HOST:SLOTS` for every host, with commas between them; for Open MPI
    the slots are optional. deepspeed's `--include` and `--exclude` take `HOST@HOST:0,1`, where
    each host is spelt as in the hostfile and the numbers are its slots, counted from 0.
    """
    for launch in startup_of(job).launches:
        for name in _FILTERS if launch.dialect is DEEPSPEED else ("host",):
            option = launch.last.get(name)
            if option and option.values and is_literal(option.value):
                is_filter = name in _FILTERS
                problem = _in_filter(job, launch, option) if is_filter else _in_list(launch, option)
                if problem:
                    yield problem._replace(severity=problem.severity or unless_doubtful(launch))


def _in_list(launch: Launch, option: Option) -> Problem | None:
    if re.fullmatch(r"[A-Z_]+|<[^<>]+>", option.value):  # A marker that sed will replace.
        return None
    if launch.dialect is HOROVOD:
        entries = (entry.strip() for entry in option.value.split(","))
        wrong = next((each for each in entries if not re.fullmatch(r"[\w.-]+:\d+", each)), None)
    elif launch.dialect is OPEN_MPI:
        entries = (entry for entry in option.value.split(",") if entry.count(":") == 1)
        wrong = next((each for each in entries if not re.search(r":(\d+|\*|auto)$", each)), None)
    else:
        return None
    program = launch.programs[0][0] if launch.programs else None
    if program and re.fullmatch(r",?[\w.-]+:\d+(,.*)?", program.text):
        message = f"{launch.command.name} takes {shown(program.text)} for the program to run"
        return at_word(program, message, "put commas between the hosts, and no spaces")
    if wrong is None:
        return None
    message = f"{launch.command.name} cannot read {shown(wrong)} as a host with its slots"
    return at_option(option, message, "write each host as HOST:SLOTS, with commas between them")


def _in_filter(job: Job, launch: Launch, option: Option) -> Problem | None:
    for entry in filter(None, option.value.split("@")):
        host, colon, slots = entry.partition(":")
        numbers = [whole_number(slot.strip()) for slot in slots.split(",")] if colon else []
        if "," in host or None in numbers:
            message = f"deepspeed cannot read {shown(entry)} as one host with its slots"
            return at_option(option, message, "write HOST@HOST, or HOST:0,1@HOST:0,1")
        if not (job.worker and uses_the_hostfile(launch)):
            continue
        if not _may_be_listed(job, host):
            message = f"deepspeed does not find {shown(host)} in the hostfile"
            problem = at_option(option, message, "spell each host as /etc/mpi/hostfile does")
            return problem._replace(because=(("metadata", "name"), job.path_of("workers")))
        highest = max(filter(None, numbers), default=0)
        if job.known_slots and highest >= job.known_slots:
            message = f"a worker has no slot {highest}: they count from 0 to {job.known_slots - 1}"
            problem = at_option(option, message, "name lower slots, or raise slotsPerWorker")
            return problem._replace(because=sizing_of(job), severity=Severity.WARNING)
    return None


def _may_be_listed(job: Job, host: str) -> bool:
    pod, dot, _ = host.partition(".")
    if not job.name or host.isupper():
        return True
    if job.uses_ssh != bool(dot):  # Only v2beta1 lists its hosts with their domain.
        return False
    index = whole_number(pod.removeprefix(f"{job.name}-worker-"))
    is_worker = index is not None and index < (job.known_workers or index + 1)
    return is_worker or (pod == f"{job.name}-launcher" and bool(job.launcher_is_worker))


@rule("conflicting-launch-options", Severity.ERROR)
def conflicting_launch_options(job: Job) -> Iterator[Problem]:
    """horovodrun or deepspeed gets options that it refuses together.

    horovodrun takes its hosts from one source, and in elastic mode needs two of them and a
    `--min-np` within `--max-np`. deepspeed takes either counts (`--num_nodes`, `--num_gpus`) or
    one of `--include` and `--exclude`, and none of these with an MPI as its `--launcher`.
    """
    for launch in startup_of(job).launches:
        if not launch.is_mpirun and (problem := next(_conflicts(launch), None)):
            yield problem._replace(severity=problem.severity or unless_doubtful(launch))


def _conflicts(launch: Launch) -> Iterator[Problem]:
    # deepspeed takes -1 and an empty word for "not given", and a variable may hold either.
    given = {
        name: option
        for name, option in launch.last.items()
        if not option.values or (option.value not in ("", "-1") and is_literal(option.value))
    }
    for first, second in _EXCLUSIVE[launch.dialect.name]:
        if first in given and second in given:
            yield _refused_with(launch, given[second], given[first].spelling)
    backend = given.get("launcher")
    if backend and backend.value.lower() in _MPI_BACKENDS:
        for name in sorted(given.keys() & {"num_nodes", "ppn", *_FILTERS}):
            problem = _refused_with(launch, given[name], f"--launcher {backend.value}")
            yield problem._replace(severity=Severity.WARNING)  # On one host, it uses no launcher.
    if "elastic_training" in given and "master_addr" not in launch.last and launch.is_complete:
        message = "deepspeed's elastic training needs --master_addr"
        yield at_option(given["elastic_training"], message, "name the first worker there")
    if least := given.get("min-np"):
        most = launch.number(given.get("max-np"))
        if most and (launch.number(least) or 0) > most:
            yield at_option(least, f"{least.spelling} is above the maximum of {most}", "lower it")
        if "host" in given and len(host_list(given["host"])) < 2:
            message = f"{least.spelling} makes the job elastic, which needs two hosts or more"
            yield at_option(least, message, "remove it, or list more hosts")


def _refused_with(launch: Launch, option: Option, other: str) -> Problem:
    message = f"{launch.command.name} refuses {option.spelling} together with {other}"
    return at_option(option, message, "keep one of them")


@rule("deepspeed-runs-locally", Severity.WARNING)
def deepspeed_runs_locally(job: Job) -> Iterator[Problem]:
    """deepspeed has one host to use, and so runs on the launcher.

    It takes a single host for the machine that it is started on, whatever the hostfile calls
    it. The ranks find no GPU there, and the worker idles. `--force_multi` makes it log in.
    """
    for launch in startup_of(job).launches:
        if launch.dialect is not DEEPSPEED or not job.worker or job.launcher_is_worker:
            continue
        is_told = "force_multi" in launch.last or "no_ssh" in launch.last
        if is_told or not (launch.is_complete and uses_the_hostfile(launch)):
            continue
        if _chooses_one_host(job, launch):
            words = (launch.word.text, "--force_multi")
            yield at_word(
                launch.word,
                "with one host to use, deepspeed runs on the launcher and not on that worker",
                "add --force_multi",
            )._replace(
                fix=launch.word.replaced(job.launcher, words, safe=False), because=sizing_of(job)
            )


def _chooses_one_host(job: Job, launch: Launch) -> bool:
    included, excluded = (_entries(launch.last.get(name)) for name in _FILTERS)
    dropped = {entry for entry in excluded if ":" not in entry and _may_be_listed(job, entry)}
    counts = (launch.number(launch.last.get("num_nodes")), (job.known_workers or 0) - len(dropped))
    return len(included) == 1 or 1 in counts


def _entries(option: Option | None) -> list[str]:
    return option.value.split("@") if option and option.value and is_literal(option.value) else []

"""Ranks against slots."""

from collections.abc import Iterator

from mpikit.linting.launch.dialects import HOROVOD, LAUNCHERS, OPEN_MPI
from mpikit.linting.launch.placement import Placement, place
from mpikit.linting.launch.pointing import at_option, at_word, sizing_of, unless_doubtful
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.rule import Problem, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Replicas, Units
from mpikit.model.wording import counted


@rule("ranks-exceed-slots", Severity.ERROR)
def ranks_exceed_slots(job: Job) -> Iterator[Problem]:
    """The launcher asks for more ranks than its hosts have slots.

    The job waits for its workers, and then Open MPI or Horovod refuses to start it. The
    hostfile has `slotsPerWorker` slots for each worker. Intel MPI and MPICH start the ranks
    anyway, as Open MPI does with `--oversubscribe`, so those are not reported.

    This is a warning where the call may be skipped, or its environment cannot be seen.
    """
    if job.known_slots == 0 and job.worker:
        hint = "set it to the number of ranks that each worker runs"
        yield Problem(job.path_of("slots_per_worker"), "no worker has a slot for a rank", hint)
    if isinstance(job.sizing, Units) and job.slots_per_worker is None:
        yield from _beyond_units(job, job.sizing)
    for placement in startup_of(job).placements:
        launch = placement.launch
        if problem := _beyond_limit(placement) or _beyond_slots(placement) or _uncounted(placement):
            doubtful = (
                launch.is_doubtful
                or "host-discovery-script" in launch.last  # It waits for workers to be added.
                or _depends_on_release(placement)
                or not all(word.is_known for o in launch.all("np") for word in o.values)
            )
            yield problem._replace(
                because=sizing_of(job), severity=Severity.WARNING if doubtful else None
            )
        elif not launch.is_mpirun and (problem := _waits_for_more(placement)):
            yield problem._replace(because=sizing_of(job), severity=Severity.WARNING)


def _depends_on_release(placement: Placement) -> bool:
    """Tell a limit for each host that some releases of Open MPI take for a mere maximum."""
    ranks, last = placement.ranks or 0, placement.launch.last
    room = min(placement.slots, placement.hosts * (placement.per_host or 0))
    return bool(placement.total and 0 < ranks <= room) or ("ppn" in last and "map-by" in last)


def _waits_for_more(placement: Placement) -> Problem | None:
    launch = placement.launch
    for name, noun, most in (
        ("num_nodes", "nodes", placement.hosts),
        ("min-np", "ranks", placement.slots),
    ):
        option = launch.last.get(name)
        if option and (asked := launch.number(option) or 0) > most:
            message = f"{launch.command.name} asks for {asked} {noun} but the job has {most}"
            return at_option(option, message, f"lower {option.spelling}, or add workers")
    return None


def _beyond_units(job: Job, units: Units) -> Iterator[Problem]:
    """There is a slot for each unit, even where the number of workers is not known."""
    on_one_node = job._replace(sizing=Replicas(1), slots_per_worker=units.total)
    for launch in startup_of(job).launches:
        whole = place(launch, on_one_node) if "host" not in launch.last else None
        if whole and whole.total and not whole.oversubscribes and (whole.ranks or 0) > whole.slots:
            yield at_option(
                whole.total,
                f"{launch.command.name} asks for {whole.ranks} ranks but the job has "
                f"{counted(whole.slots, 'slot')}, one for each unit",
                f"ask for {whole.slots}, or raise {job.path_of('total')[-1]}",
            )._replace(because=(job.path_of("total"),), severity=unless_doubtful(launch))


def _beyond_limit(placement: Placement) -> Problem | None:
    launch, hosts, count, ranks = (
        placement.launch,
        placement.hosts,
        placement.total,
        placement.ranks,
    )
    limit, per_host = placement.limit, placement.per_host
    if not (launch.dialect is OPEN_MPI and count and ranks and limit and per_host):
        return None
    if ranks <= hosts * per_host * len(launch.programs):
        return None
    return at_option(
        count,
        f"{launch.command.name} asks for {ranks} ranks, but {limit.spelling} allows {per_host} "
        f"on each of {hosts} hosts",
        f"use {count.spelling} {hosts * per_host}, allow more on each host, or add workers",
    )


def _beyond_slots(placement: Placement) -> Problem | None:
    if placement.oversubscribes or not placement.ranks:
        return None
    launch, hosts, slots = placement.launch, placement.hosts, placement.slots
    count, ranks = placement.total, placement.ranks
    limit, per_host = placement.limit, placement.per_host
    name = launch.command.name
    if count and ranks > slots:
        if "host" in launch.last:
            listed = counted(slots, "slot")
            message = f"{name} asks for {ranks} ranks but its list of hosts has {listed}"
            return at_option(count, message, "give each host its slots, as in HOST:4")
        return at_option(
            count,
            f"{name} asks for {ranks} ranks but the job has {counted(slots, 'slot')} "
            f"({hosts} x slotsPerWorker {slots // hosts})",
            f"ask for {slots}, or raise slotsPerWorker or the number of workers",
        )
    is_capped = "ppn" in launch.last and "map-by" in launch.last  # Then -N is only a maximum.
    shares = zip(placement.capacities, placement.shares, strict=False)
    fewest = next((capacity for capacity, share in shares if share > capacity), None)
    if not (limit and per_host and fewest) or is_capped:
        return None
    if "host" in launch.last:
        message = f"{name} puts {per_host} ranks on a host that is listed with {fewest}"
        return at_option(limit, message, f"give each host its slots, as in HOST:{per_host}")
    return at_option(
        limit,
        f"{name} puts {per_host} ranks on each worker but slotsPerWorker is {fewest}",
        f"set slotsPerWorker to {per_host}, or put {fewest} on each",
    )


def _uncounted(placement: Placement) -> Problem | None:
    """In `a : b`, a program without a count takes every slot, and leaves none to the others."""
    launch = placement.launch
    if placement.oversubscribes or placement.limit or launch.dialect is not OPEN_MPI:
        return None
    if len(launch.programs) < 2 or len(launch.all("np")) >= len(launch.programs):
        return None
    message = f"one of these programs has no count, so it asks for all {placement.slots} slots"
    return at_word(launch.programs[-1][0], message, "give each program its own -np")


@rule("workers-without-ranks", Severity.WARNING)
def workers_without_ranks(job: Job) -> Iterator[Problem]:
    """The launcher starts so few ranks that whole workers get none.

    Ranks fill one worker's slots before they go to the next. The remaining workers hold
    their resources and do nothing. A single rank may start others itself, so that is a hint.
    """
    startup = startup_of(job)
    working = startup.working
    if not working or len(startup.placements) < len(startup.launches):
        return
    hosts = (job.known_workers or 0) + (job.launcher_is_worker is True)
    widest = max(working, key=lambda placement: placement.hosts)
    if (nodes := widest.launch.last.get("num_nodes")) and 1 < widest.hosts < hosts:
        message = f"deepspeed uses only {widest.hosts} of {hosts} hosts"
        hint = f"ask for {hosts}, or use fewer workers"
        yield at_option(nodes, message, hint)._replace(because=sizing_of(job))
    if any(p.hosts_used in (None, p.hosts) or _grows(p) for p in working):
        return
    placement = max(working, key=lambda placement: placement.hosts_used or 0)
    if placement.total:
        filling = "1 rank fills" if placement.ranks == 1 else f"{placement.ranks} ranks fill"
        yield at_option(
            placement.total,
            f"{filling} only {placement.hosts_used} of {placement.hosts} hosts",
            f"ask for {placement.slots}, spread the ranks over the hosts, or use fewer workers",
        )._replace(because=sizing_of(job), severity=Severity.HINT if placement.ranks == 1 else None)


def _grows(placement: Placement) -> bool:
    return placement.launch.dialect is HOROVOD and "host-discovery-script" in placement.launch.last


@rule("nested-launcher", Severity.WARNING)
def nested_launcher(job: Job) -> Iterator[Problem]:
    """mpirun starts another launcher on every rank.

    Each copy of `horovodrun`, `deepspeed` or `mpirun` starts a whole set of processes, and
    they compete for the same devices and ports. With one rank on each worker that can be
    meant, so it is a hint.
    """
    for placement in startup_of(job).placements:
        program = placement.launch.programs[0][0]
        if program.basename in LAUNCHERS and (placement.ranks or 0) > 1:
            yield at_word(
                program,
                f"each of {placement.ranks} ranks starts its own {program.basename}",
                "use one launcher: have the outer one start the program itself",
            )._replace(severity=None if (placement.busiest or 0) > 1 else Severity.HINT)

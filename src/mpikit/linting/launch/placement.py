"""How many ranks a launch starts, and how they spread over the job's hosts."""

from typing import NamedTuple

from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.dialects import DEEPSPEED, HOROVOD, OPEN_MPI
from mpikit.linting.launch.words import is_literal, whole_number
from mpikit.model.job import Job

HOSTFILE = "/etc/mpi/hostfile"
DISCOVERY_SCRIPT = "/etc/mpi/discover_hosts.sh"

_OWN_LAYOUTS = frozenset({"rankfile", "ppr", "npersocket", "include", "exclude", "node_rank"})
_OFF = frozenset({None, "0", "false", "no", "disabled"})


class Placement(NamedTuple):
    launch: Launch
    hosts: int
    slots: int
    """On all hosts together."""
    total: Option | None
    """The option that gives the number of ranks."""
    ranks: int | None
    limit: Option | None
    """The option that gives the number of ranks on each host."""
    per_host: int | None
    busiest: int | None
    """The number of ranks on the host that has the most."""
    hosts_used: int | None
    oversubscribes: bool


def place(launch: Launch, job: Job) -> Placement | None:
    """Lay a launch out, unless its hosts or some of its options cannot be known."""
    capacity = _capacity(launch, job)
    if not (capacity and launch.is_complete and launch.programs):
        return None
    hosts, slots = capacity
    mapping = _mapping(launch)
    limit, per_host = _limit(launch, mapping)
    count, ranks = _count(launch)
    if count is None and len(launch.programs) == 1 and (limit is None or per_host):
        ranks = hosts * per_host if per_host else slots

    policy = mapping.partition(":")[0]
    busiest = hosts_used = None
    if (
        ranks
        and slots
        and (per_host or (limit is None and policy != "ppr" and is_literal(mapping)))
    ):
        even_share = -(-ranks // hosts)
        fill = per_host or (even_share if policy == "node" or "span" in mapping else slots // hosts)
        busiest = max(min(fill, ranks), even_share)
        hosts_used = min(hosts, ranks if policy == "node" else -(-ranks // max(fill, 1)))
    oversubscribes = _oversubscribes(launch, mapping)
    return Placement(
        launch, hosts, slots, count, ranks, limit, per_host, busiest, hosts_used, oversubscribes
    )


def host_list(option: Option) -> list[tuple[str, int | None]]:
    """Return the names in `-H a:2,b`, each with its slots."""
    entries = (entry.partition(":") for entry in option.value.split(",") if entry)
    return [(name, whole_number(slots) if slots else 1) for name, _, slots in entries]


def _capacity(launch: Launch, job: Job) -> tuple[int, int] | None:
    """Return the number of hosts that a launch may use, and their slots in all."""
    if not _OWN_LAYOUTS.isdisjoint(launch.last):
        return None
    if "host" in launch.last:
        return _listed_capacity(launch)
    workers, slots = job.known_workers, job.known_slots
    if workers is None or slots is None or isinstance(job.launcher_is_worker, str):
        return None
    hosts = workers + job.launcher_is_worker
    if job.uses_ssh and not job.worker and launch.dialect is OPEN_MPI:
        hosts = 1  # With an empty hostfile, the launcher itself gets the slots of a worker.
    if "num_nodes" in launch.last:
        hosts = min(hosts, launch.number(launch.last["num_nodes"]) or 0)
    if hosts < 1 or slots < 1 or not uses_the_hostfile(launch):
        return None
    return hosts, hosts * slots


def _listed_capacity(launch: Launch) -> tuple[int, int] | None:
    options = launch.all("host")
    if len(options) > 1 or "hostfile" in launch.last or not is_literal(options[0].value):
        return None
    entries = host_list(options[0])
    if not entries or not all(slots for _, slots in entries):
        return None
    return len({name for name, _ in entries}), sum(slots or 0 for _, slots in entries)


def uses_the_hostfile(launch: Launch) -> bool:
    """Tell whether a launch gets its hosts and slots from the operator, and from nowhere else."""
    if "host-discovery-script" in launch.last:
        script = launch.last["host-discovery-script"].value
        return script == DISCOVERY_SCRIPT and "slots-per-host" not in launch.last
    if "hostfile" in launch.last:
        return launch.last["hostfile"].value == HOSTFILE
    if launch.dialect is HOROVOD or launch.dialect is DEEPSPEED:
        return False
    variables = launch.command.variables
    return launch.parameter("orte_default_hostfile") in (None, HOSTFILE) and all(
        variables.get(name, HOSTFILE) == HOSTFILE
        for name in ("I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE")
    )


def _mapping(launch: Launch) -> str:
    if launch.dialect is not OPEN_MPI:
        return ""
    if "bynode" in launch.last:
        return "node"
    if "map-by" in launch.last:
        return launch.last["map-by"].value.lower()
    names = ("rmaps_base_mapping_policy", "rmaps_default_mapping_policy")
    return next(filter(None, map(launch.parameter, names)), "").lower()


def _limit(launch: Launch, mapping: str) -> tuple[Option | None, int | None]:
    pattern = mapping.split(":")
    if pattern[0] == "ppr" and pattern[2:3] == ["node"] and "map-by" in launch.last:
        return launch.last["map-by"], whole_number(pattern[1])
    if pattern[0] == "ppr" and "map-by" in launch.last:  # By socket or core: the node decides.
        return launch.last["map-by"], None
    if "pernode" in launch.last:
        return launch.last["pernode"], 1
    option = launch.last.get("ppn")
    return option, launch.number(option)


def _count(launch: Launch) -> tuple[Option | None, int | None]:
    option = launch.last.get("np")
    if len(launch.programs) > 1:
        counts = [launch.number(option) for option in launch.all("np")]
        known = len(counts) == len(launch.programs) and all(counts)
        return option, sum(count or 0 for count in counts) if known else None
    ranks = launch.number(option)
    return (None, None) if ranks == 0 else (option, ranks)


def _oversubscribes(launch: Launch, mapping: str) -> bool:
    """Tell whether more ranks than slots may start. Hydra never objects to that."""
    if launch.dialect is not OPEN_MPI:
        return launch.dialect is not HOROVOD
    modifiers = mapping.replace(",", ":").split(":")
    return (
        "oversubscribe" in launch.last
        or not is_literal(mapping)
        or any(modifier.startswith("over") for modifier in modifiers)
        or launch.parameter("rmaps_base_oversubscribe") not in _OFF
    )

"""How many ranks a launch starts, and how they spread over the job's hosts."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from mpikit.linting.launch.arguments import Launch, Option
from mpikit.linting.launch.dialects import HOROVOD, INTEL_MPI, OPEN_MPI
from mpikit.linting.launch.words import is_literal, whole_number
from mpikit.model.job import Job

HOSTFILE = "/etc/mpi/hostfile"
DISCOVERY_SCRIPT = "/etc/mpi/discover_hosts.sh"

_OWN_LAYOUTS = frozenset(
    {"rankfile", "ppr", "npersocket", "include", "exclude", "node_rank", "hosts-group"}
)
_HYDRA_HOSTFILES = ("I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE")
_OPEN_MPI_HOSTFILES = ("orte_default_hostfile", "prte_default_hostfile")
_OFF = frozenset({None, "0", "false", "no", "disabled"})
_MAX_HOSTS = 100_000
"""No cluster has more nodes, and each host takes a place in a list."""


class Placement(NamedTuple):
    launch: Launch
    capacities: Sequence[int]
    """The slots of each host that the launch may use."""
    total: Option | None
    """The option that gives the number of ranks."""
    ranks: int | None
    limit: Option | None
    """The option that gives the number of ranks on each host."""
    per_host: int | None
    shares: Sequence[int]
    """The ranks that each host gets; empty where that cannot be known."""
    oversubscribes: bool

    @property
    def hosts(self) -> int:
        return len(self.capacities)

    @property
    def slots(self) -> int:
        return sum(self.capacities)

    @property
    def busiest(self) -> int | None:
        return max(self.shares) if self.shares else None

    @property
    def hosts_used(self) -> int | None:
        return len(self.shares) - self.shares.count(0) if self.shares else None


def place(launch: Launch, job: Job) -> Placement | None:
    """Lay a launch out, unless its hosts or some of its options cannot be known."""
    capacities = _capacities(launch, job) if launch.is_complete and launch.programs else None
    if not capacities:
        return None
    mapping = mapping_of(launch)
    policy = mapping.partition(":")[0]
    limit, per_host = _limit(launch, mapping)
    count, ranks = _count(launch)
    turns = [per_host] * len(capacities) if per_host else capacities
    if count is None and len(launch.programs) == 1 and (per_host or limit is None):
        ranks = sum(turns)
    oversubscribes = _oversubscribes(launch, mapping)
    shares: Sequence[int] = ()
    if ranks and (per_host or (limit is None and policy != "ppr" and is_literal(mapping))):
        if launch.dialect is not OPEN_MPI:
            shares = _in_turn(ranks, turns)
        elif len(launch.programs) == 1 or not (limit or oversubscribes):  # Else each starts anew.
            shares = _spread(ranks, turns, by_node=policy == "node")
    return Placement(launch, capacities, count, ranks, limit, per_host, shares, oversubscribes)


def _in_turn(ranks: int, turns: Sequence[int]) -> list[int]:
    """Give each host its turn of ranks, and start again with the first."""
    rounds, left = divmod(ranks, sum(turns))
    shares = []
    for turn in turns:
        shares.append(rounds * turn + min(turn, left))
        left -= min(turn, left)
    return shares


def _spread(ranks: int, capacities: Sequence[int], *, by_node: bool) -> list[int]:
    """Fill the slots as Open MPI does. It deals out what is over, at best, one at a time."""
    over = ranks - sum(capacities)
    if over > 0:
        extras = _in_turn(over, [1] * len(capacities))
        return [capacity + extra for capacity, extra in zip(capacities, extras, strict=True)]
    if not by_node:
        return _in_turn(ranks, capacities)
    level = bisect_left(range(ranks), ranks, key=lambda top: sum(min(top, c) for c in capacities))
    shares = [min(level - 1, capacity) for capacity in capacities]
    with_room = [host for host, capacity in enumerate(capacities) if capacity >= level]
    for host in with_room[: ranks - sum(shares)]:
        shares[host] += 1
    return shares


def host_list(option: Option) -> list[tuple[str, int | None]]:
    """Return the names in `-H a:2,b`, each with its slots."""
    entries = (entry.strip().partition(":") for entry in option.value.split(",") if entry)
    return [(name, whole_number(slots) if slots else 1) for name, _, slots in entries]


def _capacities(launch: Launch, job: Job) -> list[int] | None:
    if not _OWN_LAYOUTS.isdisjoint(launch.last):
        return None
    if "host" in launch.last:
        return _listed_capacities(launch, job)
    workers, slots = job.known_workers, job.known_slots
    if workers is None or slots is None or isinstance(job.launcher_is_worker, str):
        return None
    hosts = workers + job.launcher_is_worker
    if job.uses_ssh and not job.worker and launch.dialect is OPEN_MPI:
        hosts = 1  # With an empty hostfile, the launcher itself gets the slots of a worker.
    if "num_nodes" in launch.last:
        hosts = min(hosts, launch.number(launch.last["num_nodes"]) or 0)
    if job.uses_ssh and "slots-per-host" in launch.last and "hostfile" not in launch.last:
        slots = launch.number(launch.last["slots-per-host"]) or 0  # The script prints none.
    is_sized = 0 < hosts <= _MAX_HOSTS and slots > 0
    return [slots] * hosts if is_sized and uses_the_hostfile(launch) else None


def _listed_capacities(launch: Launch, job: Job) -> list[int] | None:
    options = launch.all("host")
    if len(options) > 1 or "hostfile" in launch.last or not is_literal(options[0].value):
        return None
    capacities: dict[str, int] = {}
    is_intel = launch.dialect is INTEL_MPI
    if is_intel and (":" in options[0].value or not job.uses_ssh):  # It has no HOST:SLOTS.
        return None
    for name, listed in host_list(options[0]):
        slots = job.known_slots if is_intel else listed  # The operator sets I_MPI_PERHOST.
        if not slots or (name in capacities and launch.dialect is not OPEN_MPI):
            return None
        capacities[name] = capacities.get(name, 0) + slots
    return list(capacities.values())


def uses_the_hostfile(launch: Launch) -> bool:
    """Tell whether a launch gets its hosts and slots from the operator, and from nowhere else."""
    if "host-discovery-script" in launch.last:
        return launch.last["host-discovery-script"].value == DISCOVERY_SCRIPT
    if "hostfile" in launch.last:
        return launch.last["hostfile"].value == HOSTFILE
    return launch.is_mpirun and all(file == HOSTFILE for file in named_hostfiles(launch))


def named_hostfiles(launch: Launch) -> list[str]:
    """Return the default hostfiles that the job's own variables and parameters give a launch."""
    variables = launch.command.variables
    files = [variables[name] or "$" for name in _HYDRA_HOSTFILES if name in variables]
    return files + list(filter(None, map(launch.parameter, _OPEN_MPI_HOSTFILES)))


def mapping_of(launch: Launch) -> str:
    if launch.dialect is not OPEN_MPI:
        return ""
    if "bynode" in launch.last or "byslot" in launch.last:
        return "node" if "bynode" in launch.last else "slot"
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
    if option := launch.last.get("pernode") or launch.last.get("rr"):
        return option, 1
    files = launch.all("hostfile") if launch.dialect is INTEL_MPI else ()
    if any(option.spelling.lstrip("-").startswith("machine") for option in files):
        return None, None  # The counts in a machine file beat -ppn.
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

"""The options of each launcher, and how many values each one takes."""

from collections.abc import Mapping
from typing import NamedTuple


class Dialect(NamedTuple):
    name: str
    arities: Mapping[str, int]
    """By an option's name without its dashes."""
    synonyms: Mapping[str, str]
    """From a spelling to the name by which rules ask: np, ppn, host, hostfile and so on."""
    is_mpi: bool = True


def _arities(*names_by_arity: str) -> dict[str, int]:
    return {name: arity for arity, names in enumerate(names_by_arity) for name in names.split()}


OPEN_MPI = Dialect(
    "Open MPI",
    _arities(
        """allow-run-as-root bind-to-core bind-to-socket bycore bynode byslot continuous d debug
        debug-daemons debug-daemons-file debug-devel disable-recovery display-allocation
        display-devel-allocation display-devel-map display-diffable-map display-map display-topo
        do-not-launch do-not-resolve dvm enable-instant-on-support enable-recovery
        fwd-mpirun-port get-stack-traces h help hetero-nodes index-argv-by-rank
        leave-session-attached merge-stderr-to-stdout nolocal nooversubscribe noprefix novm
        output-proctable oversubscribe pernode preload-binary q quiet report-bindings
        report-child-jobs-separately report-state-on-timeout s set-cwd-to-session-dir
        show-progress tag-output timestamp-output tv use-hwthread-cpus use-regexp v V verbose
        version xml""",
        """am app bind-to c cartofile cf cpu-list cpu-set cpus-per-proc cpus-per-rank debugger
        default-hostfile display H hnp host hostfile launch-agent machinefile map-by max-restarts
        max-vm-size N n np npernode npersocket ompi-server output output-filename path personality
        ppr prefix preload-files rank-by rankfile report-events report-pid report-uri rf
        runtime-options stdin timeout tune wd wdir x xml-file xterm""",
        "gmca gpmixmca mca omca pmixmca prtemca",
    ),
    {
        **dict.fromkeys(("n", "c"), "np"),
        **dict.fromkeys(("N", "npernode"), "ppn"),
        **dict.fromkeys(("machinefile", "default-hostfile"), "hostfile"),
        **dict.fromkeys(("gmca", "omca", "prtemca"), "mca"),
        "H": "host",
        "rf": "rankfile",
    },
)

_HYDRA = _arities(
    """disable-auto-cleanup disable-hostname-propagation disable-x enable-x envall envnone genvall
    genvnone h help info l prepend-rank print-all-exitcodes v verbose version""",
    """bind-to bootstrap bootstrap-exec configfile demux envlist errfile-pattern f genvlist host
    hostfile hosts iface launcher launcher-exec localhost machinefile map-by membind n nameserver
    np outfile-pattern ppn prepend-pattern rmk timeout usize wdir""",
    "env genv",
)
_HYDRA_SYNONYMS = {
    **dict.fromkeys(("N", "perhost", "grr"), "ppn"),
    **dict.fromkeys(("f", "machinefile", "machine"), "hostfile"),
    **dict.fromkeys(("hosts", "hostlist"), "host"),
    "n": "np",
    "bootstrap-exec": "launcher-exec",
}

MPICH = Dialect(
    "MPICH",
    _HYDRA
    | _arities(
        "pmi-port profile skip-launch-node", "g gpus-per-proc hostlist N order-nodes topolib"
    ),
    _HYDRA_SYNONYMS,
)

INTEL_MPI = Dialect(
    "Intel MPI",
    _HYDRA
    | _arities(
        """aps check_mpi gdb mps nolocal ordered-output prepend-timestamp print-rank-map prot rr
        silent-abort trace tune tv V""",
        """binding bootstrap-exec-args branch-count cpu-bind gdb-args grr gtool gtoolfile gwdir
        hosts-group machine path perhost s umask""",
    ),
    _HYDRA_SYNONYMS,
)

HOROVOD = Dialect(
    "horovodrun",
    _arities(
        """autotune cb check-build disable-cache gloo h help hierarchical-allgather
        hierarchical-allreduce jsrun log-hide-timestamp log-with-timestamp log-without-timestamp
        mpi mpi-threads-disable no-autotune no-hierarchical-allgather no-hierarchical-allreduce
        no-log-hide-timestamp no-mpi-threads-disable no-stall-check no-timeline-mark-cycles
        prefix-output-with-timestamp prefix-timestamp stall-check tcp timeline-mark-cycles v
        verbose version""",
        """autotune-bayes-opt-max-samples autotune-gaussian-process-noise autotune-log-file
        autotune-steps-per-sample autotune-warmup-samples binding-args cache-capacity config-file
        cycle-time-ms elastic-timeout fusion-threshold-mb gloo-timeout-seconds H
        host-discovery-script hostfile hosts i log-level max-np max-num-proc min-np min-num-proc
        mpi-args network-interface network-interfaces np num-nccl-streams num-proc
        output-filename p reset-limit slots-per-host ssh-identity-file ssh-port
        stall-check-shutdown-time-seconds stall-check-warning-time-seconds start-timeout
        thread-affinity timeline-filename""",
        "blacklist-cooldown-range",
    ),
    {"num-proc": "np", "H": "host", "hosts": "host", "p": "ssh-port"},
    is_mpi=False,
)

DEEPSPEED = Dialect(
    "deepspeed",
    _arities(
        """bind_cores_to_rank elastic_training force_multi h help module no_local_rank no_python
        no_ssh no_ssh_check q quiet save_pid""",
        """autotuning bind_core_list e enable_each_rank_log exclude H hostfile i include launcher
        launcher_args log_level master_addr master_port max_elastic_nodes min_elastic_nodes
        node_rank num_accelerators num_gpus num_nodes ssh_port venv_script""",
    ),
    {
        **dict.fromkeys(("num_gpus", "num_accelerators"), "ppn"),
        "H": "hostfile",
        "i": "include",
        "e": "exclude",
        "ssh_port": "ssh-port",
    },
    is_mpi=False,
)

MPI_DIALECTS = (OPEN_MPI, INTEL_MPI, MPICH)

LAUNCHERS: Mapping[str, tuple[Dialect, ...]] = {
    "mpirun": MPI_DIALECTS,
    "mpiexec": MPI_DIALECTS,
    "orterun": (OPEN_MPI,),
    "mpirun.openmpi": (OPEN_MPI,),
    "mpiexec.openmpi": (OPEN_MPI,),
    "mpiexec.hydra": (INTEL_MPI, MPICH),
    "mpirun.mpich": (MPICH,),
    "mpiexec.mpich": (MPICH,),
    "horovodrun": (HOROVOD,),
    "deepspeed": (DEEPSPEED,),
}
"""The dialects that each program may speak."""

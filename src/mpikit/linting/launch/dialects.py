"""The options of each launcher, and how many values each one takes."""

from collections.abc import Mapping
from typing import NamedTuple

COUNTS = frozenset({"np", "ppn", "min-np", "max-np", "num_nodes", "slots-per-host"})
"""The options whose value is a whole number."""


class Dialect(NamedTuple):
    name: str
    arities: Mapping[str, int]
    """By an option's name without its dashes."""
    synonyms: Mapping[str, str]
    """From a spelling to the name by which rules ask: np, ppn, host, hostfile and so on."""
    is_mpi: bool = True


def _arities(*names_by_arity: str) -> dict[str, int]:
    return {name: arity for arity, names in enumerate(names_by_arity) for name in names.split()}


ONLY_OPEN_MPI_4 = _arities(
    """bind-to-socket d debug-devel display-diffable-map do-not-resolve enable-instant-on-support
    fwd-mpirun-port index-argv-by-rank novm q quiet set-cwd-to-session-dir tv use-regexp""",
    "cartofile cf debugger hnp ompi-server report-events rf xml-file",
)
ONLY_OPEN_MPI_5 = _arities(
    """display-comm display-comm-finalize fwd-environment hetero-nodes no-aggregate-help
    no-app-prefix parsable parseable soft stop-in-app stop-in-init stop-on-exec""",
    """amca app-pmix-prefix arch display file forward-signals gpu-support initial-errhandler
    memory-alloc-kinds output output-directory pset runtime-options spawn-timeout
    stream-buffering tmpdir unset-env with-ft""",
    "append-env gomca omca pmixmca prepend-env prtemca",
)

OPEN_MPI = Dialect(
    "Open MPI",
    ONLY_OPEN_MPI_4
    | ONLY_OPEN_MPI_5
    | _arities(
        """allow-run-as-root bind-to-core bycore bynode byslot continuous debug debug-daemons
        debug-daemons-file disable-recovery display-allocation display-devel-allocation
        display-devel-map display-map display-topo do-not-launch dvm enable-recovery
        get-stack-traces h help leave-session-attached merge-stderr-to-stdout nolocal
        nooversubscribe noprefix output-proctable oversubscribe pernode preload-binary
        report-bindings report-child-jobs-separately report-state-on-timeout s show-progress
        tag-output timestamp-output use-hwthread-cpus v V verbose version xml""",
        """am app bind-to c cpu-list cpu-set cpus-per-proc cpus-per-rank default-hostfile H host
        hostfile launch-agent machinefile map-by max-restarts max-vm-size N n np npernode
        npersocket output-filename path personality ppr prefix preload-files rank-by rankfile
        report-pid report-uri stdin timeout tune wd wdir x xterm""",
        "gmca mca",
    ),
    {
        **dict.fromkeys(("n", "c"), "np"),
        **dict.fromkeys(("N", "npernode"), "ppn"),
        **dict.fromkeys(("machinefile", "default-hostfile"), "hostfile"),
        **dict.fromkeys(("gmca", "omca", "gomca", "prtemca"), "mca"),
        **dict.fromkeys(("am", "amca", "tune", "app"), "configfile"),
        "H": "host",
        "rf": "rankfile",
    },
)

_HYDRA = _arities(
    """debug disable-auto-cleanup disable-x enable-auto-cleanup enable-x envall envnone genvall
    genvnone h help info l prepend-rank print-all-exitcodes profile v V verbose version""",
    """bind-to binding bootstrap bootstrap-exec configfile demux envlist errfile errfile-pattern f
    genvlist host hostfile hostlist hosts iface launcher launcher-exec localhost machine
    machinefile machinelist machines map-by membind n nameserver np outfile outfile-pattern ppn
    prepend-pattern rmk usize wdir""",
    "env genv",
)
_HYDRA_SYNONYMS = {
    **dict.fromkeys(("f", "machinefile"), "hostfile"),
    **dict.fromkeys(("hosts", "hostlist", "machine", "machines", "machinelist"), "host"),
    "n": "np",
    "bootstrap-exec": "launcher-exec",
}

MPICH = Dialect(
    "MPICH",
    _HYDRA
    | _arities(
        """disable-hostname-propagation enable-hostname-propagation hybrid-hosts L pmi-port
        report-bindings skip-launch-node""",
        """F G g gpu-subdevs-per-proc gpus-per-proc memory-alloc-kinds N order-nodes output-from
        rankmap topolib""",
    ),
    # MPICH ignores the case of an option of one letter.
    _HYDRA_SYNONYMS | {"F": "hostfile", "N": "np", "V": "v", "rankmap": "rankfile"},
)

INTEL_MPI = Dialect(
    "Intel MPI",
    _HYDRA
    | _arities(
        """aps check check-mpi check_mpi cleanup dac disable-hostname-propagation gdb gdb-ia idb
        ilp64 mps noconf nolocal ordered-output pmi-aggregate pmi-noaggregate prefork
        prepend-timestamp print-rank-map prot rr silent-abort trace trace-collectives
        trace-imbalance trace-pt2pt trace_imbalance tv""",
        """bootstrap-exec-args branch-count cpu-bind envexcl gdb-args gdba genvexcl gpath grr gtool
        gtoolfile gwdir hosts-group path perhost pmi-connect r s tmpdir tune tva
        use-app-topology""",
    ),
    _HYDRA_SYNONYMS | {"machine": "hostfile", "perhost": "ppn", "grr": "ppn"},
)

HOROVOD = Dialect(
    "horovodrun",
    _arities(
        """autotune cb check-build disable-cache gloo h help hierarchical-allgather
        hierarchical-allreduce jsrun log-hide-timestamp log-with-timestamp log-without-timestamp
        mpi mpi-threads-disable no-autotune no-hierarchical-allgather no-hierarchical-allreduce
        no-log-hide-timestamp no-mpi-threads-disable no-stall-check no-timeline-mark-cycles
        no-torus-allreduce prefix-output-with-timestamp prefix-timestamp stall-check tcp
        timeline-mark-cycles torus-allreduce v verbose version""",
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
    {
        **dict.fromkeys(("H", "hosts"), "host"),
        **dict.fromkeys(("network-interface", "network-interfaces"), "iface"),
        "num-proc": "np",
        "min-num-proc": "min-np",
        "max-num-proc": "max-np",
        "config-file": "configfile",
        "p": "ssh-port",
    },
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
    "oshrun": (OPEN_MPI,),
    "mpirun.openmpi": (OPEN_MPI,),
    "mpiexec.openmpi": (OPEN_MPI,),
    "mpiexec.hydra": (INTEL_MPI, MPICH),
    "mpirun.mpich": (MPICH,),
    "mpiexec.mpich": (MPICH,),
    "horovodrun": (HOROVOD,),
    "deepspeed": (DEEPSPEED,),
}
"""The dialects that each program may speak."""

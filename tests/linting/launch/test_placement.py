import pytest

from mpikit.linting.launch.startup import startup_of
from tests.support.jobs import env, job, loaded, script


def layout(manifest):
    return [(p.ranks, p.busiest, p.hosts_used) for p in startup_of(loaded(manifest)).placements]


@pytest.mark.parametrize(
    ("command", "ranks", "busiest", "hosts_used"),
    [
        ("mpirun ./p", 4, 2, 2),
        ("mpirun -np 0 ./p", 4, 2, 2),
        *((f"mpirun {option} 3 ./p", 3, 2, 2) for option in ("-np", "--np", "-n", "--n", "-c")),
        ("mpirun -np 1 -np 2 ./p", 2, 2, 1),
        ("mpirun -np 2 ./p -n 100 -c 1", 2, 2, 1),
        ("mpirun -np 2 -- ./p", 2, 2, 1),
        ("mpirun -np 2 --map-by node ./p", 2, 1, 2),
        ("mpirun -N 1 ./p", 2, 1, 2),
        ("mpirun -pernode ./p", 2, 1, 2),
        ("mpirun --map-by ppr:1:node:PE=4 ./p", 2, 1, 2),
        ("mpirun -np 4 --map-by ppr:1:socket ./p", 4, None, None),
        ("mpirun -np 6 --oversubscribe ./p", 6, 3, 2),
        ("mpirun -np 1 ./a : -np 2 ./b", 3, 2, 2),
        ("mpirun -H a:3,b:3 ./p", 6, 3, 2),
        ("mpirun -np $(N) ./p", None, None, None),
        ("mpiexec -genv A=1 -genv B 2 -ppn 1 ./p", 2, 1, 2),
        ("horovodrun --num-proc=3 --hostfile /etc/mpi/hostfile python p", 3, 2, 2),
        ("deepspeed -H /etc/mpi/hostfile --num_nodes 1 --num_gpus=1 p", 1, 1, 1),
    ],
)
def test_ranks_are_laid_out_on_two_workers_of_two_slots(command, ranks, busiest, hosts_used):
    assert layout(job(command)) == [(ranks, busiest, hosts_used)]


@pytest.mark.parametrize(
    "command",
    [
        "mpirun $OPTIONS ./p",
        "mpirun --vendor-option a ./p b",
        "mpirun --hostfile /tmp/hosts ./p",
        "mpirun --rankfile ranks ./p",
        "mpirun --tune options ./p",
        "mpirun -H $HOSTS ./p",
    ],
)
def test_nothing_is_laid_out_where_hosts_or_options_are_unknown(command):
    assert layout(job(command)) == []


@pytest.mark.parametrize(
    ("text", "ranks"),
    [
        ("mpirun -np $N ./p", 3),
        ("export N=1; mpirun -np ${N} ./p", 1),
        ("N=$(wc -l < hosts); mpirun -np $N ./p", None),
        ("if big; then N=8; fi; mpirun -np $N ./p", None),
        ("for N in 1 2; do mpirun -np $N ./p; done", None),
        ("read N; mpirun -np $N ./p", None),
    ],
)
def test_a_variable_counts_only_while_its_value_is_certain(text, ranks):
    assert layout(job(script(text), launcher=env(N="3")))[0][0] == ranks


def test_a_launcher_that_is_a_worker_adds_its_slots():
    assert layout(job("mpirun ./p", runLauncherAsWorker=True)) == [(6, 2, 3)]


def test_commands_are_read_once_for_each_job():
    first, second = loaded(job()), loaded(job("mpirun ./other"))
    assert startup_of(first) is startup_of(first)
    assert startup_of(second).launches[0].programs[0][0].text == "./other"

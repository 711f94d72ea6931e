"""The rules on the launcher's command line. Each row gives every finding that its job gets."""

import pytest

from tests.support.jobs import MPIRUN, env, findings, fixed, gpus, job, script, user, verdict

TOO_MANY = "error ranks-exceed-slots"
MAYBE_TOO_MANY = "warning ranks-exceed-slots"
INVALID = "error invalid-launch-option"
JOINED = "error joined-arguments"
UNREAD = "hint launch-not-read"
HOSTS = "--hostfile /etc/mpi/hostfile"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-np 4 ./p -n 100 -c 1", ""),
        ("-np 5 ./p", TOO_MANY),
        (f"-np 5 {HOSTS} ./p", TOO_MANY),
        ("-N 3 ./p", TOO_MANY),
        ("-npernode 3 ./p", TOO_MANY),
        ("--map-by ppr:3:node ./p", TOO_MANY),
        ("-np 3 ./a : -np 2 ./b", TOO_MANY),
        ("-np 1 ./a : ./b", TOO_MANY),
        ("./a : -np 1 ./b", TOO_MANY),
        ("./a : ./b", TOO_MANY),
        ("--oversubscribe ./a : ./b", ""),
        ("-np 2 ./a : -np 2 ./b", ""),
        ("-np 4 A=1 ./p", INVALID),
        ("-x NCCL_DEBUG INFO ./p", "warning invalid-launch-option"),
        ("-x NCCL_DEBUG PROGRAM", ""),
        ("python p '--epochs 3'", "warning joined-arguments"),
        ("python p --extra-args '--epochs 3' --title 'a b'", ""),
        ("-np 4 -N 1 ./p", TOO_MANY),
        ("-np 4 -N 1 --oversubscribe ./p", TOO_MANY),
        ("-np 4 -N 1 --map-by slot ./p", MAYBE_TOO_MANY),
        ("-np 5 --map-by slot:NOOVERSUBSCRIBE ./p", TOO_MANY),
        ("-np 3 -H train-worker-0.train,train-worker-1.train ./p", TOO_MANY),
        ("-np 3 -H train-worker-0.train:3 ./p", ""),
        ("-N 3 --map-by slot ./p", ""),
        ("-np 5 --oversubscribe ./p", ""),
        ("-np 5 --map-by :OVERSUBSCRIBE ./p", ""),
        ("-np 5 --mca rmaps_base_oversubscribe 1 ./p", ""),
        ("-np 5 --mca rmaps_base_mapping_policy slot:oversubscribe ./p", ""),
        ("-np 5 $(MORE) ./p", UNREAD),
        ("-np ${RANKS} ./p", ""),
        ("-np NUM_RANKS ./p", ""),
        ("-np 2 ./p", "warning workers-without-ranks"),
        ("-np 1 ./p", "hint workers-without-ranks"),
        ("-np 2 -N 1 ./p", ""),
        ("-np 1 hostname", ""),
        ("horovodrun -np 4 python p", "warning nested-launcher"),
        ("-N 1 deepspeed p", "hint nested-launcher"),
        ("'-np 4' ./p", JOINED),
        ("'-x A=1' ./p", JOINED),
        ("--mca 'pml ob1' -x A=1 ./p", JOINED),
        ("'python train.py'", JOINED),
        ("--mca plm_rsh_args '-o A=b' -x 'A=b c' '/my programs/p' 'a b'", ""),
        ("-np '{{ inputs.ranks }}' ./p", ""),
        ("-np=4 ./p", "warning invalid-launch-option"),
        ("-np 4.0 ./p", INVALID),
        ("-np ./p", INVALID),
        ("-np -x A ./p", INVALID),
        ("-np 4", INVALID),
        ("-x A 1 ./p", INVALID),
        ("--mca pml=ob1 -x A=1 ./p", INVALID),
        ("--mca pml=ob1 --tag-output ./p", "hint invalid-launch-option"),
        ("--mca btl self --mca btl tcp ./p", "warning invalid-launch-option"),
        ("--map-by sokcet ./p", "warning invalid-launch-option"),
        ("-bind-to nonem ./p", ""),
        ("-np4 ./p", "warning unknown-launch-option"),
        ("--tag_output ./p", "warning unknown-launch-option"),
        ("\N{EN DASH}np 4 ./p", "warning unknown-launch-option"),
        ("np 4 ./p", "warning unknown-launch-option"),
        ("--vendor-extension ./p", "hint unknown-launch-option"),
        *(
            (f"{unknown} -np 5 ./p", f"hint unknown-launch-option, {MAYBE_TOO_MANY}")
            for unknown in ("--vendor-flag", "--vendor=1", "--vendor 1", "--vendor /tmp/out")
        ),
        ("-np 5 --vendor python p -np 1", f"hint unknown-launch-option, {MAYBE_TOO_MANY}"),
        ("-np 5 --vendor ./p -n 1", f"{UNREAD}, hint unknown-launch-option"),
        ("--tag-ouput -np 5 ./p", f"{MAYBE_TOO_MANY}, warning unknown-launch-option"),
        ("--oversubscibe -np 5 ./p", "warning unknown-launch-option"),
        ("-np 4 -N 3 ./p", MAYBE_TOO_MANY),
        ("-N 1 -np 2 ./a : -np 1 ./b", ""),
        ("-np 2 -np 4 ./p", "warning invalid-launch-option"),
        ("-N 2 -H train-worker-0.train,train-worker-1.train ./p", TOO_MANY),
        ("env A=1 ./p", ""),
        ("./p --oversubscribe", "warning option-after-program"),
        ("./p -np 4", "warning option-after-program"),
        ("-np 4 ./p -np 8", ""),
        ("-ppn 2 ./p", "error wrong-mpi-implementation"),
        ("./p && echo done", "warning missing-shell"),
        ("-np '$(wc -l < hosts)' ./p", "warning missing-shell"),
        ("bash -c 'a && b'", ""),
        ("--hostfile /etc/mpi/hosts ./p", "warning hostfile-not-used"),
        ("-H localhost:4 ./p", "warning hostfile-not-used"),
        ("-H node1,node2 ./p", "warning hard-coded-host"),
        ("-H train-worker-0:2,train-worker-1:2 ./p", "warning hard-coded-host"),
        ("./p --master train-worker-2.train", "warning hard-coded-host"),
        ("./p --url=tcp://train-worker-0.train-worker:80", "warning hard-coded-host"),
        ("./p --master_addr old-worker-0.old", "warning hard-coded-host"),
        ("./p --master train-worker-0 --cache redis-worker-7", ""),
        ("--mca plm_rsh_agent /etc/mpi/kubexec.sh ./p", "warning missing-operator-file"),
        ("--version", ""),
    ],
)
def test_open_mpi(arguments, expected):
    assert verdict(job(f"{MPIRUN} {arguments}")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"cd /; exec {MPIRUN} \\\n -np 8 \\\n ./p", TOO_MANY),
        (f"for try in 1 2; do {MPIRUN} -N 1 hostname; done\n{MPIRUN} -np 8 ./p", TOO_MANY),
        (f"if big; then {MPIRUN} -np 8 ./p; fi", MAYBE_TOO_MANY),
        (f"{MPIRUN} -np 8 ./p || true", MAYBE_TOO_MANY),
        (f"source env.sh; {MPIRUN} -np 8 ./p", MAYBE_TOO_MANY),
        (f"conda run -n mpi {MPIRUN} -np 8 ./p", MAYBE_TOO_MANY),
        (f"nsys profile -o out {MPIRUN} -np 8 ./p", MAYBE_TOO_MANY),
        (f"uv pip install deepspeed torch; {MPIRUN} ./p", ""),
        (f"echo $SET > ~/.openmpi/mca-params.conf; {MPIRUN} -np 8 ./p", MAYBE_TOO_MANY),
        (f"N=8; {MPIRUN} -np $N ./p", MAYBE_TOO_MANY),
        (f"export OMPI_MCA_rmaps_base_oversubscribe=1; {MPIRUN} -np 8 ./p", ""),
        (f"# {MPIRUN} -np 8 ./p\n{MPIRUN} -np $((2 * 2)) ./p", ""),
        (f"{MPIRUN} -np 2 ./small; {MPIRUN} ./large", ""),
        (f"{MPIRUN} -np $@", ""),
        (f"sort hosts > /tmp/h; {MPIRUN} -np 8 --hostfile /tmp/h ./p", ""),
        (f"{MPIRUN} \\ -np 4 \\ ./p", "warning broken-script"),
        (f"{MPIRUN} ./p\n  --epochs 3", "warning broken-script"),
        (f"{MPIRUN} -np 4\n  ./p", INVALID),
        (f"case $1 in\n  -h) exit;;\nesac\n{MPIRUN} ./p", ""),
        ("cd /app; deepspeed p", "warning hostfile-not-used"),
        ("cp /etc/mpi/hostfile /job/; deepspeed p", ""),
        (f"echo a > /tmp/h; {MPIRUN} --hostfile /tmp/h ./p", ""),
        (f"{MPIRUN} ./p my\\ file", ""),
    ],
)
def test_scripts(text, expected):
    assert verdict(job(script(text))) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"'{MPIRUN} ./p'", JOINED),
        (f"'sh -c' '{MPIRUN} ./p'", JOINED),
        (f"sh -c {MPIRUN} ./p", "error broken-script"),
        (f"sh '{MPIRUN} ./p'", "error broken-script"),
        (f"sh -c 'cd $HOME' '{MPIRUN} ./p'", "warning broken-script"),
        (f"sh -c '{MPIRUN} $0' ./p", UNREAD),
        (f"sh -c '{MPIRUN} ./p' --", ""),
        (f"cd /app && {MPIRUN} ./p", "warning missing-shell"),
        (f"A=1 {MPIRUN} -x A ./p", "warning missing-shell"),
        ("bash -c", f"error broken-script, {UNREAD}"),
        ("bash /scripts/launch.sh", UNREAD),
        ("", UNREAD),
        ("sleep infinity", ""),
        (f"{MPIRUN} --tune options ./p", UNREAD),
        (f"sh -c '{MPIRUN} hostname; ./launch'", UNREAD),
        (f"sh -c './prepare; {MPIRUN} /opt/$PROGRAM'", ""),
        ("deepspeed p", "warning hostfile-not-used"),
        (f"deepspeed p {HOSTS}", "warning hostfile-not-used, warning option-after-program"),
        (f"deepspeed {HOSTS} --num_nodes 3 p", MAYBE_TOO_MANY),
        (f"deepspeed {HOSTS} p", ""),
        ("horovodrun -np 4 python p", "warning hostfile-not-used"),
        (f"horovodrun -np 8 {HOSTS} python p", TOO_MANY),
        (f"horovodrun {HOSTS} python p", INVALID),
        (f"horovodrun -np 4 min-np 1 {HOSTS} python p", "warning unknown-launch-option"),
        (f"horovodrun -np 4 {HOSTS} --mpi-args=--tag-output python p", ""),
        (
            "horovodrun -np 2 --host-discovery-script /etc/mpi/discover_hosts.sh python p",
            "warning hostfile-not-used",
        ),
    ],
)
def test_other_commands(command, expected):
    assert verdict(job(command)) == expected


@pytest.mark.parametrize(
    ("implementation", "command", "expected"),
    [
        ("Intel", "mpirun -np=9 -ppn 2 -genv A 1 -bind-to none ./p", ""),
        ("MPICH", "mpirun -n 9 -map-by slot ./p", ""),
        ("Intel", f"{MPIRUN} ./p", "error wrong-mpi-implementation"),
        ("MPICH", "mpirun -mca pml ob1 ./p", "error wrong-mpi-implementation"),
        ("MPICH", "mpirun -perhost 2 ./p", "error wrong-mpi-implementation"),
        ("OpenMPI", "mpirun -ppn 2 ./p", "error wrong-mpi-implementation"),
        (None, "mpirun -ppn 2 ./p", "warning wrong-mpi-implementation"),
        (None, "/opt/intel/bin/mpirun ./p", "warning wrong-mpi-implementation"),
        (None, "mpirun -f /etc/mpi/hostfile -ppn 2 ./p", ""),
        ("Intel", f"deepspeed {HOSTS} p", "warning hostfile-not-used"),
        ("MPICH", "mpirun -N 4 -debug -binding none -outfile o -errfile e ./p", ""),
        ("Intel", "mpirun -debug -tune t.dat -genvexcl A -np 4 ./p", ""),
        ("MPICH", "mpirun -n 4 -np 4 ./p", INVALID),
        ("Intel", "mpirun -rr -ppn 2 ./p", INVALID),
        ("${MPI}", "mpirun -ppn 2 ./p", "hint unknown-value"),
    ],
)
def test_implementations(implementation, command, expected):
    spec = {"mpiImplementation": implementation, "launcherCreationPolicy": "WaitForWorkersReady"}
    assert verdict(job(command, **spec)) == expected


@pytest.mark.parametrize(
    ("launcher", "expected"),
    [
        (user(0), "error"),
        ({"pod": user(0)}, "error"),
        ({"pod": user(0), **user(1000)}, ""),
        (user(0) | env(OMPI_ALLOW_RUN_AS_ROOT="1"), "error"),
        (user(0) | env(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1"), ""),
        (user(0) | {"envFrom": [{"configMapRef": {"name": "mpi"}}]}, "warning"),
        (env(OMPI_ALLOW_RUN_AS_ROOT="1"), "warning"),
        ({"securityContext": {"runAsNonRoot": True}}, ""),
        ({}, "hint"),
    ],
)
def test_root(launcher, expected):
    manifest = job("mpirun -x A ./p", launcher=launcher, version="v1")
    assert verdict(manifest) == (expected and f"{expected} root-without-permission")


@pytest.mark.parametrize(
    ("arguments", "slots", "devices", "expected"),
    [
        ("./p", 4, gpus(4), ""),
        ("./p", 4, gpus(2), "warning ranks-exceed-gpus"),
        ("./p", 4, gpus(2, "amd.com/gpu"), "warning ranks-exceed-gpus"),
        ("-np 8 --oversubscribe ./p", 2, gpus(2), "warning ranks-exceed-gpus"),
        ("-np $(N) ./p", 4, gpus(2), "hint ranks-exceed-gpus"),
        ("-npernode 2 ./p", 4, gpus(2), ""),
        ("./p", 4, gpus(0), ""),
        ("./p", 4, gpus("500m"), "error invalid-resource-amount"),
        ("./p", 32, gpus(16, "aws.amazon.com/neuron"), ""),
        ("./p", 1, gpus(8), "warning gpus-without-ranks"),
        ("./each-node.sh", 1, gpus(8), "hint gpus-without-ranks"),
        ("torchrun p", 1, gpus(8), "hint gpus-without-ranks"),
        ("python p --num_gpus 8", 1, gpus(8), "hint gpus-without-ranks"),
        ("./p", 1, gpus(16, "aws.amazon.com/neuron"), "hint gpus-without-ranks"),
        ("/opt/all_reduce_perf -b 8 -g 1", 8, gpus(8), ""),
        ("/opt/all_reduce_perf -b 8 -g 8", 1, gpus(8), ""),
        ("all_gather_perf -t 2 -g2", 2, gpus(8), ""),
        ("all_gather_perf -g $(N)", 1, gpus(8), ""),
        ("/opt/all_reduce_perf -g 2", 1, gpus(8), "warning gpus-without-ranks"),
        ("/opt/all_reduce_perf -b 8 -g 8", 8, gpus(8), "warning ranks-exceed-gpus"),
        ("alltoall_perf --ngpus=4 -t 4", 1, gpus(8, "amd.com/gpu"), "warning ranks-exceed-gpus"),
        ("numactl -l sendrecv_perf -t 2", 8, gpus(8), "warning ranks-exceed-gpus"),
        ("sh -c 'cd /opt; ./reduce_perf -g 2'", 8, gpus(8), "warning ranks-exceed-gpus"),
        ("sh -c './reduce_perf -g 2 | tee log'", 8, gpus(8), "warning ranks-exceed-gpus"),
        ("env A=1 reduce_perf -g 2", 8, gpus(8), "warning ranks-exceed-gpus"),
        ("./my_perf -g 8", 8, gpus(8), ""),
        ("-N 1 nvidia-smi", 8, gpus(8), ""),
        ("./p", 0, {}, TOO_MANY),
    ],
)
def test_devices(arguments, slots, devices, expected):
    assert verdict(job(f"{MPIRUN} {arguments}", slotsPerWorker=slots, worker=devices)) == expected


@pytest.mark.parametrize(
    ("before", "after", "safe"),
    [
        (f"'{MPIRUN} -np 4 ./p'", f"{MPIRUN} -np 4 ./p", True),
        (f"{MPIRUN} '-np 4' ./p", f"{MPIRUN} -np 4 ./p", True),
        (f"{MPIRUN} '--mca pml ob1' ./p", f"{MPIRUN} --mca pml ob1 ./p", False),
        (f"sh -c 'cd /; {MPIRUN} -np=4 ./p'", f"sh -c 'cd /; {MPIRUN} -np 4 ./p'", True),
        (f"{MPIRUN} -np4 ./p", f"{MPIRUN} -np 4 ./p", False),
        ("horovodrun -np 4 python p", f"horovodrun {HOSTS} -np 4 python p", False),
    ],
)
def test_fixes(before, after, safe):
    assert fixed(job(before)) == (job(after), safe)


@pytest.mark.parametrize(
    "command",
    [[f"{MPIRUN} ./p > log"], ["sh -c mpirun ./p"], script(f"""sh -c "{MPIRUN} -np=4 ./p" """)],
)
def test_no_fix_is_offered_where_quoting_would_matter(command):
    assert [finding.fix for finding in findings(job(command))] == [None]


def test_a_command_line_under_an_entry_point_may_be_split_by_it():
    manifest = job("", launcher={"args": [f"{MPIRUN} ./p"]})
    assert verdict(manifest) == f"{UNREAD}, warning joined-arguments"


@pytest.mark.parametrize(("ranks", "expected"), [(2, ""), (3, TOO_MANY)])
def test_a_launcher_without_workers_has_the_slots_of_one(ranks, expected):
    manifest = job(f"{MPIRUN} -np {ranks} ./p")
    del manifest["spec"]["mpiReplicaSpecs"]["Worker"]
    assert verdict(manifest) == expected


def test_a_space_after_a_backslash_is_shown_on_its_own_line():
    [finding] = findings(job(script(f"echo \\ \n{MPIRUN} \\\n  -x A \\ \n  ./p\n")))
    assert finding.excerpt == "-x A \\ "


def test_an_excerpt_is_long_enough_to_pass_an_earlier_comment():
    [finding] = findings(job(script(f"# -np 8 is tuned\n{MPIRUN} -np 8 ./p\n")))
    assert finding.excerpt == "-np 8 ./p"

"""What holds for the MPI rules whatever the job's shape, size or state."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.conversion import convert
from mpikit.model.edit import apply_edits
from mpikit.model.fields import exists, leaves, value_at, with_value, without
from mpikit.model.shape import Shape
from tests.support.jobs import MPIRUN, env, findings, gpus, job, role, script, user, verdict


def in_shape(shape, command):
    if shape is Shape.V1ALPHA1:
        template = role(command=command, **gpus(2))["template"]
        spec = {"gpus": 4, "gpusPerNode": 2, "template": template}
        return job(version="v1alpha1") | {"spec": spec}
    return convert(job(command, worker=gpus(2)), shape, leftovers=False).manifest


@pytest.mark.parametrize("shape", Shape)
def test_a_finding_points_into_the_users_own_shape(shape):
    manifest = in_shape(shape, ["mpirun", "--allow-run-as-root", "-np", "5", "./p"])
    [finding] = [found for found in findings(manifest) if found.rule == "ranks-exceed-slots"]
    assert value_at(manifest, finding.path) == "5"


@pytest.mark.parametrize("shape", Shape)
def test_a_fix_lands_in_the_users_own_shape(shape):
    manifest = in_shape(shape, ["mpirun", "--allow-run-as-root", "-np 4", "./p"])
    [fix] = [found.fix for found in findings(manifest) if found.rule == "joined-arguments"]
    expected = in_shape(shape, ["mpirun", "--allow-run-as-root", "-np", "4", "./p"])
    assert apply_edits(manifest, fix.edits).data == expected


@pytest.mark.parametrize(("ranks", "expected"), [("16", []), ("17", ["ranks-exceed-slots"])])
def test_ranks_are_held_to_the_units_even_without_units_per_node(ranks, expected):
    template = role(command=["mpirun", "-np", ranks, "./p"])["template"]
    manifest = job(version="v1alpha1") | {"spec": {"gpus": 16, "template": template}}
    assert [found.rule for found in findings(manifest) if found.severity == "error"] == expected


PIECES = ["$(", "(", "${", '"$(', "`", "'", "\\", "<<E\n", "a=1 ", "sh -c ", "{ ", "{{", "-", "9"]
PIECES += ["mpirun -x ", f"{MPIRUN} ./p;", "train-worker-0.", "sshd -p ", "/"]
PIECES += ["sudo ", "su -c ", "a.sh ", "until sleep; do ", "export A=1;", "mpirun --q "]


@pytest.mark.parametrize("piece", PIECES)
def test_an_enormous_script_is_read_without_recursion_or_backtracking(piece):
    text = f"{MPIRUN} -np 5 ./p\n" + piece * (100_000 // len(piece))
    manifest = job(script(text), worker={"command": script(text)})
    assert "error ranks-exceed-slots" in verdict(manifest)


def test_a_script_that_linux_would_refuse_is_reported_and_not_read():
    manifest = job(script(f"{MPIRUN} -np 5 ./p;" * 50_000))
    assert verdict(manifest) == "hint launch-not-read, warning broken-script"


WORDS = st.sampled_from(
    [
        *("mpirun", "horovodrun", "deepspeed", "sshd", "sh", "-c", "exec", "if", "for", "export"),
        *("sudo", "su", "-l", "-u", "env", "-i", "until", "sleep", "done", "--include", "-g"),
        *("NCCL_SOCKET_IFNAME=^a", "FI_PROVIDER=efa", "all_reduce_perf", "--what", "-np8"),
        *("-np", "-N", "-H", "--mca", "-x", "-genv", "--map-by", "--hostfile", "--num_nodes", "-p"),
        *("0", "3", "9" * 5000, "\N{SUPERSCRIPT TWO}", "", " ", ":", "--", "-", "=", ";", "\n"),
        *("ppr:", "ppr:0:node", "a:0,b", "a=b", "a b", "-np=", "--mca=a", "$N", "./p", "\\", "'"),
    ]
)


@given(st.lists(WORDS, max_size=8), st.lists(WORDS, max_size=5), st.booleans())
def test_any_command_line_gives_findings_at_fields_that_exist(words, worker_words, in_shell):
    launcher, worker = (
        script(" ".join(line)) if in_shell else line for line in (["mpirun", *words], worker_words)
    )
    manifest = job(launcher, launcher=user(0), worker={"command": worker, **gpus(2)})
    before = copy.deepcopy(manifest)
    for finding in findings(manifest):
        assert exists(manifest, finding.path)
        assert finding.excerpt in str(value_at(manifest, finding.path))
    assert manifest == before


def test_no_missing_field_or_placeholder_upsets_a_rule():
    manifest = job(
        f"{MPIRUN} -np 4 --mca plm_rsh_args '-p 22' ./p",
        launcher=gpus(1) | user(0) | env(NCCL_DEBUG="1") | {"metadata": {"labels": {"a": "b"}}},
        worker=gpus(2) | user(1000) | env(A="1") | {"command": ["sshd", "-D", "-p", "22"]},
        runPolicy={"schedulingPolicy": {"minAvailable": 3}, "backoffLimit": 0},
        launcherCreationPolicy="WaitForWorkersReady",
        sshAuthMountPath="/root/.ssh",
        runLauncherAsWorker=False,
    )
    paths = {path[:end] for path, _ in leaves(manifest) for end in range(1, len(path) + 1)}
    for path in sorted(paths, key=str):
        for variant in (
            without(manifest, path),
            *(with_value(manifest, path, value) for value in ("${X}", "", None, [None], {})),
        ):
            assert all(finding.message for finding in findings(variant))


def test_what_follows_a_double_dash_is_no_misspelt_option():
    assert "unknown-launch-option" not in verdict(job(f"{MPIRUN} -- -mca"))

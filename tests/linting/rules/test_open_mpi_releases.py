"""What depends on the release of Open MPI, and how the release is told."""

import json

import pytest

import mpikit
from mpikit.model.edit import apply_edits
from tests.support.command import mpikit as run
from tests.support.jobs import MPIRUN, env, findings, job, script, verdict

IGNORED, MAYBE_IGNORED = "warning hostfile-ignored", "hint hostfile-ignored"
WRONG_RELEASE = "warning wrong-open-mpi-release"
HOSTS = "--hostfile /etc/mpi/hostfile"
FOR_5 = env(PRTE_MCA_prte_default_hostfile="/etc/mpi/hostfile")
OURS = {"cleanPodPolicy": "Running", "managedBy": "mpikit/controller"}


def in_image(name, command=f"{MPIRUN} ./p"):
    return job(command, launcher={"image": name}, worker={"image": name})


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        (None, MAYBE_IGNORED),
        *((version, "") for version in [(4,), (4, 1, 6), (5, 0, 3)]),
        ((5, 0, 5), MAYBE_IGNORED),
        *((version, IGNORED) for version in [(5,), (5, 0), (5, 0, 8), (6,)]),
    ],
)
def test_the_setting_decides(version, expected):
    assert verdict(job(), version) == expected


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (in_image("hpc/openmpi:5.0.11"), IGNORED),
        (in_image("train:cuda12-ompi5"), IGNORED),
        (in_image("train:OpenMPI-4.1.6"), ""),
        (in_image("openmpi:5000/train:1"), MAYBE_IGNORED),
        (in_image("mpi-pi:openmpi"), MAYBE_IGNORED),
        (in_image("train:openmpi-5e2a9c1"), MAYBE_IGNORED),
        (job(f"{MPIRUN} --prefix /opt/amazon/openmpi5 ./p"), IGNORED),
        (job(script(f"export PATH=/opt/amazon/openmpi5/bin:$PATH; {MPIRUN} ./p")), IGNORED),
        (job(launcher=env(PATH="/opt/amazon/openmpi5/bin:/usr/bin")), IGNORED),
        (job(launcher=env(PATH="/usr/bin:/opt/amazon/openmpi5/bin")), MAYBE_IGNORED),
        (job("/opt/amazon/openmpi5/bin/mpirun --allow-run-as-root ./p"), IGNORED),
        *(
            (job(f"{MPIRUN} {option} ./p"), IGNORED)
            for option in ("--tmpdir /t", "--output-directory /o", "--stream-buffering 0")
        ),
        (job(f"{MPIRUN} --with-ft ulfm --gomca pml ob1 -np 4 ./p"), IGNORED),
        (job(f"{MPIRUN} --quiet ./p"), ""),
        (in_image("openmpi5", "/launch.sh"), f"{MAYBE_IGNORED}, hint launch-not-read"),
        (job("/launch.sh"), "hint launch-not-read"),
    ],
)
def test_the_job_itself_may_tell(manifest, expected):
    assert verdict(manifest, None) == expected


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(f"{MPIRUN} {HOSTS} ./p"), ""),
        (job(f"{MPIRUN} --prtemca prte_default_hostfile /etc/mpi/hostfile ./p"), ""),
        (job(f"{MPIRUN} --mca orte_default_hostfile /etc/mpi/hostfile ./p"), IGNORED),
        (job(launcher=FOR_5), ""),
        (job(launcher={"envFrom": [{"configMapRef": {"name": "mpi"}}]}), MAYBE_IGNORED),
        (job(runPolicy=OURS), ""),
        (job("mpirun ./p", mpiImplementation="MPICH"), ""),
        (job(f"horovodrun -np 4 {HOSTS} ./p"), ""),
        (job(version="v1"), IGNORED),
        (job(f"{MPIRUN} {HOSTS} --quiet ./p"), WRONG_RELEASE),
        (job(f"{MPIRUN} {HOSTS} -N 2 --map-by slot ./p"), WRONG_RELEASE),
        (job(f"{MPIRUN} {HOSTS} --oversubscribe ./p"), WRONG_RELEASE),
        (job(f"{MPIRUN} {HOSTS} --map-by numa:OVERSUBSCRIBE ./p"), WRONG_RELEASE),
        (job(f"{MPIRUN} {HOSTS} --oversubscribe --bind-to none ./p"), ""),
        (job(f"{MPIRUN} {HOSTS} --oversubscribe --map-by slot ./p"), ""),
        (job(f"{MPIRUN} {HOSTS} --np=4 ./p"), ""),
        (job(f"{MPIRUN} {HOSTS} --map-by=node ./p"), "warning invalid-launch-option"),
    ],
)
def test_under_release_5(manifest, expected):
    assert verdict(manifest, (5,)) == expected


def test_release_4_refuses_an_option_of_5():
    assert verdict(job(f"{MPIRUN} --tmpdir /t ./p"), (4,)) == WRONG_RELEASE


@pytest.mark.parametrize("version", ["v1", "v2beta1"])
@pytest.mark.parametrize("launcher", [{}, env(PRTE_MCA_prte_keep_fqdn_hostnames="1")])
def test_the_fix_leaves_nothing_to_report(version, launcher):
    manifest = job(launcher=launcher, version=version)
    [finding] = findings(manifest, (5,))
    assert verdict(apply_edits(manifest, finding.fix.edits).data, (5,)) == ""


def severities(folder, *flags):
    (folder / "job.json").write_text(json.dumps(job()))
    report = run("lint", "--hints", "--format", "json", *flags, "job.json", cwd=folder).json
    return [found["severity"] for found in report["findings"]]


@pytest.mark.parametrize("written", ["5", "5.0", "5.0.8", '"5"'])
def test_the_version_is_configured_and_the_flag_beats_that(written, tmp_path):
    (tmp_path / ".mpikit.yaml").write_text(f"openMpiVersion: {written}\n")
    assert severities(tmp_path) == ["warning"]
    assert severities(tmp_path, "--open-mpi-version", "4.1") == []


def test_python_takes_the_version_too():
    assert [found.severity for found in mpikit.lint(job(), open_mpi_version="5")] == ["warning"]


def test_what_is_no_version_is_refused_everywhere(tmp_path):
    expected = "expected a version such as 4, 5 or 5.0.8"
    assert expected in run("lint", "--open-mpi-version", "v5", cwd=tmp_path).stderr
    (tmp_path / ".mpikit.yaml").write_text("openMpiVersion: latest\n")
    assert expected in run("lint", cwd=tmp_path).stderr
    with pytest.raises(mpikit.MpikitError, match=expected):
        mpikit.lint(job(), open_mpi_version="5.x")

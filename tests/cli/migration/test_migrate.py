import json
import os
import signal
import subprocess
import sys
import time
from textwrap import indent

import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st

from mpikit.conversion import convert
from mpikit.model.errors import InvalidJobError, MpikitError
from mpikit.model.fields import same
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.text import TextFile, read_documents
from tests.cli.migration.samples import CURRENT, INVALID, OTHER, TEMPLATE, V1, V1ALPHA1
from tests.support.command import mpikit
from tests.support.strategies import random_manifest
from tests.text.editing.layouts import Writer


@pytest.fixture
def migrate(tmp_path):
    def run(*flags, to="v2beta1", **files):
        for name, text in files.items():
            (tmp_path / f"{name}.yaml").write_bytes(text.encode())
        return mpikit("migrate", "--to", to, *flags, ".", cwd=tmp_path)

    return run


@pytest.fixture
def text(tmp_path):
    return lambda name: (tmp_path / f"{name}.yaml").read_bytes().decode()


@pytest.mark.parametrize("job", [V1ALPHA1, V1], ids=["v1alpha1", "v1"])
def test_a_job_reads_as_if_its_owner_had_migrated_it(migrate, text, job, snapshot):
    assert migrate(job=job).status == 0
    assert text("job") == snapshot


def test_a_second_run_changes_nothing(migrate, text):
    migrate(a=V1ALPHA1, b=V1)
    before = text("a"), text("b")
    again = migrate()
    assert (text("a"), text("b")) == before
    assert "0 to review, 2 already current" in again.stderr
    assert migrate("--check").status == 0


def test_other_documents_and_line_ends_stay(migrate, text):
    head, tail = f"{OTHER}--- # the job\n", f"---\n{OTHER}"
    migrate(alone=V1, among=(head + V1 + tail).replace("\n", "\r\n"))
    assert text("among") == (head + text("alone") + tail).replace("\n", "\r\n")


@pytest.mark.parametrize("flag", ["--check", "--diff"])
def test_a_dry_run_writes_nothing_and_fails(migrate, text, flag):
    result = migrate(flag, job=V1)
    assert (result.status, text("job")) == (1, V1)
    assert "Would change:\n  job.yaml" in result.stderr
    assert bool(result.stdout) == (flag == "--diff")


def test_the_diff_is_what_a_real_run_does(migrate, text, tmp_path):
    diff = migrate("--diff", job=V1ALPHA1).stdout
    subprocess.run(["git", "apply"], input=diff, text=True, cwd=tmp_path, check=True)
    migrate(real=V1ALPHA1)
    assert text("job") == text("real")


def test_one_bad_file_or_job_stops_no_other(migrate, text):
    broken = f"{V1}---\nkind: MPIJob\n  spec: [\n"
    result = migrate(a=INVALID, b=broken, c=f"{INVALID}---\n{V1}", d=V1, e=CURRENT, f=TEMPLATE)
    assert result.status == 1
    assert (text("a"), text("b"), text("c")) == (INVALID, broken, f"{INVALID}---\n{text('d')}")
    assert "2 jobs in 2 files to v2beta1: 2 to review, 1 already current, 1 skipped, 3 refused" in (
        result.stderr
    )
    assert "at a.yaml:18\n    at c.yaml:18\n" in result.stderr


def test_a_job_of_which_only_the_header_was_changed_is_not_current(migrate):
    result = migrate(job=V1.replace("/v1", "/v2beta1"))
    assert result.status == 1
    assert "runPolicy.cleanPodPolicy" in result.stderr


def test_a_job_whose_pods_would_be_refused_is_refused_unless_the_rule_is_ignored(migrate, tmp_path):
    result = migrate(job=V1ALPHA1.replace("image: ${IMAGE}", "workingDir: /"))
    assert result.status == 1
    assert result.stderr.count("at job.yaml:14") == 1
    (tmp_path / ".mpikit.yaml").write_text("version: 1\nignore: [invalid-container]\n")
    assert migrate().status == 0


def test_a_missing_node_size_is_asked_for(migrate):
    job = V1ALPHA1.replace("    gpusPerNode: 8  # as in the large pool\n", "")
    assert "--units-per-node" in migrate(job=job).stderr
    assert migrate("--units-per-node", "8").status == 0


def test_a_loss_needs_consent(migrate, text):
    job = CURRENT.replace("spec:\n", "spec:\n  runPolicy: {ttlSecondsAfterFinished: 60}\n", 1)
    refused = migrate(job=job, to="v1alpha1")
    assert (refused.status, text("job")) == (1, job)
    assert "--allow-loss" in refused.stderr
    allowed = migrate("--allow-loss", to="v1alpha1")
    assert allowed.status == 0
    assert "Lost:" in allowed.stderr
    assert "mpikit/leftovers" not in text("job")


def test_placeholders_stay_as_they_are_written(migrate, text):
    assert migrate(job=V1.replace("replicas: 4", "replicas: ${WORKERS}")).status == 0
    assert "      replicas: ${WORKERS}\n" in text("job")
    assert "v2beta1" in text("job")


def test_only_check_fails_on_an_unread_template_and_only_on_an_old_one(migrate, text):
    assert migrate(job=TEMPLATE).status == 0
    assert text("job") == TEMPLATE
    assert migrate("--check").status == 1
    assert migrate("--check", job=TEMPLATE.replace("/v1", "/v2beta1")).status == 0
    assert migrate("--fail-on-skipped").status == 1


def test_a_job_inside_another_object_is_checked(migrate, text):
    host = f"{OTHER}data:\n  job.yaml: |\n{indent(V1, '    ')}"
    result = migrate("--check", host=host)
    assert (result.status, text("host")) == (1, host)
    assert "Would migrate 1 job" in result.stderr


def test_a_key_given_twice_is_pointed_out(migrate):
    result = migrate(job=V1.replace("  slots", "  slotsPerWorker: 1\n  slots"))
    assert result.status == 0
    assert "[duplicate-key]" in result.stderr


def test_reformat_is_offered_and_works(migrate, text):
    job = V1.replace("  slotsPerWorker: 2", "  ? slotsPerWorker\n  : 2")
    assert "--reformat" in migrate(job=job).stderr
    assert text("job") == job
    assert migrate("--reformat").status == 0
    assert "# free the nodes" in text("job")


@pytest.mark.usefixtures("without_root")
def test_a_read_only_file_is_refused(migrate, text, tmp_path):
    migrate("--check", a=V1, b=V1)
    (tmp_path / "a.yaml").chmod(0o444)
    result = migrate()
    assert (result.status, text("a")) == (1, V1)
    assert "read-only" in result.stderr
    assert "v2beta1" in text("b")


def test_nothing_is_written_outside_the_paths_given(tmp_path):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "outside.yaml").write_text(V1)
    (tmp_path / "jobs" / "file.yaml").symlink_to("../outside.yaml")
    (tmp_path / "jobs" / "folder").symlink_to("..")
    result = mpikit("migrate", "--to", "v2beta1", "jobs", cwd=tmp_path)
    assert (result.status, (tmp_path / "outside.yaml").read_text()) == (1, V1)
    assert "leads outside" in result.stderr


@pytest.mark.parametrize("report", ["job.yaml", "missing/report.md", "."])
def test_a_bad_report_path_stops_the_run_before_it_starts(migrate, text, report):
    assert migrate("--report", report, job=V1).status == 2
    assert text("job") == V1


def test_the_json_report(migrate, tmp_path):
    migrate("--report", "report.json", a=V1, b=INVALID, c=CURRENT)
    report = json.loads((tmp_path / "report.json").read_text())
    assert [(job["file"], job["from"], job["state"]) for job in report["jobs"]] == [
        ("a.yaml", "v1", "migrated"),
        ("b.yaml", "v1", "refused"),
        ("c.yaml", "v2beta1", "current"),
    ]
    assert {note["kind"] for note in report["notes"]} == {"exact", "review", "refused"}
    refusal = next(note for note in report["notes"] if note["kind"] == "refused")
    assert (refusal["file"], refusal["line"], refusal["job"]) == ("b.yaml", 18, "typo")


def test_a_pipe_is_sent_to_convert():
    result = mpikit("migrate", "--to", "v1", "-")
    assert result.status == 2
    assert "mpikit convert" in result.stderr


def test_killed_midway_it_leaves_every_file_wholly_old_or_new(migrate, text, tmp_path):
    migrate(first=V1)
    names = [f"job-{number:03}" for number in range(400)]
    for name in names:
        (tmp_path / f"{name}.yaml").write_text(V1)
    words = [sys.executable, "-m", "mpikit", "migrate", "--to", "v2beta1", "."]
    with subprocess.Popen(words, cwd=tmp_path, start_new_session=True) as process:
        while text(names[0]) == V1 and process.poll() is None:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
    assert {text(name) for name in names} <= {V1, text("first")}
    assert migrate().status == 0
    assert {text(name) for name in names} == {text("first")}


@given(st.sampled_from(Shape), st.sampled_from(Shape), st.randoms(use_true_random=True))
def test_any_job_in_any_layout_becomes_its_conversion(tmp_path_factory, source, target, random):
    job, writer = random_manifest(random, source), Writer(random)
    file = tmp_path_factory.getbasetemp() / "random.yaml"
    file.write_bytes(writer.text(job).encode())
    assume(same(read_documents(TextFile("", file.read_text())).documents[0].data, job))
    try:
        expected = convert(job, target, Settings(units_per_node=4), leftovers=False).manifest
    except InvalidJobError:
        assume(False)
    result = mpikit("migrate", "--to", target, "--units-per-node=4", "--allow-loss", file)
    assume("to migrate it as it is" not in result.stderr)
    assert result.status == 0, result.stderr
    written = file.read_text()
    assert same(read_documents(TextFile("", written)).documents[0].data, expected)
    assert [comment for comment in writer.comments if comment not in written] == []
    yaml.safe_load(written.replace("\t", " "))  # Unlike kubectl, this refuses a repeated anchor.


def test_a_report_replaces_an_earlier_one_but_never_a_manifest(tmp_path):
    job = json.dumps(yaml.safe_load(V1))
    (tmp_path / "job.json").write_text(job)
    refusal = mpikit("migrate", "--to=v2beta1", "--report=job.json", ".", cwd=tmp_path)
    assert (refusal.status, (tmp_path / "job.json").read_text()) == (2, job)
    for name in ("report.json", "report.md") * 2:
        assert mpikit("migrate", "--to=v2beta1", f"--report={name}", ".", cwd=tmp_path).status == 0


@pytest.mark.parametrize("name", ["report.md", "report.json"])
def test_a_later_run_keeps_the_notes_of_an_earlier_one(migrate, tmp_path, name):
    migrate(f"--report={name}", a=V1, b=INVALID)
    migrate(f"--report={name}", b=V1.replace("tune:1", "other:1"))
    for flags in ([], ["--check"], []):
        migrate(f"--report={name}", *flags)
        report = (tmp_path / name).read_text()
        assert report.count("1 needs sshd") == 2
        assert "unknown-field" not in report


@pytest.mark.parametrize(
    ("stop", "status"), [(KeyboardInterrupt(), 130), (MpikitError("a worker was killed"), 2)]
)
def test_a_stopped_run_tells_what_it_wrote(migrate, text, tmp_path, monkeypatch, stop, status):
    def stopped(work, items):
        yield work(items[0])
        raise stop

    monkeypatch.setattr("mpikit.cli.migrate.map_in_order", stopped)
    result = migrate("--report=report.json", a=V1, b=V1)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (result.status, "v2beta1" in text("a"), text("b")) == (status, True, V1)
    assert "Changed:\n  a.yaml\n" in result.stderr
    assert ([job["file"] for job in report["jobs"]], report["complete"]) == (["a.yaml"], False)


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 2)])
def test_a_signal_during_a_write_waits_until_the_file_is_counted(
    migrate, text, monkeypatch, sign, status
):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *names: (replace(*names), signal.raise_signal(sign)))
    result = migrate(a=V1, b=V1)
    assert (result.status, text("b")) == (status, V1)
    assert "Migrated 1 job in 1 file" in result.stderr

import textwrap

import pytest
import yaml

from tests.support.command import mpikit
from tests.support.shared import FIXTURES

OLD = (FIXTURES / "integrations/base/job.yaml").read_text(encoding="utf-8")
CURRENT = (FIXTURES / "integrations/jobs/train.yaml").read_text(encoding="utf-8")
OTHERS = "---\n# Source: chart/templates/a.yaml\nkind:   Role # kubeflow\nmode: 0644\n---\n\n"
LOSSY = CURRENT.replace("  runPolicy:", "  runPolicy:\n    ttlSecondsAfterFinished: 60")


def post_render(text, *flags, cwd="."):
    return mpikit("post-render", *flags, stdin=text, cwd=cwd)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_other_objects_pass_byte_for_byte(line_end):
    before, after = (text.replace("\n", line_end) for text in (OTHERS, f"---\n{CURRENT}{OTHERS}"))
    done = post_render(before + OLD.replace("\n", line_end) + after, "--to", "v2beta1")
    assert done.stdout.startswith(f"{before}apiVersion: kubeflow.org/v2beta1{line_end}")
    assert done.stdout.endswith(after)


def test_without_flags_it_only_lints():
    done = post_render(OLD)
    assert (done.status, done.stdout) == (0, OLD)
    assert "warning[unserved-version]" in done.stderr


def test_every_job_with_an_error_is_shown_and_nothing_is_printed():
    jobs = (OLD.replace("gpus: 16", f"gpus: {gpus}") for gpus in (12, 16, 20))
    done = post_render("---\n".join(jobs), "--to", "v2beta1")
    assert (done.status, done.stdout, done.stderr.count("error[")) == (1, "", 2)


def test_bytes_that_are_not_utf_8_are_refused_rather_than_changed():
    done = post_render("kind: Role\n# café\n".encode("latin-1"))
    assert (done.status, done.stdout) == (2, "")
    assert "<stdin>:2:" in done.stderr


def test_braces_that_helm_left_are_text():
    done = post_render(OLD.replace("train.py", '"{{ .Values.script }}"'), "--to", "v2beta1")
    assert yaml.safe_load(done.stdout)["apiVersion"] == "kubeflow.org/v2beta1"


def test_a_loss_must_be_allowed():
    refused = post_render(LOSSY, "--to", "v1alpha1")
    assert (refused.status, refused.stdout) == (1, "")
    assert "--allow-loss" in refused.stderr
    allowed = post_render(LOSSY, "--to", "v1alpha1", "--allow-loss")
    assert "ttlSecondsAfterFinished" not in allowed.stdout
    assert yaml.safe_load(allowed.stdout)["apiVersion"] == "kubeflow.org/v1alpha1"


def test_a_second_pass_changes_nothing():
    flags = ("--to", "v2beta1", "--resolve", "--policy", FIXTURES / "integrations/policy.yaml")
    once = post_render(OLD, *flags).stdout
    assert "8Gi" in once
    assert post_render(once, *flags).stdout == once


def test_nothing_is_resolved_while_a_scope_cannot_be_judged(tmp_path):
    scope = {"name": "r", "match": {"namespaces": ["r"]}, "defaults": {"requests": {"cpu": "9"}}}
    (tmp_path / "policy.yaml").write_text(yaml.safe_dump({"version": 1, "scopes": [scope]}))
    flags = ("--resolve", "--policy", "policy.yaml")
    refused = post_render(CURRENT, *flags, cwd=tmp_path)
    assert refused.status == 1
    assert refused.stderr.count("--namespace") == 1
    assert "cpu" in post_render(CURRENT, *flags, "--namespace", "r", cwd=tmp_path).stdout


def test_the_configuration_of_the_repository_applies(tmp_path):
    (tmp_path / ".mpikit.yaml").write_text("version: 1\nfailOn: warning\n")
    assert post_render(OLD, cwd=tmp_path).status == 1
    assert post_render(OLD, "--to", "v2beta1", cwd=tmp_path).status == 0


def test_an_embedded_job_is_converted_where_it_stands():
    def host(job):
        return "apiVersion: v1\nkind: ConfigMap\ndata:\n  job.yaml: |\n" + textwrap.indent(
            job, "    "
        )

    done = post_render(host(OLD), "--to", "v2beta1")
    assert (done.status, done.stdout) == (0, host(post_render(OLD, "--to", "v2beta1").stdout))


def test_a_closed_stdin_is_a_plain_error(project):
    done = project.run("mpikit post-render <&-")
    assert done.returncode == 2
    assert done.stderr.startswith("mpikit: expected rendered manifests on stdin")

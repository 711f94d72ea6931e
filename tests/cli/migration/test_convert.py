import json
from textwrap import indent

import pytest
import yaml

from tests.cli.migration.samples import CURRENT, INVALID, OTHER, TEMPLATE, V1, V1ALPHA1
from tests.support.command import mpikit


def convert(text, *flags, to="v2beta1"):
    return mpikit("convert", "--to", to, *flags, "-", stdin=text)


def as_list(*items, header="apiVersion: v1\nkind: List\n"):
    return f"{header}items:\n" + "".join(f"- {indent(item, '  ')[2:]}" for item in items)


def test_comments_and_other_documents_come_through():
    result = convert(f"{OTHER}---\n{V1}")
    assert result.status == 0
    assert result.stdout.startswith(f"{OTHER}---\napiVersion: kubeflow.org/v2beta1\n")
    assert "    cleanPodPolicy: Running  # free the nodes\n" in result.stdout


def test_notes_go_to_stderr_with_their_lines():
    assert "<stdin>:23: review[ssh-image] " in convert(V1).stderr


@pytest.mark.parametrize("to", ["v1alpha2", "v1alpha2-released", "v1", "v2beta1"])
def test_there_and_back_gives_the_same_job_in_the_same_lines(to):
    back = convert(convert(V1ALPHA1, to=to).stdout, to="v1alpha1")
    assert yaml.safe_load(back.stdout) == yaml.safe_load(V1ALPHA1)
    assert sorted(back.stdout.splitlines()) == sorted(V1ALPHA1.splitlines())
    assert "# Two whole nodes.\n    gpus: 16\n" in back.stdout


def test_a_job_that_is_current_comes_out_as_it_went_in():
    assert convert(CURRENT) == (0, CURRENT, "")


def test_json_has_one_job_a_line():
    result = convert(f"{OTHER}---\n{V1}---\n{as_list(V1ALPHA1, OTHER)}", "--format", "json")
    jobs = [json.loads(line) for line in result.stdout.splitlines()]
    assert [job["metadata"]["name"] for job in jobs] == ["tune", "train"]
    assert {job["apiVersion"] for job in jobs} == {"kubeflow.org/v2beta1"}


def test_json_comes_out_as_yaml():
    result = convert(json.dumps(yaml.safe_load(V1)) * 2)
    assert result.stdout.startswith("apiVersion: kubeflow.org/v2beta1\n")
    assert list(yaml.safe_load_all(result.stdout)) == [yaml.safe_load(convert(V1).stdout)] * 2


def test_what_kubectl_get_prints():
    stored = V1.replace("  name: tune\n", "  name: tune\n  resourceVersion: '7'\n  uid: a-1\n")
    stored += "status:\n  conditions: []\n  replicaStatuses:\n    Worker: {active: 4}\n"
    result = convert(as_list(stored, OTHER) + 'metadata:\n  resourceVersion: ""\n')
    job, other = yaml.safe_load(result.stdout)["items"]
    assert job["apiVersion"] == "kubeflow.org/v2beta1"
    assert job["status"]["replicaStatuses"]["Worker"] == {"active": 4}
    assert other == yaml.safe_load(OTHER)
    assert "# free the nodes" in result.stdout


def test_a_list_of_jobs_without_headers_changes_its_own():
    header = "apiVersion: kubeflow.org/v1\nkind: MPIJobList\n"
    result = yaml.safe_load(convert(as_list(V1.split("\n", 2)[2], header=header)).stdout)
    assert result["apiVersion"] == "kubeflow.org/v2beta1"
    assert list(result["items"][0]) == ["metadata", "spec"]
    assert "runPolicy" in result["items"][0]["spec"]


@pytest.mark.parametrize("text", [f"{INVALID}---\n{V1}", as_list(INVALID, V1)])
def test_an_invalid_job_is_left_out_and_the_others_are_converted(text):
    result = convert(text)
    assert result.status == 1
    assert "error[unknown-field]" in result.stderr
    assert "typo" not in result.stdout
    assert result.stdout.count("kubeflow.org/v2beta1") == 1


def test_broken_yaml_prints_nothing():
    result = convert(V1 + "  - [\n")
    assert (result.status, result.stdout) == (1, "")
    assert "<stdin>:24" in result.stderr


def test_a_template_is_skipped():
    assert convert(TEMPLATE)[:2] == (0, "")
    assert "manual[template]" in convert(TEMPLATE).stderr
    assert convert(TEMPLATE, "--fail-on-skipped").status == 1


def test_files_make_one_stream_in_the_order_given(tmp_path):
    for name, text in {"a": V1.rstrip(), "b": OTHER, "c": f"---\n{V1}"}.items():
        (tmp_path / f"{name}.yaml").write_text(text)

    def kinds(*paths):
        printed = mpikit("convert", "--to", "v2beta1", *paths, cwd=tmp_path).stdout
        return [document["kind"] for document in yaml.safe_load_all(printed)]

    assert kinds("a.yaml", "b.yaml", "c.yaml") == ["MPIJob", "ConfigMap", "MPIJob"]
    assert kinds("b.yaml", ".") == ["ConfigMap", "MPIJob", "MPIJob"]
    assert kinds("c.yaml", "a.yaml", "b.yaml") == ["MPIJob", "MPIJob", "ConfigMap"]
    assert kinds(".") == ["MPIJob", "MPIJob"]


def test_input_without_a_job_is_pointed_out():
    assert convert(OTHER) == (0, OTHER, "No MPIJob found.\n")


def test_a_fault_in_text_that_both_roles_share_is_told_once():
    launcher = V1.partition("    Worker:")[0].replace("template:", "template: &pod")
    text = launcher.replace("tune:1", "no") + "    Worker: {replicas: 2, template: *pod}\n"
    assert convert(text).stderr.count("error[unquoted-value]") == 1

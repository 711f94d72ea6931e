"""Jobs are migrated and fixed where they stand. bash and the YAML reader judge the result."""

import json
import subprocess
import textwrap

import pytest
import yaml

from mpikit.model.edit import Change
from mpikit.model.fields import with_value
from mpikit.sources import read_sources, rewrite_sources
from mpikit.text import TextFile
from mpikit.text.errors import EditError
from tests.support.command import mpikit
from tests.support.manifests import JOB, document, write_files
from tests.support.shared import corpus_index, needs_shared

OLD = r"""apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata:
  name: solve-$RUN
spec:
  replicas: 2  # Costs \$5, says `echo us`.
  template:
    spec:
      containers:
      - name: main
        image: ${IMAGE:-solver:1}
        command:
        - sh
        - -c
        - |
          mpirun --allow-run-as-root \
            -np 2 \\
            ./solve \$HOME "$(echo "a: b")" \`date\` 'a\tb'
        env:
        - {name: NCCL_DEBUG, value: "$LEVEL"}
        resources:
          limits: {nvidia.com/gpu: 1}
"""
V1 = """\
apiVersion: kubeflow.org/v1
kind: MPIJob
metadata: {name: solve}
spec:
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers: [{name: main, image: "a:1", command: [mpirun, ./solve]}]
    Worker:
      replicas: 2
      template: {spec: {containers: [{name: main, image: "a:1"}]}}
"""
VALUES = "RUN=a LEVEL=INFO\n"


def migrated(folder, name, text):
    write_files(folder, {name: text})
    outcome = mpikit("migrate", "--to=v2beta1", name, cwd=folder)
    assert "Migrated 1 job " in outcome.stderr, outcome.stderr
    new = (folder / name).read_bytes().decode()
    assert "1 already current" in mpikit("migrate", "--to=v2beta1", name, cwd=folder).stderr
    assert (folder / name).read_bytes().decode() == new
    return new


def printed_by(script):
    return subprocess.check_output(["bash", "-c", script], text=True)


def indented(text, margin):
    return textwrap.indent(text, margin, lambda line: margin.strip() or line.strip())


PLAIN = printed_by(f"{VALUES}cat <<EOF\n{OLD}EOF\n")
SCRIPTS = {
    "unquoted": f"{VALUES}cat <<EOF\n{OLD}EOF\n",
    "quoted": f"cat <<'EOF'\n{PLAIN}EOF\n",
    "tabs": f"{VALUES}if true; then\n\tcat <<-EOF\n{indented(OLD, chr(9))}\tEOF\nfi\n",
    "captured": f'{VALUES}job="$(cat <<EOF\n{OLD}EOF\n)"\nprintf "%s\\n" "$job"\n',
    "nested": f"bash <<'OUTER'\n{VALUES}cat <<EOF\n{OLD}EOF\nOUTER\n",
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_a_migrated_script_prints_the_migration_of_what_it_printed(
    tmp_path, assert_accepted, script
):
    new = migrated(tmp_path, "submit.sh", script)
    assert printed_by(new) == migrated(tmp_path, "job.yaml", printed_by(script))
    assert_accepted(yaml.safe_load_all(printed_by(new)))


@pytest.mark.parametrize(
    "printer", ["$MORE\n", '$(echo "$MORE")  # Why.\n', "${MORE:+$MORE$NEWLINE}"]
)
def test_lines_that_the_shell_prints_bring_their_own_indentation(tmp_path, printer):
    def script(job, line, more):
        job = job.replace(line, printer + line)
        return f"NEWLINE=$'\\n' MORE='{more}'\ncat <<EOF\n{job}EOF\n"

    stays = script(V1, "          containers: [", "          nodeName: a")
    new = document(printed_by(migrated(tmp_path, "stays.sh", stays)))
    assert new.data == document(migrated(tmp_path, "job.yaml", printed_by(stays))).data

    moves = script(OLD, "      containers:\n", "      nodeName: a")
    write_files(tmp_path, {"moves.sh": moves})
    assert "1 refused" in mpikit("migrate", "--to=v2beta1", "moves.sh", cwd=tmp_path).stderr
    assert (tmp_path / "moves.sh").read_text() == moves


@pytest.mark.parametrize("shell", ["bash", "sh"])
@pytest.mark.parametrize(
    ("size", "resources"),
    [("gpus: ${N:-1}\n  gpusPerNode: 4", "cpu: 1"), ("replicas: 2", "nvidia.com/gpu: $N")],
    ids=["total", "limit"],
)
def test_the_shell_works_out_a_size_that_it_fills_in(
    tmp_path, assert_accepted, shell, size, resources
):
    job = OLD.replace("replicas: 2", size).replace("{nvidia.com/gpu: 1}", f"{{{resources}}}")
    old = f"{VALUES}for N in 1 2 4 8 64; do\necho ---\ncat <<EOF\n{job}EOF\ndone\n"
    new = migrated(tmp_path, "submit.sh", old)
    before, after = (subprocess.check_output([shell, "-c", s], text=True) for s in (old, new))
    wanted = mpikit("convert", "--to=v2beta1", "-", stdin=before).stdout

    def sizes(text):
        specs = [job["spec"] for job in yaml.safe_load_all(text)]
        return [
            (spec.get("slotsPerWorker", 1), spec["mpiReplicaSpecs"]["Worker"]) for spec in specs
        ]

    assert sizes(after) == sizes(wanted)
    assert len(sizes(after)) == 5
    assert_accepted(yaml.safe_load_all(after))


@pytest.mark.parametrize("launch", ["mpirun", "horovodrun"])
def test_a_script_forwards_a_value_and_names_a_host_that_the_shell_fills_in(tmp_path, launch):
    job = V1.replace("{name: solve}", "{name: $JOB}").replace(
        "mpirun", f"{launch}, -H, $JOB-worker-0"
    )
    job = job.replace('"a:1"}]}}', '"a:1", env: [{name: SEED, value: "$SEED"}]}]}}')
    new = migrated(tmp_path, "submit.sh", f"JOB=a SEED=7\ncat <<EOF\n{job}EOF\n")
    launcher = document(printed_by(new)).data["spec"]["mpiReplicaSpecs"]["Launcher"]
    (main,) = launcher["template"]["spec"]["containers"]
    options = ["-x", "SEED"] if launch == "mpirun" else []
    assert main["command"] == [launch, *options, "-H", "a-worker-0.a", "./solve"]
    assert main["env"] == [{"name": "SEED", "value": "7"}]


def test_a_line_that_may_be_a_container_stops_no_edit(tmp_path):
    job = V1.replace('containers: [{name: main, image: "a:1", command: [mpirun, ./solve]}]', "HERE")
    launcher = "containers:\n          - {name: a, image: a, command: [mpirun, -H, solve-worker-0]}"
    script = f"cat <<EOF\n{job.replace('HERE', launcher + chr(10) + ' ' * 10 + '$MORE')}EOF\n"
    assert "solve-worker-0.solve" in migrated(tmp_path, "submit.sh", script)


def test_a_migrated_script_reads_as_its_author_wrote_it(tmp_path, snapshot):
    assert migrated(tmp_path, "submit.sh", SCRIPTS["tabs"]) == snapshot


@needs_shared
def test_real_jobs_in_a_script_migrate_as_they_do_alone(tmp_path):
    old = (each for each in corpus_index() if "v1alpha" in each["apiVersion"])
    texts = [each["location"].read_text() for each in old if each["form"] == "plain"]
    for number, text in enumerate(texts):
        body = text.replace("\\", "\\\\").replace("$", "\\$").replace("`", "\\`")
        script = f"cat <<-EOF\n{indented(body.rstrip(), chr(9))}\nEOF\n"
        write_files(tmp_path, {f"{number}.sh": script, f"{number}.yaml": printed_by(script)})
    mpikit("migrate", "--to=v2beta1", "--units-per-node=8", ".", cwd=tmp_path)
    alone = [(tmp_path / f"{number}.yaml").read_text() for number in range(len(texts))]
    assert [printed_by(f". {tmp_path}/{number}.sh") for number in range(len(texts))] == alone
    assert sum("v2beta1" in text for text in alone) > len(texts) / 2


HOSTS = {
    "page.md": lambda job: f"# Run\n\n1. Do:\n\n{indented(f'```yaml{chr(10)}{job}```', '   ')}\n",
    "quote.md": lambda job: indented(f"```\n{job}```\n", "> "),
    "crlf.md": lambda job: f"Text\n```yaml\n{job}```\n".replace("\n", "\r\n"),
    "cr.md": lambda job: f"# Text\n```yaml\n{job}```\n".replace("\n", "\r"),
    "steps.md": lambda job: f"```sh\nkubectl apply -f - <<'EOF'\n{job}EOF\n```\n",
    "map.yaml": lambda job: (
        f"kind: ConfigMap\ndata:\n  a: |  # Why.\n{indented(job, ' ' * 6)}  b: c\n"
    ),
    "strip.yaml": lambda job: f"kind: ConfigMap\ndata:\n  a: |-\n{indented(job, '    ')}",
    "keep.yaml": lambda job: f"kind: ConfigMap\ndata:\n  a: |+\n{indented(job, '    ')}\n  b: c\n",
    "quoted.yaml": lambda job: f"kind: ConfigMap\ndata:\n  a: {json.dumps(job)}\n",
    "map.json": lambda job: json.dumps({"kind": "ConfigMap", "data": {"a": job}}, indent=2),
    "ci.yaml": lambda job: "steps:\n- run: |\n" + indented(f"cat <<'A'\n{job}A\n", "    "),
    "argo.yaml": lambda job: (
        "kind: Workflow\nresource:\n  manifest: |\n"
        + indented(job.replace("solver:1", "{{inputs.parameters.image}}"), "    ")
    ),
    "marked.yaml": lambda job: job.replace("solver:1", "@IMAGE@").replace("solve-a", "__NAME__"),
}


@pytest.mark.parametrize("name", HOSTS)
def test_only_the_job_changes_and_its_host_keeps_its_style(tmp_path, name):
    host = HOSTS[name]
    assert migrated(tmp_path, name, host(PLAIN)) == host(migrated(tmp_path, "job.yaml", PLAIN))


def test_a_template_in_a_string_is_migrated_and_given_no_name(tmp_path):
    job = (
        V1.replace("metadata: {name: solve}\n", "")
        + "{% if a %}\n  slotsPerWorker: 2\n{% endif %}\n"
    )
    new = migrated(tmp_path, "a.yaml", HOSTS["map.yaml"](job))
    assert ("v2beta1" in new, "metadata" in new, "      {% if a %}" in new) == (True, False, True)


def test_a_nested_job_is_not_given_the_name_that_its_host_would_give_it(tmp_path):
    nameless = PLAIN.replace("metadata:\n  name: solve-a\n", "")
    new = migrated(tmp_path, "a.yaml", f"kind: Experiment\ntrial:\n{indented(nameless, '  ')}")
    assert "metadata" not in document(new).data["trial"]


@pytest.mark.parametrize("name", ["page.md", "steps.md", "map.yaml", "argo.yaml", "marked.yaml"])
def test_fixes_reach_into_a_host(tmp_path, name):
    right = migrated(tmp_path, "job.yaml", PLAIN)
    wrong = right.replace("kind: MPIJob", "kind: MpiJob")
    write_files(tmp_path, {name: HOSTS[name](wrong)})
    assert "Fixed 1 finding" in mpikit("lint", "--fix", name, cwd=tmp_path).stdout
    assert (tmp_path / name).read_text() == HOSTS[name](right)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("page.md", f"```yaml\n{PLAIN}  ...\n```\n"),
        ("run.sh", f"cat >job <<'A'\n{PLAIN}A\necho '      nodeName: a' >>job\n"),
    ],
    ids=["abridged", "continued"],
)
def test_a_fragment_is_left_whole(tmp_path, name, text):
    write_files(tmp_path, {name: text})
    assert "1 skipped" in mpikit("migrate", "--to=v2beta1", ".", cwd=tmp_path).stderr
    assert (tmp_path / name).read_text() == text


def test_an_edit_that_the_host_would_read_otherwise_is_refused():
    file = read_sources(TextFile("a.sh", f"cat <<'a: b'\n{JOB}a: b\n"))
    (job,) = file.sources
    with pytest.raises(EditError, match=r"a\.sh:2: the new text cannot be spelt"):
        rewrite_sources(file, [(job, Change(with_value(job.manifest, ("a",), "b")))])


def test_carriage_returns_in_a_scripts_strings_do_not_become_its_line_ends(tmp_path):
    progress = "true '" + ".".join("\r" * 100) + "'\r\n"
    new = migrated(tmp_path, "run.sh", f"{progress}cat <<EOF\n{V1}EOF\n")
    assert new.startswith(progress)
    assert "\r" not in new.removeprefix(progress)

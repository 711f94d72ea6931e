"""Migrating and fixing templates in place."""

import json
from textwrap import indent

import pytest

import mpikit as api
from tests.cli.migration.samples import V1
from tests.support.command import mpikit
from tests.support.texts import changed, write
from tests.text.templates.engines import ENGINES, needs_helm, objects, print_with_helm
from tests.text.templates.generating import FILE_NAMES
from tests.text.templates.judging import MIGRATE, migrated, pruned

OLD = """\
apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata:
  name: {{ .Values.name }}
spec:
  gpus: {{ .Values.gpus }}  # in all
  {{- with .Values.retries }}
  backoffLimit: {{ . }}
  {{- end }}
  template:
    spec:
      containers:
      - name: main
        image: example.com/train:1
        command: [mpirun, --allow-run-as-root, ./train]
"""
GPUS, COMMAND = "gpus: {{ .Values.gpus }}", "[mpirun, --allow-run-as-root, ./train]"
RETRIES = OLD[OLD.index("  {{- with") : OLD.index("  template")]
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: train\nversion: 1.0.0\n",
    "values.yaml": "name: train\ngpus: 16\n",
}


def old(*replacements, tail=""):
    return changed(*replacements, text=OLD) + tail


def run(folder, text, *command, name="job.yaml"):
    """Return the outcome, and the file's text afterwards."""
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode())
    outcome = mpikit(*(command or MIGRATE), name, cwd=folder)
    return outcome, (folder / name).read_bytes().decode()


def test_one_template_becomes_two_roles_with_its_actions_in_both(tmp_path, snapshot):
    tail = """\
        {{- if .Values.debug }}
        env:
        - {name: NCCL_DEBUG, value: INFO}
        {{- end }}
      nodeSelector:
{{ toYaml .Values.selector | indent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
  sidecars:
    {{- toYaml .Values.sidecars | nindent 4 }}
"""
    listed = "\n        - mpirun\n        - ./train"
    outcome, text = run(tmp_path, old((f" {COMMAND}", listed), tail=tail))
    assert outcome.status == 0, outcome.stderr
    assert text == snapshot


def test_line_ends_and_a_byte_order_mark_stay(tmp_path):
    def as_saved_by_windows(text):
        return "\ufeff" + text.replace("\n", "\r\n").removesuffix("\r\n")

    assert run(tmp_path, as_saved_by_windows(OLD))[1] == as_saved_by_windows(run(tmp_path, OLD)[1])


@pytest.mark.parametrize(("language", "print_all"), ENGINES)
def test_the_formulas_are_right_for_every_total_that_the_operator_took(
    tmp_path, language, print_all
):
    text = old((RETRIES, ""))
    text = text if language == "helm" else text.replace(".Values.", "")
    new = run(tmp_path, text, name=FILE_NAMES[language])[1]
    totals = [*range(1, 9), 16, 24, 800, "16"]
    cases = [(each, {"name": "a", "gpus": gpus}) for gpus in totals for each in (text, new)]
    jobs = [objects(each)[0] for each in print_all(cases, tmp_path)]
    for before, after in zip(jobs[::2], jobs[1::2], strict=True):
        assert pruned(after) == pruned(migrated(before))


@needs_helm
def test_slots_follow_a_limit_within_resources_that_are_printed_whole(tmp_path):
    resources = "        resources:\n          {{- toYaml .Values.resources | nindent 10 }}\n"
    text = old((GPUS, "replicas: 2"), tail=resources)
    new = run(tmp_path, text)[1]
    given = [{}, {"requests": {"cpu": 1}}, {"limits": {"nvidia.com/gpu": 4}}]
    cases = [(new, {"name": "a", "resources": each}) for each in given]
    printed = print_with_helm(cases, tmp_path)
    assert [objects(each)[0]["spec"]["slotsPerWorker"] for each in printed] == [1, 1, 4]


@pytest.mark.parametrize("gpus", ["{{ .Gpus }}", "{gpus}", "${GPUS}"])
def test_without_arithmetic_the_job_is_refused_and_the_edit_is_shown(tmp_path, gpus):
    text = old((RETRIES, ""))
    text = changed((GPUS, f"gpus: {gpus}"), ("{{ .Values.name }}", "train"), text=text)
    outcome, new = run(tmp_path, text)
    assert (outcome.status, new) == (1, text)
    assert f"replicas: max(1, {gpus} / 8)" in outcome.stderr
    assert "job.yaml:6" in outcome.stderr


@pytest.mark.parametrize(
    ("tail", "line", "reason"),
    [
        ('      volumes:\n{{ include "volumes" . }}\n', 17, "has no `indent`"),
        ("  {{- toYaml .Values.more | nindent 2 }}\n", 16, "prints fields of spec,"),
        ("        {{- toYaml .Values.more | nindent 8 }}\n", 16, "prints fields of spec.template"),
        (
            "      nodeSelector:\n{{ toYaml .Values.a | indent $.Values.n }}\n",
            17,
            "no plain number",
        ),
        ("      hostIPC: {{ .Values.a }}\n  launcherOnMaster: {{ .Values.b }}\n", 17, "launcher"),
    ],
)
def test_what_cannot_be_edited_with_certainty_is_left_whole(tmp_path, tail, line, reason):
    outcome, text = run(tmp_path, OLD + tail)
    assert (outcome.status, text) == (1, OLD + tail)
    assert reason in outcome.stderr
    assert f"job.yaml:{line}" in outcome.stderr


def test_a_field_is_not_moved_away_from_its_variable(tmp_path):
    retries = "{{- $tries := .Values.retries }}\n  backoffLimit: {{ $tries }}"
    text = old(("backoffLimit: {{ . }}", retries))
    outcome, new = run(tmp_path, text)
    assert (outcome.status, new) == (1, text)


def test_an_edit_to_a_script_that_depends_on_a_branch_is_left_to_its_author(tmp_path):
    env = "        env:\n        {{- if .Values.a }}\n        - {name: NCCL_DEBUG, value: INFO}\n"
    env += "        {{- end }}\n        - {name: NCCL_ALGO, value: Ring}\n"
    script = "\n        - sh\n        - -c\n        - |\n"
    script += "          {{- if .Values.b }}\n          date\n          {{- end }}\n"
    outcome, text = run(
        tmp_path, old((f" {COMMAND}", f"{script}          mpirun ./train"), tail=env)
    )
    assert (outcome.status, " -x " in text) == (0, False)
    assert "[unfinished]" in outcome.stderr
    assert "NCCL_DEBUG" in outcome.stderr


@needs_helm
def test_a_size_that_is_a_total_in_one_branch_and_a_count_in_the_other(tmp_path):
    size = (
        f"{{{{- if .Values.gpus }}}}\n  {GPUS}\n  {{{{- else }}}}\n  replicas: 3\n  {{{{- end }}}}"
    )
    tail = "        {{- if not .Values.gpus }}\n"
    tail += (
        "        resources:\n          limits:\n            nvidia.com/gpu: 4\n        {{- end }}\n"
    )
    text = old((f"{GPUS}  # in all", size), tail=tail)
    new = run(tmp_path, text)[1]
    cases = [(each, {"name": "a", "gpus": gpus}) for gpus in (0, 16) for each in (text, new)]
    jobs = [objects(each)[0] for each in print_with_helm(cases, tmp_path)]
    assert [pruned(job) for job in jobs[1::2]] == [pruned(migrated(job)) for job in jobs[::2]]
    assert "not (not" not in new


LITERAL = "[sh, -c]\n        args:\n        - |\n          "
FIXED = old((GPUS, "gpus: 8"), ("{{ .Values.name }}", "a"), (RETRIES, ""))


@pytest.mark.parametrize(
    ("name", "host", "action", "shifted"),
    [
        ("job.yaml.j2", "", "{{ script | indent(10) }}", "indent(14)"),
        ("job.yaml", "kind: Trials\ntrial:\n", "{{- .Values.script | nindent 12 }}", "nindent 16"),
        ("job.yaml", "kind: Map\njob: |\n", "{{- .Values.script | nindent 12 }}", "nindent 16"),
    ],
)
def test_an_indent_follows_its_line_in_a_file_that_is_valid_yaml(
    tmp_path, name, host, action, shifted
):
    job = FIXED.replace(COMMAND, LITERAL + action)
    assert shifted in run(tmp_path, host + indent(job, "  " * bool(host)), name=name)[1]


def test_a_folded_script_keeps_its_lines(tmp_path):
    script = "[sh, -c]\n        args:\n        - >-\n          mpirun -np {{ .Values.gpus }}\n"
    script += "          -H {{ .Values.name }}-worker-0\n          ./train"
    name = ("name: {{ .Values.name }}", 'name: "{{ .Values.name }}"')
    lines = list(map(str.strip, run(tmp_path, old((COMMAND, script), name))[1].split("\n")))
    assert lines[lines.index("- >-") + 1 :][:3] == [
        "mpirun -np {{ .Values.gpus }}",
        "-H {{ .Values.name }}-worker-0.{{ .Values.name }}",
        "./train",
    ]


def test_fixes_are_made_in_every_branch(tmp_path):
    current = run(tmp_path, OLD)[1]
    branches = """\
            {{- if .Values.a }}
            imagePullPolicy: always
            {{- else }}
            env:
            - name: {{ .Values.b }}
              value: 0755
            workingDri: {{ .Values.c | quote }}
            {{- end }}
"""
    outcome, text = run(tmp_path, current + branches, "lint", "--fix", "--unsafe-fixes")
    repairs = ("always", "Always"), ("0755", '"0755"'), ("Dri", "Dir")
    assert (outcome.status, text) == (0, current + changed(*repairs, text=branches))


def test_an_unsafe_fix_moves_a_template_to_a_served_version(tmp_path):
    _, text = run(tmp_path, OLD, "lint", "--fix", "--unsafe-fixes", "--units-per-node", "8")
    assert text == run(tmp_path, OLD)[1]


def test_a_template_on_a_page_is_migrated_where_it_stands(tmp_path):
    def page(text):
        return f"# Training\n\n```yaml\n{text}```\n"

    assert run(tmp_path, page(OLD), name="page.md")[1] == page(run(tmp_path, OLD)[1])


def proved(folder, text, *flags):
    write(folder, CHART)
    return run(folder, text, *MIGRATE, "--render", *flags, name="templates/job.yaml")


@needs_helm
@pytest.mark.parametrize(
    "change",
    [
        (":1", ":{{ randAlpha 8 | lower }}"),
        ("example.com/train:1", "{{ .Values.givenLater }}"),
        ("./train", "./train, {{ .Values.gpus }}"),
    ],
)
def test_helm_proves_a_chart_with_a_random_missing_or_invalid_value(tmp_path, change):
    outcome, text = proved(tmp_path, old(change))
    assert outcome.status == 0, outcome.stderr
    assert "v2beta1" in text


@needs_helm
def test_a_value_that_only_the_workers_have_reaches_the_ranks(tmp_path):
    text = V1.replace("name: tune", "name: {{ .Values.name }}") + "            env:\n"
    text += "            - name: GPUS\n              value: {{ quote .Values.gpus }}\n"
    outcome, new = proved(tmp_path, text)
    assert (outcome.status, "rank-environment" in outcome.stderr) == (0, False), outcome.stderr
    (job,) = objects(print_with_helm([(new, {"name": "a", "gpus": 7})], tmp_path / "more")[0])
    (main,) = job["spec"]["mpiReplicaSpecs"]["Launcher"]["template"]["spec"]["containers"]
    assert (main["command"][1:3], main["env"]) == (["-x", "GPUS"], [{"name": "GPUS", "value": "7"}])


@needs_helm
@pytest.mark.parametrize(
    ("text", "flags", "reason"),
    [
        (old((":1", ':{{ required "give a tag" .Values.tag }}')), [], "give a tag"),
        (f"{{{{- if .Values.on }}}}\n{OLD}{{{{- end }}}}\n", [], "prints no job"),
        (OLD, ["--helm-set", "gpus=12"], "do not fill whole nodes"),
        (old(tail='      hostIPC: {{ "true\\n      hostPID: true" }}\n'), [], "Helm"),
    ],
)
def test_what_helm_does_not_prove_is_not_written(tmp_path, text, flags, reason):
    outcome, new = proved(tmp_path, text, *flags)
    assert (outcome.status, new) == (1, text)
    assert reason.lower() in outcome.stderr.lower()


@needs_helm
@pytest.mark.parametrize(("setting", "state"), [("gpus=16", "migrated"), ("gpus=12", "refused")])
def test_helm_proves_a_chart_for_the_api_too(tmp_path, setting, state):
    write(tmp_path, {**CHART, "templates/job.yaml": OLD})
    migration = api.migrate(tmp_path, "v2beta1", render=True, helm_set=setting, units_per_node=8)
    assert [job.state for job in migration.jobs] == [state]


def test_a_modeline_follows_the_version(tmp_path):
    modeline = "# yaml-language-server: $schema=schemas/{}.json\n"
    assert run(tmp_path, modeline.format("v1alpha1") + OLD)[1].startswith(
        modeline.format("v2beta1")
    )


def test_a_template_of_json_is_refused_and_left_whole(tmp_path):
    text = json.dumps(objects(V1)[0], indent=1).replace('"name": "', '"name": "{{ a | lower }}', 1)
    (tmp_path / "job.json.j2").write_text(text)
    outcome = mpikit(*MIGRATE, tmp_path)
    assert (outcome.status, "written in braces" in outcome.stderr) == (1, True)
    assert (tmp_path / "job.json.j2").read_text() == text

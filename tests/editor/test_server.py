import json
import textwrap

import pytest
import yaml
from lsprotocol import types

from tests.operations.test_surfaces import each_job
from tests.support.command import mpikit
from tests.support.texts import CLEAN, OLD_VERSION, TOO_MANY_RANKS, UNQUOTED_NUMBER, changed, write

pytestmark = pytest.mark.asyncio(loop_scope="module")

WIDE = changed(("[mpirun,", "[mpirun, -x, É=😀,"), text=UNQUOTED_NUMBER)
FORMS = {
    "job.yaml": TOO_MANY_RANKS,
    "submit.sh": f"#!/bin/sh\nkubectl apply -f - <<EOF\n{TOO_MANY_RANKS}EOF\n",
    "page.md": f"# A job\n\n```yaml\n{TOO_MANY_RANKS}```\n",
    "job.yaml.j2": changed(("name: pi", "name: {{ name }}"), text=TOO_MANY_RANKS),
    "templates/job.yaml": f"{{{{- if .Values.on }}}}\n{TOO_MANY_RANKS}{{{{- end }}}}\n",
    "map.yaml": f"kind: ConfigMap\ndata:\n  job: |\n{textwrap.indent(TOO_MANY_RANKS, '    ')}",
}


def rules(diagnostics):
    return [each.code for each in diagnostics]


def starting(actions, title):
    (action,) = [action for name, action in actions.items() if name.startswith(title)]
    return action


@pytest.mark.parametrize("name", FORMS)
async def test_every_form_is_checked_before_it_is_saved(editor, name):
    (found,) = await editor.open(FORMS[name], name)
    assert (found.code, editor.underlined(found)) == ("ranks-exceed-slots", '"8"')
    assert await editor.type(FORMS[name].replace('"8"', '"4"')) == []


@pytest.mark.parametrize("text", ["kind: Pod\nspec: [", "a: 1\n\tb", "", "kubeflow: {{ x"])
async def test_other_files_stay_silent(editor, text):
    assert await editor.open(text) == []
    assert (await editor.actions(""), await editor.hover("")) == ({}, None)
    assert await editor.complete(text + "‸") == []


async def test_every_stage_of_typing_a_job_is_answered(editor):
    await editor.open("")
    for end in range(0, len(OLD_VERSION), 7):
        found = await editor.type(OLD_VERSION[:end])
        assert [each.message for each in found if "mpikit failed" in each.message] == []
        await editor.actions("")
        await editor.hover(OLD_VERSION[max(end - 3, 0) : end])
    assert rules(await editor.type(OLD_VERSION)) == ["unserved-version", "shm-not-mounted"]


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "marked"])
@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
async def test_a_fix_lands_right_after_wide_characters(editor, end, mark):
    text = mark + WIDE.replace("\n", end).rstrip()
    (found,) = [each for each in await editor.open(text) if each.code == "unquoted-value"]
    assert editor.underlined(found) == "4"
    action = starting(await editor.actions("-np"), "Fix unquoted-value")
    assert action.is_preferred
    assert "unquoted-value" not in rules(await editor.take(action))
    assert editor.text == text.replace("-np, 4", '-np, "4"')


async def test_a_fix_is_for_one_finding(editor):
    await editor.open(changed(("/opt/pi", "7"), text=UNQUOTED_NUMBER))
    actions = await editor.actions("-np")
    assert rules(await editor.take(actions['Fix unquoted-value: write "7"'])) == ["unquoted-value"]


@pytest.mark.parametrize("name", FORMS)
async def test_ignore_here(editor, name):
    await editor.open(
        FORMS[name].replace("\n", "\r\n") if name == "job.yaml" else FORMS[name], name
    )
    assert await editor.take((await editor.actions('"8"'))["Ignore ranks-exceed-slots here"]) == []
    assert editor.text.count("\r\n") in (0, editor.text.count("\n"))


@each_job
async def test_the_findings_are_the_commands(editor, job):
    text = yaml.safe_dump(job)
    report = mpikit("lint", "--format=json", "-", stdin=text, cwd=editor.folder).json
    expected = [(each["rule"], each["line"], each["message"]) for each in report["findings"]]
    found = await editor.open(text)
    assert [(d.code, d.range.start.line + 1, d.message.split("\n")[0]) for d in found] == expected


async def test_migration_is_the_commands(editor):
    write(editor.folder, {"job.yaml": OLD_VERSION})
    await editor.open(OLD_VERSION)
    action = (await editor.actions("gpus"))["Migrate to v2beta1"]
    await editor.take(action)
    mpikit("migrate", "--to", "v2beta1", "job.yaml", cwd=editor.folder)
    assert editor.text == (editor.folder / "job.yaml").read_text() != OLD_VERSION
    assert "sshd" in editor.client.messages[-1].message
    assert "Migrate to v2beta1" not in await editor.actions("kind")


async def test_a_migration_that_is_refused_says_why(editor):
    await editor.open(OLD_VERSION.replace("gpus: 16", "gpus: 12"))
    action = (await editor.actions("gpus"))["Migrate to v2beta1"]
    assert (action.edit, "do not fill whole nodes" in action.disabled.reason) == (None, True)


async def test_findings_follow_the_configuration_the_policy_and_the_kustomization(editor):
    assert await editor.open(CLEAN) == []
    steps = [
        ({".mpikit.yaml": "served: [v1]"}, ["unserved-version"]),
        ({".mpikit.yaml": "policy: p.yaml"}, [None]),
        ({"p.yaml": "version: 1\njobMax: {workers: 1}"}, ["policy-job-max"]),
        ({"kustomization.yaml": "patches: [path: job.yaml]"}, []),
    ]
    for files, expected in steps:
        write(editor.folder, files)
        found = await editor.diagnostics()
        assert rules(found) == expected
        assert all("p.yaml" in each.message for each in found if each.code is None)


async def test_findings_follow_the_baseline(editor):
    write(editor.folder, {".mpikit.yaml": "baseline: known.json", "job.yaml": CLEAN})
    mpikit("lint", "--write-baseline", cwd=editor.folder)
    assert rules(await editor.open(TOO_MANY_RANKS)) == ["ranks-exceed-slots"]
    write(editor.folder, {"job.yaml": TOO_MANY_RANKS})
    mpikit("lint", "--write-baseline", cwd=editor.folder)
    assert await editor.diagnostics() == []


async def test_hover(editor, snapshot):
    policy = "version: 1\ndefaults: {requests: {memory: 4Gi}}"
    write(editor.folder, {".mpikit.yaml": "policy: p.yaml", "p.yaml": policy})
    await editor.open(TOO_MANY_RANKS + "# mpikit: ignore[shm-not-mounted]\n")
    for words in ("cleanPodPolicy", "image", '"8"', "shm-not", "slotsPerWorker"):
        assert (await editor.hover(words)).replace(f"{editor.folder}/", "") == snapshot(name=words)


@pytest.mark.parametrize(
    ("old", "new", "offered", "withheld"),
    [
        ("  runPolicy:", "  ‸\n  runPolicy:", "mpiImplementation", "slotsPerWorker"),
        ("  runPolicy:", "  mpiImplementation: O‸\n  runPolicy:", "OpenMPI", "IntelMPI"),
        ("cleanPodPolicy: Running", "cleanPodPolicy: ‸", "None", "suspend"),
        ("cleanPodPolicy: Running", "susp‸", "suspend", "Running"),
        (
            "            command:",
            "            ima‸\n            command:",
            "imagePullPolicy",
            "image",
        ),
        ("          containers:\n", "          containers:\n          - ‸\n", "image", "volumes"),
        ("  runPolicy:", "  <<: *usual\n  ${MORE}\n  ‸\n  runPolicy:", "sshAuthMountPath", "kind"),
        (
            "  runPolicy:",
            "  {{ if .a }}\n  sshAuthMountPath: /a\n  {{- else }}\n  ‸\n  {{ end }}\n  runPolicy:",
            "sshAuthMountPath",
            "runPolicy",
        ),
        ("kind: MPIJob", "kind: M‸", "MPIJob", "spec"),
        ("apiVersion: kubeflow.org/v2beta1", "api‸", "apiVersion", "kind"),
        ("kubeflow.org/v2beta1", "kube‸", "kubeflow.org/v1", "spec"),
        ("v2beta1\nkind: MPIJob\n", "v1alpha1\nkind: MPIJob\nspec:\n  ‸\n", "gpus", "runPolicy"),
        ("v2beta1\nkind: MPIJob\n", "v1\nkind: MPIJob\nspec:\n  ‸\n", "mainContainer", "gpus"),
    ],
)
async def test_completion_knows_the_place_and_the_version(editor, old, new, offered, withheld):
    job = changed((old, new))
    script = f"cat <<EOF\n{job}EOF\n"
    nested = f"kind: Pod\n---\nkind: Workflow\nmanifest: |\n{textwrap.indent(job, '  ')}"
    for text in (job, job.replace("\n", "\r\n"), script, nested):
        labels = await editor.complete(text)
        assert (offered in labels, withheld in labels) == (True, False)


@pytest.mark.parametrize(
    ("language", "form"),
    [("yaml", "job.yaml"), ("shellscript", "submit.sh"), ("markdown", "page.md")],
)
async def test_an_untitled_buffer_is_read_by_its_language(editor, language, form):
    text = FORMS[form].removeprefix("#!/bin/sh\n")
    assert rules(await editor.open(text, f"untitled:{language}", language)) == [
        "ranks-exceed-slots"
    ]


async def test_a_large_buffer_is_checked_when_the_typing_pauses(editor):
    large = "# A long preamble.\n" * 3000 + TOO_MANY_RANKS
    await editor.open(large)
    for ranks in (5, 6, 7):
        editor.send(large.replace('"8"', f'"{ranks}"'))
    (found,) = await editor.diagnostics()
    assert "7 ranks" in found.message
    assert await editor.actions('"7"', trigger_kind=types.CodeActionTriggerKind.Automatic) == {}
    assert "Ignore ranks-exceed-slots here" in await editor.actions('"7"')


async def test_the_finding_under_the_cursor_comes_before_others_on_its_line(editor):
    job = changed(("/opt/pi", ", ".join(map(str, range(100, 115)))))
    await editor.open(json.dumps(yaml.safe_load(job)), "job.json")
    assert next(iter(await editor.actions("114"))) == 'Fix unquoted-value: write "114"'


async def test_only_the_kinds_of_action_that_are_asked_for_are_offered(editor):
    await editor.open(OLD_VERSION)
    assert list(await editor.actions("apiVersion", only=["refactor"])) == ["Migrate to v2beta1"]
    assert await editor.actions("apiVersion", only=["source.fixAll"]) == {}


async def test_an_excluded_file_is_not_offered_for_migration(editor):
    write(editor.folder, {".mpikit.yaml": "exclude: [job.yaml]"})
    assert (await editor.open(OLD_VERSION), await editor.actions("gpus")) == ([], {})


async def test_the_first_line_after_a_byte_order_mark_is_like_any_other(editor):
    job = "\ufeff" + OLD_VERSION[OLD_VERSION.index("apiVersion") :]
    assert "processingUnits" in await editor.complete(job.replace("  gpus:", "  ‸\n  gpus:"))
    await editor.take((await editor.actions("kubeflow"))["Ignore unserved-version here"])
    assert editor.text.startswith("\ufeff# mpikit: ignore[unserved-version]\napiVersion")


async def test_hover_knows_every_branch_of_a_template(editor):
    branches = "{{- if .Values.a }}\n  mpiImplementation: Intel\n{{- else }}\n"
    branches += "  sshAuthMountPath: /root/.ssh\n{{- end }}\n  runPolicy:"
    await editor.open(changed(("  runPolicy:", branches)), "templates/job.yaml")
    for key in ("mpiImplementation", "sshAuthMountPath"):
        assert (await editor.hover(key)).startswith(f"`{key}`")

"""The README and the docs say what is true. Recipes and cluster commands have their own tests."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mpikit.cli.parser import build_parser
from tests.support.command import mpikit
from tests.support.shared import ROOT
from tests.support.texts import OLD_VERSION, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_A_CLUSTER = re.compile(r"\bkubectl\b|--live\b|\bmpikit (controller|webhook)\b")
FLYTE = "task_resources: {defaults: {cpu: 1}, limits: {cpu: 8}}\n"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def each(language):
    found = [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        if page.name != "recipes.md"
        for number, block in enumerate(blocks(page, language))
        if "mpikit" in block
    ]
    return pytest.mark.parametrize("block", found)


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "NO_COLOR": "1"}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture
def repository(tmp_path):
    """A user's folder, with the files that the docs' commands name."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "examples" / "jobs", tmp_path / "jobs")
    shutil.copy(ROOT / "examples" / "policy.yaml", tmp_path)
    shutil.copy(ROOT / "examples" / "cluster.yaml", tmp_path)
    shutil.copy(ROOT / "tests/fixtures/released/cluster-snapshot.json", tmp_path / "cluster.json")
    job = (ROOT / "examples" / "jobs" / "pi.yaml").read_text()
    return write(tmp_path, {"job.yaml": job, "flyte-values.yaml": FLYTE})


@each("sh")
def test_commands_run(block, repository):
    if "--render" in block and not shutil.which("helm"):
        pytest.skip("helm is not on PATH")
    for line in block.replace("\\\n", " ").splitlines():
        calls = re.findall(r"(?:^|[ (])mpikit ([a-z][^|>#)]*)", line)
        for call in calls:
            build_parser().parse_args(shlex.split(call))
        if calls and not NEEDS_A_CLUSTER.search(line):
            result = shell(line, repository)
            assert result.returncode in (0, 1), f"{line}\n{result.stderr}"
            assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "block", [param for param in each("console").args[1] if "kubectl" not in param.values[0]]
)
def test_output_is_real(block, repository):
    job, policy = blocks(ROOT / "docs" / "getting-started.md", "yaml")
    write(repository, {"train.yaml": job, "policy.yaml": policy})
    commands = re.findall(r"(?m)^\$ (.*)", block)
    shown = re.sub(r"(?m)^\$ .*\n", "", block)
    assert shell(" && ".join(commands), repository).stdout.startswith(shown)


@each("python")
def test_python_runs(block, repository, monkeypatch):
    monkeypatch.chdir(repository)
    exec(block, {})


def test_the_documented_configuration_loads_and_names_every_key(repository):
    (block,) = blocks(ROOT / "docs" / "linting.md", "yaml")
    keys = json.loads(mpikit("schema", "configuration").stdout)["properties"]
    assert set(re.findall(r"(?m)^(\w+):", block)) == set(keys)
    write(repository, {".mpikit.yaml": block, "archive/old.yaml": OLD_VERSION})
    assert mpikit("lint", "--write-baseline", cwd=repository).status == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_annotation_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    names = set(re.findall(r'"(mpikit/[\w-]+)"', source))
    page = (ROOT / "docs" / "upgrading.md").read_text("utf-8")
    table = re.findall(r"(?m)^\| `(mpikit/[\w-]+)`", page)
    assert names - set(table) == {"mpikit/controller", "mpikit/incomplete"}  # A manager, a label.


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_demo_needs_no_helm_and_changes_nothing(tmp_path):
    def contents():
        return {each: each.is_file() and each.read_bytes() for each in examples.rglob("*")}

    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for program in (
        *map(shutil.which, ("sh", "dirname", "diff")),
        Path(sys.executable).with_name("mpikit"),
    ):
        (tmp_path / Path(program).name).symlink_to(program)
    before = contents()
    result = shell(f"PATH={shlex.quote(str(tmp_path))} sh examples/demo.sh", tmp_path)
    assert (result.returncode, result.stderr, contents()) == (0, "", before)
    for shown in (
        "warning[shm-not-mounted]",
        "+    cleanPodPolicy: {{ .Values.cleanUp }}  # frees the nodes",
        "are identical",
        "It would fit with cpu 95 or less",
        "fits, with its 2 workers",
    ):
        assert shown in result.stdout

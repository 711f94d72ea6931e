import re

import pytest

from tests.integrations.recipes import recipe
from tests.support.command import mpikit

COMPLETED = {
    "mpikit post": "mpikit post-render",
    "mpikit lint --units": "mpikit lint --units-per-node",
    "mpikit lint --format sa": "mpikit lint --format sarif",
    "mpikit convert --to=v2": "mpikit convert --to=v2beta1",
    "mpikit lint --policy pol": "mpikit lint --policy policy.yaml",
    "mpikit lint --policy=pol": "mpikit lint --policy=policy.yaml",
    "mpikit lint jobs/t": "mpikit lint jobs/train.yaml",
    "mpikit fit jobs/t": "mpikit fit jobs/train.yaml",
    "mpikit lint --output sa": "mpikit lint --output sarif=",
    "mpikit lint --output sarif=pol": "mpikit lint --output sarif=policy.yaml",
    "mpikit lint --format pol": "mpikit lint --format pol",
}


def suggested(line):
    """Ask as the scripts do that users have saved."""
    words = "".join(f"{word}\n" for word in line.split(" "))
    return mpikit("completion", "bash", "--suggest", stdin=words).stdout.splitlines()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("res", ["resolve"]),
        ("policy imp", ["import"]),
        ("completion ", ["bash", "zsh", "fish"]),
        ("completion --", ["--help"]),
        ("migrate . --to v1alpha2", ["v1alpha2", "v1alpha2-released"]),
        ("migrate --to = v2", ["v2beta1"]),
        ("resolve --format =", ["text", "json", "yaml"]),
        ("rules unknown-fie", ["unknown-field"]),
        ("lint --ignore unknown-fie", ["unknown-field"]),
        ("convert --to=v2", ["--to=v2beta1"]),
        ("lint --select unquoted-value,unknown-fie", ["unquoted-value,unknown-field"]),
        ("lint --served v1,v2", ["v1,v2beta1"]),
    ],
)
def test_suggestions_come_from_the_parsers(line, expected):
    assert [answer.split("\t")[0] for answer in suggested(line)] == [*expected, ":4"]


def test_a_suggestion_has_its_description():
    assert suggested("lint --hi") == ["--hints\tshow advice too", ":4"]


@pytest.mark.parametrize("line", ["lint ", "lint --fix ", "policy import ", "schema --export "])
def test_files_are_left_to_the_shell(line):
    assert suggested(line) == [":0"]


@pytest.mark.parametrize(
    ("command", "setup"),
    [
        (["bash", "--norc", "-i"], ""),
        (["zsh", "-fi"], "bindkey -e; autoload compinit; compinit -uD\n"),
    ],
    ids=["bash", "zsh"],
)
def test_the_tab_key_completes(project, command, setup):
    project.needs(command[0])
    [install] = recipe("Shell completion", command[0])
    # After each tab, Ctrl-A goes back to turn the line into one that prints itself.
    lines = "".join(f"{line}\t\x01echo GOT''TEN \n" for line in COMPLETED)
    screen = project.typed_into(command, setup + install + lines)
    assert re.findall(r"GOTTEN ([^\r\n]*)", screen) == list(COMPLETED.values())


def test_fish_completes(project):
    project.needs("fish")
    [install] = recipe("Shell completion", "fish")
    asking = "".join(
        f"complete -C '{line}' | cut -f1 | string join ,; echo ';'\n" for line in COMPLETED
    )
    project.write("ask.fish", install + asking)
    answers = project.output("fish ask.fish", HOME=str(project.folder)).split(";")[:-1]
    expected = [done.split()[-1] if done != line else "" for line, done in COMPLETED.items()]
    assert [answer.strip() for answer in answers] == expected


def test_kubectl_completes_the_plugin(project):
    project.needs("kubectl")
    answer = project.output("kubectl __complete mpikit convert --to v2")
    assert answer.splitlines() == ["v2beta1", ":4"]

import json

import pytest

from mpikit.model.finding import Finding, Severity
from mpikit.text import TextFile, read_documents
from tests.support.manifests import JOB, REPLICAS, document, pointed_at, read

STYLES = pytest.mark.parametrize("ending", ["", "other: &forces-libyaml 1\n"])


@STYLES
@pytest.mark.parametrize(
    ("path", "on_key", "expected"),
    [
        (REPLICAS, False, (9, "4")),
        (REPLICAS, True, (9, "replicas")),
        (REPLICAS[:2], False, (7, "mpiReplicaSpecs")),
        ((*REPLICAS[:3], "template", "spec"), False, (8, "Worker")),
        (("status",), False, (1, "apiVersion: kubeflow.org/v2beta1")),
    ],
)
def test_a_path_leads_to_its_value_its_key_or_its_nearest_ancestor(ending, path, on_key, expected):
    assert pointed_at(document(JOB + ending).locate(path, on_key)) == expected


@STYLES
@pytest.mark.parametrize(
    "script",
    [
        "|  # -np 16\n    set -e\n    mpirun -np 16 app",
        ">-\n    set -e;\n    mpirun -np 16 app",
        "set -e;\n\n    mpirun -np 16 app",
        "'echo ''a''\n\n    mpirun -np 16 app'",
        '"echo \\"a\\"\\n\\\n    \\u00e9\\x20\n    mpirun -np 16 app"',
        "&script !!str |\n    set -e\n    mpirun -np 16 app",
    ],
)
def test_an_excerpt_is_found_on_its_true_line(ending, script):
    found = document(f"args:\n  - {script}\n{ending}").locate(("args", 0), excerpt="-np 16")
    assert pointed_at(found) == (4, "-np 16")


def test_a_block_whose_lines_end_in_cr_has_its_places_and_comments():
    block = document("args:\r- |  # why\r  set -e # text\r  mpirun -np 16\r# alone\rb: 1\r")

    assert pointed_at(block.locate(("args", 0), excerpt="-np 16")) == (4, "-np 16")
    assert pointed_at(block.locate(("args", 0))) == (2, "|")
    assert {line: each.alone for line, each in block.comments.items()} == {2: False, 5: True}


def test_an_excerpt_may_span_folded_lines():
    found = document("run: >\n  mpirun -np\n  16 app\n").locate(("run",), excerpt="-np 16")
    assert found.span == (2, 10, 3, 5)


def test_an_excerpt_that_is_not_there_gives_the_whole_value():
    assert pointed_at(document("run: a b\n").locate(("run",), excerpt="c")) == (1, "a b")


def test_paths_lead_through_aliases_and_merges():
    text = "base: &base\n  cpu: 1\n  run: a b\nalias: *base\nmerged:\n  <<: *base\n  cpu: 2\n"
    found = document(text)
    assert pointed_at(found.locate(("alias",))) == (4, "*base")
    assert pointed_at(found.locate(("alias", "cpu"))) == (2, "1")
    assert pointed_at(found.locate(("merged", "cpu"))) == (7, "2")
    assert pointed_at(found.locate(("merged", "run"), excerpt="b")) == (3, "b")


def test_an_excerpt_of_an_aliased_string_is_shown_at_the_alias():
    found = document("a: &run mpirun -np 2\nb: *run\n").locate(("b",), excerpt="-np 2")
    assert pointed_at(found) == (2, "*run")


def test_json_is_located_too():
    text = json.dumps({"a": [1, {"b/": "x\n😀 -np 2"}]}, indent="\t").replace("/", "\\/")
    _, second = read_documents(TextFile("", "{}" + text)).documents
    assert pointed_at(second.locate(("a", 0))) == (3, "1")
    assert pointed_at(second.locate(("a", 1, "b/"), on_key=True)) == (5, '"b\\/"')
    assert pointed_at(second.locate(("a", 1, "b/"), excerpt="-np 2")) == (5, "-np 2")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_located_finding_counts_lines_from_the_top_of_the_file(line_end):
    text = f"# é😀\n---\na: 1\n---\n{JOB}".replace("\n", line_end)
    file = read(text)
    finding = file.sources[0].located(Finding("rule", Severity.ERROR, "", path=REPLICAS))
    assert (finding.job, finding.location.source_line) == ("train", "      replicas: 4")
    assert finding.location.span == (13, 17, 13, 18)
    assert [text[each.start : each.end] for each in file.documents] == [
        f"a: 1{line_end}",
        JOB.replace("\n", line_end),
    ]


def test_comments_are_told_from_strings():
    text = '---\n# above\na: "# no" # beside\nb: |  # header\n  # no\nc: x#no\nd: [${E}] # last'
    comments = {line: (each.text, each.alone) for line, each in document(text).comments.items()}
    assert comments == {
        2: ("# above", True),
        3: ("# beside", False),
        4: ("# header", False),
        7: ("# last", False),
    }

"""Broken, misleading and oversized text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.text import TextFile, limits, read_documents
from tests.support.manifests import JOB, REPLICAS, pointed_at, read, rules_and_lines

JSON_JOB = json.dumps({"apiVersion": "kubeflow.org/v1", "kind": "MPIJob", "spec": {}}, indent=1)
BROKEN = [
    "a: b: c\n",
    "a:\n  b: 1\n c: 2\n",
    "a:\n\tb: 1\n",
    "a: 1\nb\nc: 2\n",
    'a: "open\nb: 1\n',
    "a: [1, 2\n",
    'a: "\\d"\n',
    'a: "\\/"\n',
    "a: [b?c]\n",
    "a:\xa0b\nc: d\n",
    "```yaml\na: 1\n```\n",
    "a: *b\n",
    "a: @b\n",
    "a: .inf\n",
    "a: \x1b\n",
    "a: !!int b\n",
    "<<: 1\n",
    "~: 1\n",
    "%YAML 1.2\n---\na: 1\n",
    "a: 1\n--- b\n",
    "a: 1\r---\rb: 1\r",
    '{"a": 1\n "b": 2}\n',
    '{"a": "open}\n',
    "{}{} a: 1\n",
]


def test_each_syntax_error_says_where_and_what_to_do(snapshot):
    findings = {text: read_documents(TextFile("f", text)).findings for text in BROKEN}
    assert [f"{text!r} -> {finding}" for text, (finding,) in findings.items()] == snapshot


def test_documents_around_a_broken_one_are_read():
    file = read(f"{JOB}---\na: b: c\n---\n{JOB}")
    assert rules_and_lines(file.findings) == [("invalid-yaml", 11)]
    assert [job.document for job in file.sources] == [0, 1]


def test_a_duplicate_key_is_reported_only_in_a_job():
    file = read(f"kind: Pod\na: 1\na: 2\n---\n{JOB}      replicas: 8\n")
    (finding,) = file.findings
    assert (finding.rule, finding.path, finding.job) == ("duplicate-key", REPLICAS, "train")
    assert pointed_at(finding.location) == (14, "replicas")
    assert pointed_at(file.sources[0].locate(REPLICAS)) == (14, "8")


def test_a_duplicate_key_in_json():
    file = read(JSON_JOB.replace("{}", '{"a": [{"b": 1,\n"b": 2}]}'))
    assert rules_and_lines(file.findings) == [("duplicate-key", 5)]
    assert file.sources[0].manifest["spec"] == {"a": [{"b": 2}]}


@pytest.mark.parametrize(
    ("entries", "rules"),
    [
        ("{a: 1, <<: {a: 2}}", ["merge-overrides-key"]),
        ("{a: 2, <<: {a: 2}}", []),
        ("{<<: {a: 1}, a: 2}", []),
    ],
)
def test_a_late_merge_wins_and_says_so(entries, rules):
    file = read(f"{JOB}  x: {entries}\n")
    assert file.sources[0].manifest["spec"]["x"] == {"a": 2}
    assert [finding.rule for finding in file.findings] == rules


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"a: 1\n...\n# c\n{JOB}", 4),
        (f"{JOB}apiVersion: v1\nkind: Pod\nmetadata: {{}}\n", 10),
        (f"  a: 1\n{JOB}", 2),
    ],
)
def test_what_kubectl_drops_is_one_finding(text, line):
    assert rules_and_lines(read(text).findings) == [("dropped-document", line)]


@pytest.mark.parametrize("between", ["", "\n", "\n---\n"])
def test_json_objects_may_follow_each_other(between):
    file = read(between.join([JSON_JOB] * 3))
    assert (len(file.sources), file.findings) == (3, [])


def doubling(levels, leaf):
    lines = [f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(levels)]
    return f"a0: &a0 {leaf}\n" + "".join(lines)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(lambda: doubling(60, "x"), id="alias bomb"),
        pytest.param(lambda: doubling(6, "x" * 1_000_000), id="aliased text"),
        pytest.param(lambda: "a: " + "[" * 100_000, id="deep flow"),
        pytest.param(lambda: "- " * 100_000, id="deep list"),
        pytest.param(lambda: "".join(" " * n + "a:\n" for n in range(101)), id="deep block"),
        pytest.param(lambda: '{"a":' * 100_000, id="deep open JSON"),
        pytest.param(lambda: '{"a":' * 101 + "1" + "}" * 101, id="deep JSON"),
        pytest.param(
            lambda: f"a: &a {'[' * 60}{']' * 60}\nb: {'[' * 60}*a{']' * 60}", id="deep alias"
        ),
        pytest.param(lambda: "a: " + "9" * 100_000, id="long number"),
        pytest.param(lambda: '{"a": ' + "9" * 100_000 + "}", id="long JSON number"),
    ],
)
def test_text_past_a_limit_is_refused(text):
    documents, findings = read_documents(TextFile("", text()))
    assert (documents, [finding.rule for finding in findings]) == ([], ["input-too-large"])


@pytest.mark.parametrize("text", ["a: [1, 2, 3, 4]", "a:\n" + "- 1\n" * 4, '{"a": [1,2,3,4]}'])
def test_too_many_values_are_refused(text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 4)
    assert [each.rule for each in read_documents(TextFile("", text)).findings] == [
        "input-too-large"
    ]


@pytest.mark.parametrize(
    "write",
    [
        lambda n: "a:\n" + "- 1\n" * n,
        lambda n: "a: &a\n" + "- 1\n" * n,
        lambda n: "".join(f"k{each}: 1\n" for each in range(n)),
        lambda n: "a: 1\n" * n,
        lambda n: f'{{"a": {[1] * n}}}',
        lambda n: "{" + ", ".join(['"a": 1'] * n) + "}",
    ],
    ids=["list", "anchored list", "keys", "one key", "JSON list", "one JSON key"],
)
def test_too_many_entries_are_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 4)
    assert read_documents(TextFile("", write(4))).documents
    documents, findings = read_documents(TextFile("", write(5)))
    assert (documents, [each.rule for each in findings]) == ([], ["input-too-large"])


@pytest.mark.parametrize("limit", ["MAX_DELIMITERS", "MAX_DOCUMENTS"])
@pytest.mark.parametrize("text", ["---\na: 1\n" * 5, "{}" * 5])
def test_too_long_a_stream_is_refused(limit, text, monkeypatch):
    monkeypatch.setattr(limits, limit, 4)
    assert [each.rule for each in read_documents(TextFile("", text)).findings] == [
        "input-too-large"
    ]


@pytest.mark.parametrize("text", ["a: 1\n" * 500, "@\n---\n" * 500])
def test_findings_about_a_text_do_not_grow_without_end(text):
    assert len(read_documents(TextFile("", text)).findings) == limits.MAX_FAULTS


def test_nesting_up_to_the_limit_is_read():
    text = "".join(" " * n + "a:\n" for n in range(limits.MAX_DEPTH))
    assert read_documents(TextFile("", text)).findings == []


PIECES = st.sampled_from(
    [*"{}[]:,-#&*!|>'\"\\%? \n\r\t\ufeff\x85\udce9a1", "---", "...", "{{", "${"]
)


@given(st.sampled_from([JOB, JSON_JOB]), st.lists(st.tuples(st.integers(0, 150), PIECES)))
def test_no_damage_makes_reading_raise(text, damage):
    for at, piece in damage:
        text = text[:at] + piece + text[at:]
    file = read(text)
    places = [finding.location for finding in file.findings]
    places += [job.locate(REPLICAS) for job in file.sources]
    places += [comment.location for job in file.sources for comment in job.places.comments.values()]
    assert all(1 <= place.span.line <= len(text.splitlines()) for place in places)

"""Reading gives what kubectl gave for the recorded inputs."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.model.fields import same
from mpikit.text import UnreadableError, decode_text, read_documents
from mpikit.text.scalars import (
    key_name,
    needs_quotes,
    needs_quotes_in_flow,
    read_plain,
    resolve,
)
from tests.support.manifests import document
from tests.support.shared import needs_shared, vectors


def specs(data):
    """Return each document's spec, or "error" where kubectl would stop."""
    try:
        documents, findings = read_documents(decode_text("probe.yaml", data))
    except UnreadableError:
        return "error"
    if any(finding.rule in ("invalid-yaml", "input-too-large") for finding in findings):
        return "error"
    return [each.data["spec"] for each in documents]


def agrees(ours, theirs):
    if isinstance(theirs, int) and abs(theirs) >= 2**63 - 1:
        return float(ours) == float(theirs)
    return same(ours, theirs) and type(ours) is type(theirs)


def disagreements(section, answer):
    cases = vectors("yaml-scalars")[section]
    assert cases
    answers = [(case, answer(case)) for case in cases]
    return [(case, ours) for case, ours in answers if not agrees(ours, case["json"])]


def probe(entry):
    return specs(f"{vectors('yaml-scalars')['header']}spec:\n  {entry}\n".encode())


@needs_shared
def test_values():
    def answer(case):
        found = probe(f"v: {case['yaml']}")
        return found if found == "error" else found[0]["v"]

    assert disagreements("cases", answer) == []


@needs_shared
def test_keys():
    def answer(case):
        found = probe(f"{case['yaml']}: v")
        return found if found == "error" else next(iter(found[0]))

    assert disagreements("keys", answer) == []


@needs_shared
def test_documents():
    def answer(case):
        return specs(case["yaml"].encode() if "yaml" in case else base64.b64decode(case["base64"]))

    assert disagreements("documents", answer) == []


@pytest.mark.parametrize(
    ("text", "value", "key"),
    [
        ("0644", 420, "420"),
        ("on", True, "true"),
        ("1e3", 1000, "1000"),
        ("1.10", 1.1, "1.1"),
        ("12:30", "12:30", "12:30"),
        ("~", None, None),
    ],
)
def test_a_plain_scalar_as_value_and_as_key(text, value, key):
    assert same(read_plain(text), value)
    assert key_name(resolve(text)) == key


@given(st.text("ay01e.-_:# ?[],{'\"&\t\né<", max_size=5))
def test_text_that_needs_no_quotes_reads_as_itself(text):
    if not needs_quotes(text):
        assert document(f"{text}: {text}\n").data == {text: text}
    if not needs_quotes_in_flow(text):
        assert document(f"k: {{{text}: [{text}]}}\n").data == {"k": {text: [text]}}

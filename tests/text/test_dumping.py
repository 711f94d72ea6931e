"""New documents say the same to kubectl, to PyYAML and to mpikit."""

import json
import shutil
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mpikit.model.fields import same
from mpikit.text import TextFile, read_documents
from mpikit.text.dumping import dump_yaml

LOOKALIKES = [
    *("0o644", "0644", "08", "0x1F", "0b11", "1_000", "1e3", "1.", ".5", "+1", ".inf", "12:30"),
    *("on", "Off", "y", "N", "yes", "true", "null", "~", "", "2024-01-31", "<<", "=", "- a"),
    *("a: b", "a #b", '"a"', "a\nb", "a\n\n", " a\nb", "a \n\tb\n", "\x85", "\u2028", "é😀"),
]
texts = st.text(max_size=12) | st.text("-:#'\" \n\t01exy.[]|>&*~<=", max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**40), 2**40) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)


@settings(max_examples=max(settings().max_examples, 300))
@given(st.dictionaries(texts, values, min_size=1, max_size=3))
def test_new_yaml_reads_back_the_same_for_mpikit_and_for_pyyaml(data):
    text = dump_yaml(data)
    assert same(read_documents(TextFile("a.yaml", text)).documents[0].data, data)
    assert same(yaml.safe_load(text), data)


@pytest.mark.skipif(not shutil.which("kubectl"), reason="needs kubectl")
def test_kubectl_reads_back_the_same_data():
    spec = {
        "values": [*LOOKALIKES, 420, 0.5, 1e-7, True, None],
        "keys": dict.fromkeys(LOOKALIKES, 1),
    }
    data = {
        "apiVersion": "example.com/v1",
        "kind": "Probe",
        "metadata": {"name": "a"},
        "spec": spec,
    }
    command = ["kubectl", "label", "--local", "--filename=-", "--output=json", "a=b"]
    done = subprocess.run(
        command, input=dump_yaml(data), capture_output=True, text=True, check=True
    )
    assert same(json.loads(done.stdout)["spec"], spec)


def test_the_layout_is_kubectls():
    shared = {"b": "on", "a": "word " * 30 + "end"}
    data = {"list": [shared, shared], "script": "a\nb\n", "empty": {}}
    item = f'- b: "on"\n  a: {shared["a"]}\n'
    assert dump_yaml(data) == f"list:\n{item}{item}script: |\n  a\n  b\nempty: {{}}\n"

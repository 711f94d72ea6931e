"""Any bytes give documents or findings, and every way of reading them gives the same."""

from mpikit.model.fields import same
from mpikit.sources import read_sources
from mpikit.text import TextFile, UnreadableError, decode_text, read_documents
from mpikit.text.dumping import dump_yaml
from tests.support.damage import paths_in
from tests.support.texts import CLEAN, OLD_VERSION
from tests.text.test_quick_reader import PIECES, SAMPLE, assert_agreement

WORDS = [
    *PIECES,
    *("\n---\n", "\r\n", "*a", "<<: *a", "!!str ", "!!int ", "!!binary ", "!!float ", "${X}"),
    *("{{ x }}", "\\u", "\\x", "\x85", "\u2028", "\ufeff", "0x", "1e9", ".inf", "kind: List"),
]


def seeds():
    texts = (
        *(SAMPLE, CLEAN, OLD_VERSION),
        "a: &a {b: [1, 2.5, ~]}  # c\nd:\n  <<: *a\n  ? e\n  : !!str 1\n---\n- 'x'\n",
        '{"kind": "List", "items": [{"apiVersion": "kubeflow.org/v1", "kind": "MPIJob"}]}',
        "kind: ConfigMap\ndata:\n  job: |\n    apiVersion: kubeflow.org/v1\n    kind: MPIJob\n",
    )
    return [text.encode() for text in texts] + [SAMPLE.encode("utf-16")]


def check(data):
    try:
        source = decode_text("a.yaml", data)
    except UnreadableError:
        return
    assert source.encode(source.text) == data
    file = read_sources(source)
    assert all(finding.location and finding.message for finding in file.findings)
    for manifest in file.sources:
        assert manifest.locate(("spec",)).span.line >= 1
    for document in file.documents:
        assert_agreement(document.text if document.text.endswith("\n") else document.text + "\n")
        for path in paths_in(document.data):
            assert document.locate(path).span.line >= 1
        assert all(comment.text.startswith("#") for comment in document.comments.values())
        if isinstance(document.data, dict):
            assert same(read(dump_yaml(document.data)), [document.data])
    if "\r" not in source.text:
        assert same(read(source.text.replace("\n", "\r\n")), read(source.text))


def read(text):
    return [document.data for document in read_documents(TextFile("a.yaml", text)).documents]

"""Any bytes give documents or findings, and every way of reading them gives the same."""

from mpikit.manifests import Source, UnreadableError, decode_source, read_documents, read_manifests
from mpikit.manifests.editing import dump_yaml
from mpikit.model.fields import same
from tests.manifests.test_quick_reader import PIECES, SAMPLE, assert_agreement
from tests.support.damage import paths_in
from tests.support.texts import CLEAN, OLD_VERSION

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
        source = decode_source("a.yaml", data)
    except UnreadableError:
        return
    assert source.encode(source.text) == data
    file = read_manifests(source)
    assert all(finding.location and finding.message for finding in file.findings)
    for manifest in file.manifests:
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
    return [document.data for document in read_documents(Source("a.yaml", text)).documents]

"""An edit is refused, or the whole file then says what was asked and has all of its comments."""

from collections import Counter
from random import Random

from fuzz import yaml_builder
from mpikit.model.edit import Change
from mpikit.model.fields import same
from mpikit.text import UnreadableError, decode_text, read_documents
from mpikit.text.editing import rewrite
from mpikit.text.errors import EditError
from tests.text.editing import layouts

WORDS = yaml_builder.WORDS
MAY_BE_RESPELT = frozenset("&\x85\u2028\u2029")
"""An anchor on a key is not kept, nor is a line that only one of Unicode's separators ends."""


def seeds():
    randoms = map(Random, range(20))
    texts = (layouts.Writer(random).text(layouts.document(random)) for random in randoms)
    return yaml_builder.seeds() + [text.encode() for text in texts]


def check(data):
    try:
        source = decode_text("a.yaml", data)
    except UnreadableError:
        return
    before, findings = read_documents(source)
    editable = [each for each in before if each.data and isinstance(each.data, dict)]
    if not editable or any(finding.severity == "error" for finding in findings):
        return
    random = Random(data)
    document = random.choice(editable)
    change = layouts.change(random, document.data)
    try:
        unchanged = rewrite(source, {document.index: Change(document.data)})
        text = rewrite(source, {document.index: change}, reformat=random.random() < 0.3)
    except EditError:
        return
    assert unchanged == source.text or not MAY_BE_RESPELT.isdisjoint(source.text)
    after, findings = read_documents(decode_text("a.yaml", source.encode(text)))
    wanted = [change.data if each is document else each.data for each in before]
    assert same([each.data for each in after], wanted)
    assert not any(finding.severity == "error" for finding in findings)
    assert text.startswith(source.text[: document.start])
    assert text.endswith(source.text[document.end :])
    assert comments_in(before) <= comments_in(after)


def comments_in(documents):
    """The reader finds these, by other means than the editor's own check does."""
    return Counter(found.text.rstrip() for each in documents for found in each.comments.values())

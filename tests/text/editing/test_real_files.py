"""The editor on the layouts of public manifests."""

from mpikit.model.edit import Change, Move, Set, apply_edits
from mpikit.model.fields import leaves
from mpikit.sources import read_file
from mpikit.text.editing import rewrite
from tests.support.shared import corpus_index, needs_shared

pytestmark = needs_shared


def documents_with_a_spec():
    for entry in corpus_index():
        file = read_file(entry["location"])
        for job in file.sources:
            if file.documents and not job.prefix and "spec" in job.manifest:
                yield file.content, file.documents[job.document]


def test_a_block_that_moves_down_and_up_again_is_as_it_was():
    tried = 0
    for source, document in documents_with_a_spec():
        down = apply_edits(document.data, [Move(("spec",), ("outer", "spec"))])
        moved = source._replace(text=rewrite(source, {document.index: down}))
        up = Change(document.data, (Move(("outer", "spec"), ("spec",)),))
        assert rewrite(moved, {document.index: up}) == source.text, source.name
        tried += 1
    assert tried > 50


def test_a_change_to_every_number_touches_no_other_line():
    for source, document in documents_with_a_spec():
        edits = [Set(path, 4711) for path, value in leaves(document.data) if type(value) is int]
        text = rewrite(source, {document.index: apply_edits(document.data, edits)})
        lines = zip(source.text.split("\n"), text.split("\n"), strict=True)
        assert [new for old, new in lines if old != new and "4711" not in new] == [], source.name

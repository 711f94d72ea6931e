"""Rewriting a file's documents, and proving each result before anyone sees it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mpikit.model.edit import Change
from mpikit.model.fields import Json, same
from mpikit.model.shape import shape_of
from mpikit.text.document import Document
from mpikit.text.editing.commenting import with_marked_entries, with_marked_entries_commented
from mpikit.text.editing.composing import document_text
from mpikit.text.editing.lines import with_line_ends_of, with_plain_line_ends
from mpikit.text.editing.modeline import with_modeline_for
from mpikit.text.editing.parsing import comments_in, parse
from mpikit.text.editing.tree import Comment
from mpikit.text.editing.twins import repeated_comments, twins_of
from mpikit.text.errors import EditError
from mpikit.text.file import TextFile
from mpikit.text.stream import read_documents

_UNICODE_BREAKS = frozenset("\x85\u2028\u2029")


def rewrite(
    file: TextFile,
    changes: Mapping[int, Change],
    reformat: bool = False,
    documents: Sequence[Document] | None = None,
) -> str:
    """Return the file's text with `changes`, which go by document index. Raises EditError.

    All text outside those documents is copied. With `reformat`, a document that cannot be edited
    in place is laid out afresh. Pass the source's `documents` if they have been read already.
    """
    if documents is None:
        documents = read_documents(file).documents
    pieces: list[str] = []
    position = 0
    for index, change in sorted(changes.items()):
        document = documents[index]
        after_previous = documents[index - 1].end if index else 0
        text = file.text[after_previous : document.start]
        text += _rewritten(file, document, change, reformat)
        old, new = shape_of(document.data), shape_of(change.data)
        if old and new and old != new:
            text = with_modeline_for(text, old, new)
        pieces += file.text[position:after_previous], text
        position = document.end
    return "".join(pieces) + file.text[position:]


def _rewritten(file: TextFile, document: Document, change: Change, reformat: bool) -> str:
    original = file.text[document.start : document.end]
    tree = parse(with_plain_line_ends(original))
    if any(not _UNICODE_BREAKS.isdisjoint(comment.text) for comment in tree.comments):
        reason = "a comment holds U+0085, U+2028 or U+2029, which YAML reads as a line's end"
        hint = "replace it with an ordinary line break"
        raise EditError(file.name, reason, hint, document.locate(()).span.line)
    has_marks = bool(change.commented) and not tree.is_json
    marked = with_marked_entries(document.data, change) if has_marks else change
    twins = twins_of(tree, marked)
    repeated = repeated_comments(tree, twins)
    comments = [comment for comment in tree.comments if comment not in repeated]
    for afresh in (False, True) if reformat else (False,):
        plain = document_text(tree, marked, twins, afresh=afresh)
        text = with_line_ends_of(original, plain)
        if not (_says(text, marked.data) and _keeps_comments(text, marked.data, comments)):
            continue
        if has_marks:
            text = with_line_ends_of(original, with_marked_entries_commented(parse(plain)))
        if not has_marks or _says(text, change.data):
            return text
    reason = "the document's layout cannot be edited without changing its meaning or comments"
    hint = "edit it by hand" if reformat else "`mpikit migrate --reformat` lays it out afresh"
    raise EditError(file.name, reason, hint, document.locate(()).span.line)


def _says(text: str, data: Json) -> bool:
    """The reader judges, as it knows nothing of the editor's view of the text."""
    documents = read_documents(TextFile("", text)).documents
    return len(documents) == 1 and same(documents[0].data, data)


def _keeps_comments(text: str, data: Json, old: list[Comment]) -> bool:
    if not old:
        return True
    text = with_plain_line_ends(text)
    # Where no string holds a `#`, each one starts a comment, and that saves a parse.
    comments = parse(text).comments if "#" in repr(data) else comments_in(text, [(0, len(text))])
    before, after = ([each.text for each in found] for found in (old, comments))
    return before == after or Counter(before) <= Counter(after)

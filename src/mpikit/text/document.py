"""One document of a file: its data, and where each part of it is written."""

from functools import cached_property
from typing import NamedTuple

from mpikit.model.fields import FieldPath, exists, value_at
from mpikit.model.finding import Location
from mpikit.text.parsed import Parsed
from mpikit.text.positions import Locator, WrittenString, end_of_line


class Comment(NamedTuple):
    text: str
    """From the `#` to the end of the line."""
    location: Location
    alone: bool
    """Whether the comment has its line to itself."""


class Document:
    def __init__(self, parsed: Parsed, index: int, text: str, start: int, locator: Locator) -> None:
        self.data = parsed.data
        """Plain JSON. Aliases share their values, so it must not be changed in place."""
        self.index = index
        """The position among the file's documents, not counting empty and broken ones."""
        self.text = text
        """The document's own text, with LF line ends."""
        self.start, self.end = start, start + len(text)
        """Its offsets in the source's text. The end may count a final newline that is missing."""
        self._extents = parsed.extents
        self._locator = locator
        self._strings: dict[FieldPath, WrittenString] = {}

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location:
        """Find a value, its key, or an `excerpt` of it. A missing path gives its nearest ancestor.

        A value that starts below its key is shown by the key. A path through an alias or a
        merge leads to the anchored text.
        """
        while not exists(self.data, path):
            path, on_key, excerpt = path[:-1], True, ""
        value = value_at(self.data, path)
        if excerpt and isinstance(value, str) and (at := value.find(excerpt)) >= 0:
            return self.locator_within(path)(at, at + len(excerpt))
        key_start, key_end, start, end = self._extents(path)
        below_key = start == end or self.text[start] in "|>"
        if key_start < key_end and (on_key or below_key):
            return self._locator(key_start, key_end)
        if below_key:
            line_end = end_of_line(self.text, start)
            end = start + len(self.text[start:line_end].partition(" #")[0].rstrip())
        return self._locator(start, end)

    def locator_within(self, path: FieldPath) -> Locator:
        """Return what turns offsets in the string at `path` into places in the file."""
        if path not in self._strings:
            value = value_at(self.data, path)
            self._strings[path] = WrittenString(value, self.text, self._extents(path))
        written = self._strings[path]
        return lambda start, end: self._locator(*written.offsets(start, end))

    def mentions(self, word: str) -> bool:
        return word in self.text

    @cached_property
    def comments(self) -> dict[int, Comment]:
        """The comments by line. A `#` in a string is none. This parses the text again."""
        if "#" not in self.text:
            return {}
        from mpikit.text.comments import find_comments

        comments = (
            Comment(self.text[start:end], self._locator(start, end), alone)
            for start, end, alone in find_comments(self.text)
        )
        return {comment.location.span.line: comment for comment in comments}

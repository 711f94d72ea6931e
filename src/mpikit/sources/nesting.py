"""What was read in a text of its own, as it stands in the text around it."""

import re
from functools import cached_property

from mpikit.model.context import Context, Part
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Location, Skipped
from mpikit.model.placeholder import as_written
from mpikit.sources.hosts.objects import with_given_name
from mpikit.sources.passage import Passage
from mpikit.sources.source import Inner, Places, Source, SourceFile
from mpikit.text.document import Comment
from mpikit.text.positions import Locator


class Nest:
    """A file that was read on its own, and the `locator` of its offsets in the text around it."""

    def __init__(self, inner: SourceFile, locator: Locator) -> None:
        self._inner = inner
        self._locator = locator
        self._places: dict[int, Places] = {}

    def relocated(self) -> SourceFile:
        """Return the file with all its places in the text around it."""
        return self._inner._replace(
            sources=list(map(self._source, self._inner.sources)),
            findings=list(map(self._finding, self._inner.findings)),
            skipped=list(map(self._skipped, self._inner.skipped)),
        )

    def held(self, context: Context, passage: Passage | None) -> SourceFile:
        """Like `relocated`, for a host that has a say on its jobs and that can take them back."""

        def hold(source: Source) -> Source:
            own = source.context
            merged = Context(
                own.part if context.part is Part.WHOLE else context.part,
                context.host or own.host,
                example=context.example or own.example,
            )
            return self._source(source)._replace(
                manifest=with_given_name(source.manifest, context.host),
                context=merged,
                variants=source.variants and source.variants.through(hold),
                inner=Inner(self._inner, source, passage),
            )

        return self.relocated()._replace(sources=list(map(hold, self._inner.sources)))

    def location(self, inside: Location) -> Location:
        line, column, end_line, end_column = inside.span
        return self._locator(self._offset(line, column), self._offset(end_line, end_column))

    def _source(self, source: Source) -> Source:
        places = self._places.setdefault(id(source.places), _Relocated(source.places, self))
        variants = source.variants and source.variants.through(self._source)
        return source._replace(places=places, variants=variants)

    def _finding(self, finding: Finding) -> Finding:
        location = finding.location and self.location(finding.location)
        return finding._replace(location=location)

    def _skipped(self, skipped: Skipped) -> Skipped:
        start = self._offset(skipped.line or 1, 1)
        location = self._locator(start, start + 1)
        return Skipped(location.file, as_written(skipped.reason), location.span.line)

    def _offset(self, line: int, column: int) -> int:
        return self._line_starts[min(line, len(self._line_starts)) - 1] + column - 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self._inner.content.text))]


class _Relocated:
    def __init__(self, places: Places, nest: Nest) -> None:
        self._places = places
        self._nest = nest

    @cached_property
    def comments(self) -> dict[int, Comment]:
        moved = (
            comment._replace(location=self._nest.location(comment.location))
            for comment in self._places.comments.values()
        )
        return {comment.location.span.line: comment for comment in moved}

    def mentions(self, word: str) -> bool:
        return self._places.mentions(word)

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location:
        return self._nest.location(self._places.locate(path, on_key, excerpt))

"""A manifest with its text, its places and its context; and all that a file turned out to hold."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mpikit.model.context import Context, Part
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Location, Skipped
from mpikit.model.shape import display_name
from mpikit.text.document import Comment, Document
from mpikit.text.file import TextFile


class Places(Protocol):
    """The text behind a job: a document, or whatever a built one was made from."""

    @property
    def comments(self) -> dict[int, Comment]: ...

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location: ...


class Source(NamedTuple):
    manifest: Object
    """The MPIJob as plain JSON. Its header may be a near miss."""
    document: int
    """The index of the file's document that holds it."""
    prefix: FieldPath
    """Its path in that document, as in a List; or that of the string which holds it."""
    context: Context
    places: Places
    places_prefix: FieldPath

    @property
    def name(self) -> str:
        return display_name(self.manifest)

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location:
        return self.places.locate(self.places_prefix + path, on_key, excerpt)

    def located(self, finding: Finding) -> Finding:
        """Return `finding` with its location and the job's name."""
        location = finding.location or self.locate(finding.path, finding.on_key, finding.excerpt)
        return finding._replace(location=location, job=self.name)

    def skipped(self, reason: str) -> Skipped:
        start = self.locate(())
        return Skipped(start.file, reason, start.span.line)


class SourceFile(NamedTuple):
    content: TextFile
    """Without text if the file was passed over or is unreadable."""
    documents: Sequence[Document] = ()
    sources: Sequence[Source] = ()
    findings: Sequence[Finding] = ()
    """What is wrong with the text itself, such as broken YAML. All are located."""
    skipped: Sequence[Skipped] = ()
    part: Part = Part.WHOLE

    def as_part(self, part: Part) -> "SourceFile":
        """Say what the file is to its neighbours. A host has its own say, unless it is a patch."""
        sources = [
            source._replace(context=source.context._replace(part=part))
            if part is Part.PATCH or not source.context.host
            else source
            for source in self.sources
        ]
        return self._replace(sources=sources, part=part)

"""A manifest with its text, its places and its context; and all that a file turned out to hold."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mpikit.model.context import Context, Part
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Location, Skipped, Span
from mpikit.model.formulas import Language
from mpikit.model.shape import display_name
from mpikit.sources.blanks import Blanks
from mpikit.sources.forms import Form
from mpikit.sources.passage import Cutter, Passage
from mpikit.text.document import Comment, Document
from mpikit.text.file import TextFile

if TYPE_CHECKING:
    from mpikit.text.templates.agreement import Variants
    from mpikit.text.templates.template import Choice


class Places(Protocol):
    """The text behind a job: a document, or whatever a built one was made from."""

    @property
    def comments(self) -> dict[int, Comment]: ...

    def mentions(self, word: str) -> bool:
        """Tell whether a comment could hold `word`, which is far quicker than finding them."""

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
    variants: "Branching | None" = None
    """For a job in a template, of which this is one variant: the way to the others."""
    inner: "Inner | None" = None
    """Given if the job was read from a text of its own: a string, or a passage of the file."""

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

    def each_variant(self) -> list["Source"]:
        """Return jobs that between them have all the text of this one."""
        if not (variants := self.variants):
            return [self]
        found = filter(None, map(variants.under, variants.template.covering))
        return list(map(variants.outward, found))


class Inner(NamedTuple):
    file: "SourceFile"
    source: Source
    """The job as it stands in that file."""
    passage: Passage | None
    """None for a string, which `document` and `prefix` of the outer source lead to."""


class SourceFile(NamedTuple):
    content: TextFile
    """Without text if the file was passed over or is unreadable."""
    documents: Sequence[Document] = ()
    sources: Sequence[Source] = ()
    findings: Sequence[Finding] = ()
    """What is wrong with the text itself, such as broken YAML. All are located."""
    skipped: Sequence[Skipped] = ()
    part: Part = Part.WHOLE
    cut: Cutter | None = None
    """Given if the jobs stand in passages of the text. Then there are no documents."""
    form: Form = Form.MANIFESTS
    blanks: Blanks = Blanks()

    def as_part(self, part: Part) -> "SourceFile":
        """Say what the file is to its neighbours. A host has its own say, unless it is a patch."""
        sources = [
            source._replace(context=source.context._replace(part=part))
            if part is Part.PATCH or not source.context.host
            else source
            for source in self.sources
        ]
        return self._replace(sources=sources, part=part)

    def finished(self) -> "SourceFile":
        """Skip the jobs in templates, for an operation that needs each job's final values."""
        unfinished = [job.skipped(job.variants.why_open) for job in self.sources if job.variants]
        sources = [job for job in self.sources if not job.variants]
        return self._replace(sources=sources, skipped=[*self.skipped, *unfinished])


class Reading(NamedTuple):
    """One variant of a template."""

    file: SourceFile
    jobs: dict[Span, Source]
    """By where the `kind` is written, which is the same in every variant."""


class Branching(NamedTuple):
    """A job in a template, under each choice of conditions."""

    template: "Variants"
    read: "Callable[[Choice], Reading]"
    anchor: Span
    outward: Callable[[Source], Source] = lambda job: job
    """Turns a job as the template holds it into the job as the file does."""

    def under(self, choice: "Choice") -> Source | None:
        """Return the job as the template holds it, if that choice prints it."""
        return self.read(choice).jobs.get(self.anchor)

    def through(self, step: Callable[[Source], Source]) -> "Branching":
        return self._replace(outward=lambda job: step(self.outward(job)))

    @property
    def language(self) -> Language:
        return self.template.template.language

    @property
    def why_open(self) -> str:
        return (
            f"a {self.language} template has no final values; "
            "fill it in, as with `helm template` or `envsubst`, and pipe the result in with `-`"
        )

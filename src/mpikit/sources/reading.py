"""From a text to its MPIJobs, what is wrong with it, and what had to be skipped.

A host hands on passages. Each is read as a file of its own, and may be a host in its turn.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mpikit.model.finding import Skipped, errors_in
from mpikit.sources.blanks import NO_BLANKS, Blanks, with_parameters_unknown
from mpikit.sources.discovery import collect
from mpikit.sources.forms import Form, form_of_file, form_of_passage
from mpikit.sources.headers import names_job
from mpikit.sources.hosts.mentions import mentions
from mpikit.sources.hosts.objects import Nested
from mpikit.sources.nesting import Nest
from mpikit.sources.passage import Cutter, Passage, with_lf
from mpikit.sources.source import SourceFile
from mpikit.sources.templates import PIPE_IT_IN, holds_template_logic, read_template
from mpikit.text.faults import INPUT_TOO_LARGE
from mpikit.text.file import TextFile
from mpikit.text.limits import MAX_HOST_BYTES, MAX_HOSTS_DEEP
from mpikit.text.positions import Lines
from mpikit.text.stream import read_stream

_TAKE_IT_OUT = f"extract it and {PIPE_IT_IN}"


def read_sources(
    content: TextFile, blanks: Blanks = NO_BLANKS, form: Form | None = None
) -> SourceFile:
    form = form or form_of_file(content.name, content.text)
    return _Reader(content.name, blanks).read(content, form)._replace(blanks=blanks, form=form)


def read_again(file: SourceFile, text: str) -> SourceFile:
    """Read a new text of `file` as the old one was read."""
    return read_sources(file.content._replace(text=text), file.blanks, file.form).as_part(file.part)


def read_output(content: TextFile, blanks: Blanks | None = None) -> SourceFile:
    """Read what a tool has built. A `{{` in it is text, and without `blanks` so is a marker."""
    return _Reader(content.name, blanks, is_built=True).read(content, Form.MANIFESTS)


class _Reader(NamedTuple):
    name: str
    blanks: Blanks | None
    is_built: bool = False
    depth: int = 0

    def read(self, content: TextFile, form: Form) -> SourceFile:
        if self.depth > MAX_HOSTS_DEEP:
            return _unread(content, f"inside more than {MAX_HOSTS_DEEP} other texts")
        if form is Form.MANIFESTS:
            return self._manifests(content)
        if not names_job(content.text):
            return SourceFile(content)
        if form is Form.OTHER:
            return _unread(content, "in a kind of file that is not read")
        if len(content.text) > MAX_HOST_BYTES:
            return _unread(content, f"in a script or page of more than {MAX_HOST_BYTES >> 20} MiB")
        if form is Form.SCRIPT:
            from mpikit.sources.hosts.scripts import here_documents

            return self._host(content, here_documents, "outside any here-document")
        from mpikit.sources.hosts.pages import fences

        return self._host(content, fences, "outside any fenced block")

    def _manifests(self, content: TextFile) -> SourceFile:
        blanks = self.blanks
        if blanks and blanks.variables:
            rest = self._replace(blanks=blanks._replace(variables={}))
            return rest._through(blanks.with_variables_filled, content)
        file = self._as_written(content)
        if blanks and blanks.may_mark(content.text) and _has_markers(file, blanks):
            marked = self._replace(blanks=None)._through(blanks.with_markers_unknown, content)
            return marked if marked.sources else file
        return file

    def _as_written(self, content: TextFile) -> SourceFile:
        jobs_of = partial(collect, content, read_string=self._string)
        plain = jobs_of(read_stream(content))
        return plain if self.is_built else read_template(content, plain, jobs_of) or plain

    def _string(self, text: str, nested: Nested) -> SourceFile:
        reader = self._replace(depth=self.depth + 1, is_built=False)
        content = TextFile(self.name, text)
        form = Form.MANIFESTS if nested.must_parse else form_of_passage(str(nested.path[-1]), text)
        if "{{" in text and not holds_template_logic(text):
            file = reader._through(with_parameters_unknown, content, form)
        else:
            file = reader.read(content, form)
        # A parameter that stands for whole lines leaves no YAML to read.
        lines = (each.location.source_line for each in file.findings if each.location)
        is_at_fault = nested.must_parse and not any("{{" in line for line in lines)
        return file if is_at_fault else _unless_broken(file)

    def _through(self, cut: Cutter, content: TextFile, form: Form = Form.MANIFESTS) -> SourceFile:
        """Read the one passage that `cut` makes of the whole text."""
        passages = cut(with_lf(content.text))
        read = ((each, self.read(TextFile(self.name, each.text), form)) for each in passages)
        return _joined(content, cut, read)

    def _host(self, content: TextFile, cut: Cutter, elsewhere: str) -> SourceFile:
        passages = list(cut(with_lf(content.text)))
        reader = self._replace(depth=self.depth + 1)
        read = (
            (each, reader.read(TextFile(self.name, each.text), form_of_passage("", each.text)))
            for each in passages
            if names_job(each.text)
        )
        file = _joined(content, cut, ((each, _unless_broken(inner)) for each, inner in read))
        elsewhere = "amid text that is not YAML" if self.depth else elsewhere
        skipped = [*file.skipped, *_unread(content, elsewhere, passages).skipped]
        return file._replace(skipped=sorted(skipped, key=lambda each: each.line or 0))


def _has_markers(file: SourceFile, blanks: Blanks) -> bool:
    if file.skipped or errors_in(file.findings):  # A marker may be what breaks the text.
        return bool(blanks.markers_in(file.content.text))
    return any(blanks.has_markers(source.manifest) for source in file.sources)


def _joined(
    content: TextFile, cut: Cutter, read: Iterable[tuple[Passage, SourceFile]]
) -> SourceFile:
    lines = Lines(content.name, content.normalised())

    def held(passage: Passage, inner: SourceFile) -> SourceFile:
        nest = Nest(inner, lambda start, end: lines.locate(*passage.offsets(start, end)))
        return nest.held(passage.context, passage)

    files = [held(passage, inner) for passage, inner in read]
    return SourceFile(
        content,
        sources=[each for file in files for each in file.sources],
        findings=[each for file in files for each in file.findings],
        skipped=[each for file in files for each in file.skipped],
        cut=cut,
    )


def _unless_broken(inner: SourceFile) -> SourceFile:
    """Nobody knows what the host does to its text, so broken YAML in there proves no fault."""
    text = inner.content.text
    if not (inner.sources or any(True for _ in mentions(text, 0, len(text)))):
        return SourceFile(inner.content)
    for fault in errors_in(inner.findings):
        if fault.location and fault.rule != INPUT_TOO_LARGE:
            reason = f"an MPIJob in text that is not plain YAML: {fault.message}; {fault.hint}"
            skipped = Skipped(inner.content.name, reason, fault.location.span.line)
            return SourceFile(inner.content, skipped=[skipped])
    return inner


def _unread(content: TextFile, where: str, passages: Sequence[Passage] = ()) -> SourceFile:
    """List the jobs that stand outside of all `passages`."""
    text = with_lf(content.text)
    lines = Lines(content.name, text)
    reason = f"an MPIJob {where}; {_TAKE_IT_OUT}"
    found = (at for start, end in _gaps(passages, len(text)) for at in mentions(text, start, end))
    skipped = [Skipped(content.name, reason, lines.locate(at, at).span.line) for at in found]
    return SourceFile(content, skipped=skipped)


def _gaps(passages: Sequence[Passage], length: int) -> Iterator[tuple[int, int]]:
    edges = [0, *(edge for each in passages for edge in (each.start, each.end)), length]
    return zip(edges[::2], edges[1::2], strict=True)

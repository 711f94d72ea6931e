"""An MPIJob as it was found in a file, and all that a file turned out to hold."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mpikit.manifests.document import Comment, Document
from mpikit.manifests.source import Source
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Location, Skipped
from mpikit.model.shape import display_name


class Origin(Protocol):
    """The text behind a job: a document, or whatever a rendered one was made from."""

    @property
    def comments(self) -> dict[int, Comment]: ...

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location: ...


class Manifest(NamedTuple):
    data: Object
    """The MPIJob as plain JSON. Its header may be a near miss: see `check_header`."""
    document: int
    """The index of the file's document that holds it."""
    prefix: FieldPath
    """Its path in that document, as in a List; or that of the string which holds it."""
    partial: bool
    """Whether it is a patch, which may leave out anything."""
    embedded_in: str
    """The kind of the object that holds it, if any but a list does. Such a job is not edited."""
    origin: Origin
    origin_prefix: FieldPath

    @property
    def comments(self) -> dict[int, Comment]:
        """The comments of the job's document by line. Finding them costs a second parse."""
        return self.origin.comments

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location:
        return self.origin.locate(self.origin_prefix + path, on_key, excerpt)

    def located(self, finding: Finding) -> Finding:
        """Return `finding` with its location and the job's name."""
        location = finding.location or self.locate(finding.path, finding.on_key, finding.excerpt)
        return finding._replace(location=location, job=display_name(self.data))


class ManifestFile(NamedTuple):
    source: Source
    """Without text if the file was passed over or is unreadable."""
    documents: Sequence[Document] = ()
    manifests: Sequence[Manifest] = ()
    findings: Sequence[Finding] = ()
    """What is wrong with the text itself, such as broken YAML. All are located."""
    skipped: Sequence[Skipped] = ()

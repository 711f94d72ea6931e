"""From the paths that a user gives to the files that an operation reads."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from mpikit.model.context import Part
from mpikit.model.finding import Skipped
from mpikit.operations.configuration import Configuration
from mpikit.sources import Blanks, Kustomizations, SourceFile, find_files, read_file, read_sources
from mpikit.sources.files import is_of_interest, load, read_data
from mpikit.sources.forms import Form, form_of_file
from mpikit.text.file import TextFile, UnreadableError, decode_text, read_bytes

STDIN = "<stdin>"
_ENOUGH_TO_SPREAD = 300

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""`map`, or something that does its work in other processes."""


class Input(NamedTuple):
    """A file that is yet to be read, with all that its reading rests on."""

    name: str
    content: bytes | None = None
    """Its bytes, if they have been loaded, or are not those on disk."""
    named: bool = False
    """Whether the user named it, rather than a folder that holds it."""
    partial: bool = False
    """Whether the configuration marks it as a patch."""
    neighbours: Kustomizations | None = None
    """None for what stands in no folder."""
    skipped: Skipped | None = None
    """Why it is not read, for the likes of a dead link."""
    blanks: Blanks = Blanks()

    @property
    def part(self) -> Part:
        if self.partial:
            return Part.PATCH
        return self.neighbours.part_of(self.name) if self.neighbours else Part.WHOLE

    @property
    def surroundings(self) -> tuple[Part, Blanks]:
        """All that `read` rests on, beside `name`, `content` and `named`."""
        return self.part, self.blanks

    @property
    def is_of_interest(self) -> bool:
        """If not, `read` has nothing to say. Only a loaded file can be told so."""
        if self.content is None or self.name == STDIN:
            return True
        return is_of_interest(self.name, self.content, self.named)

    def loaded(self) -> "Input":
        """Return it with its bytes; as it is, if they cannot be read."""
        if self.skipped or self.content is not None:
            return self
        try:
            is_ordinary = not self.named or os.path.isfile(self.name)
            return self._replace(content=(load if is_ordinary else read_bytes)(self.name))
        except UnreadableError:
            return self

    def read(self) -> SourceFile:
        if self.skipped:
            return SourceFile(TextFile(self.name, ""), skipped=[self.skipped])
        content = self.loaded().content
        if content is None:  # This says why.
            file = read_file(self.name, self.named, self.blanks)
        elif self.name == STDIN:
            file = _read_piped(content, self.blanks)
        else:
            file = read_data(self.name, content, self.named, self.blanks)
        return file.as_part(self.part) if file.sources else file


def sifted(inputs: Sequence[Input]) -> list[Input]:
    """Leave out files that hold no job, which costs less than handing them to other processes.

    Once enough are kept for processes to pay, the rest is left for those to look at.
    """
    kept: list[Input] = []
    for number, given in enumerate(inputs):
        if len(kept) == _ENOUGH_TO_SPREAD:
            return [*kept, *inputs[number:]]
        if (loaded := given.loaded()).is_of_interest:
            kept.append(loaded if given.named else given)  # A pipe can be read only once.
    return kept


def _read_piped(data: bytes, blanks: Blanks) -> SourceFile:
    """Unless it is a script, it is meant for kubectl, and so any fault in it counts."""
    try:
        content = decode_text(STDIN, data)
    except UnreadableError as error:
        return SourceFile(TextFile(STDIN, ""), findings=[error.finding])
    is_script = form_of_file(STDIN, content.text) is Form.SCRIPT
    return read_sources(content, blanks, Form.SCRIPT if is_script else Form.MANIFESTS)


def find_inputs(paths: Sequence[str], configuration: Configuration) -> list[Input]:
    """Return the named files, and those in the named folders."""
    found = find_files(paths, configuration.exclude, configuration.root)
    named, neighbours = set(paths), Kustomizations()
    inputs = [
        Input(
            file,
            None,
            file in named,
            configuration.matches(file, configuration.partial),
            neighbours,
            blanks=configuration.blanks,
        )
        for file in found.files
    ]
    return inputs + [Input(skipped.file, skipped=skipped) for skipped in found.skipped]


def would_replace_input(path: str) -> bool:
    """Tell a manifest or a policy from an earlier report, which a new one may replace."""
    if not os.path.isfile(path):
        return False
    return path.lower().endswith((".yaml", ".yml")) or bool(read_file(path).sources)

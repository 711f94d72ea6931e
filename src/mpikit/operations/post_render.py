"""Post-render: transform the jobs in what Helm has printed, and keep all else byte for byte."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import STDIN
from mpikit.operations.transform import Steps, TransformedFile, transform
from mpikit.sources.headers import may_hold_job
from mpikit.sources.reading import read_output
from mpikit.text import TextFile

_SEPARATOR = r"(?m)^(---[ \t]*(?:#.*)?\r?\n(?:# Source: .*\n)?)"
_TEMPLATE = r"(?:^# Source: |postrenderer\.helm\.sh/postrender-filename: *['\"]?)([^'\"\r\n]+)"
"""Helm 3 names an object's template in a comment, and Helm 4 in an annotation."""


class RenderedObject(NamedTuple):
    separator: str
    text: str
    transformed: TransformedFile | None = None
    """None if it holds no job."""

    def output(self) -> str:
        """Raises `EditError`."""
        return self.separator + (self.transformed.text() if self.transformed else self.text)


def post_render(text: str, configuration: Configuration, steps: Steps) -> Iterator[RenderedObject]:
    pieces = ["", *re.split(_SEPARATOR, text)]
    for separator, own in zip(pieces[::2], pieces[1::2], strict=True):
        if may_hold_job(own.encode()):
            file = read_output(TextFile(_name(separator + own), own))
            yield RenderedObject(separator, own, transform(file, configuration, steps))
        else:
            yield RenderedObject(separator, own)


def _name(document: str) -> str:
    """The lines of a finding count from the start of the rendered object, so the name says so."""
    template = re.search(_TEMPLATE, document, re.MULTILINE)
    return f"{template[1]} (rendered)" if template else STDIN

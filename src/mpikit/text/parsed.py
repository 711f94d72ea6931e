"""What each of the parsers makes of one document's text."""

from typing import NamedTuple

from mpikit.model.fields import Json
from mpikit.text.faults import Fault
from mpikit.text.positions import Extents


class Parsed(NamedTuple):
    data: Json
    extents: Extents
    warnings: tuple[Fault, ...] = ()

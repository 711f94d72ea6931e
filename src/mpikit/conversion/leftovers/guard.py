"""Deciding whether leftovers still belong to a job that may have been edited since."""

from mpikit.conversion.converter import Converter
from mpikit.conversion.header import require_shape
from mpikit.model.fields import Object


class Guard:
    """`visible` is the job as it stands, and `base` is what converting it plainly gives."""

    def __init__(self, converter: Converter, visible: Object, base: Object) -> None:
        self._converter = converter
        self._visible = visible
        self._base = base

    def fits(self, candidate: Object) -> bool:
        """Accept a valid manifest that converts forward to the visible job.

        Where each shape says something that the other cannot, none does. Then it is enough that
        the two agree once they have passed through the other's shape. The test is symmetric, so
        what it accepts now it accepts on the way back, and no edit is lost in between.
        """
        converter = self._converter
        source, target = require_shape(self._visible), require_shape(self._base)
        if not converter.accepts(candidate, target):
            return False
        forward = converter.convert(candidate, source)
        return (
            converter.agree(forward, self._visible)
            or converter.agree(candidate, self._base)
            or converter.agree(forward, converter.convert(self._base, source))
            or converter.agree(converter.convert(forward, target), self._base)
        )

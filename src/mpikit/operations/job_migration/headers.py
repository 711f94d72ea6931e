"""Old jobs whose header is wrong, where there is no doubt about the right one."""

from mpikit.conversion import Grade, Note
from mpikit.conversion.body import HEADER_BODY_MISMATCH
from mpikit.conversion.header import MISSPELT_HEADER
from mpikit.model.edit import Change, apply_fixes
from mpikit.model.finding import Finding
from mpikit.model.shape import Shape, shape_of
from mpikit.operations.analysis import Analysis


def wrong_headers(analysis: Analysis, to: Shape) -> list[Finding]:
    """A header is misspelt, or someone has raised it by hand above a v1alpha1 spec."""
    has_oldest_body = shape_of(analysis.checked.sound) is Shape.V1ALPHA1
    found = [
        each
        for each in analysis.checked.findings
        if (each.rule == MISSPELT_HEADER and each.fix and each.fix.safe)
        or (each.rule == HEADER_BODY_MISMATCH and has_oldest_body)
    ]
    is_moving = found and shape_of(_mended(analysis, found).data) not in (None, to)
    return found if is_moving and analysis.shape is not to else []


def with_right_header(analysis: Analysis, to: Shape) -> tuple[Analysis, list[Note]]:
    if not (found := wrong_headers(analysis, to)):
        return analysis, []
    mended = analysis.edited(_mended(analysis, found).data)
    hint = f"it is migrated as {mended.shape}; no operator ever ran it, so check that it is wanted"
    return mended, [Note(Grade.REVIEW, each.rule, each.message, hint, each.path) for each in found]


def _mended(analysis: Analysis, found: list[Finding]) -> Change:
    return apply_fixes(analysis.manifest, (each.fix for each in found if each.fix))

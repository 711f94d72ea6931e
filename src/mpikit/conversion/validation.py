"""Everything that the API server or the job's own operator holds against a manifest."""

from mpikit.conversion.body import check_body
from mpikit.conversion.header import check_header
from mpikit.conversion.names import check_name
from mpikit.conversion.shapes.catalog import SHAPES
from mpikit.model.fields import FieldPath, Object, exists, overlap, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.placeholder import has_hole, has_placeholder
from mpikit.model.settings import Settings
from mpikit.model.shape import shape_of
from mpikit.schemas import Checked, check


def validate(
    manifest: Object, settings: Settings, partial: bool = False, placeholders: bool = True
) -> Checked:
    """Check the header, the schema and the operator's own rules. This never raises."""
    shape = shape_of(manifest)
    if shape is None:
        return Checked(check_header(manifest), manifest, ((),))
    findings: list[Finding] = []
    if disagreement := check_body(manifest, shape):
        mismatch, manifest, shape = disagreement
        findings.append(mismatch)

    checked = check(manifest, shape, partial, placeholders, settings.v1_operator)
    findings += checked.findings
    doubtful = [*checked.doubtful]
    reported = [*doubtful, *(f.path for f in findings if f.severity is Severity.ERROR)]
    sound = checked.sound
    about_name = () if partial else check_name(sound, shape)  # A patch with a target has any name.
    for finding in (*about_name, *SHAPES[shape].check(sound, settings)):
        grounds = (finding.path, *finding.because)
        if any(overlap(ground, path) for path in reported for ground in grounds):
            continue
        if partial and not all(exists(sound, ground) for ground in grounds):
            continue
        if placeholders and any(_is_unknown(sound, ground) for ground in grounds):
            continue
        findings.append(finding)
        if finding.severity is Severity.ERROR:
            doubtful.append(finding.path)
    return Checked(findings, sound, tuple(doubtful))


def _is_unknown(manifest: Object, path: FieldPath) -> bool:
    """Tell whether a placeholder stands for the field, or a hole for the entries beside it."""
    for step in path:
        if isinstance(manifest, dict) and step not in manifest:
            return any(map(has_hole, manifest))
        if has_placeholder(manifest := value_at(manifest, (step,))):
            return True
    return False

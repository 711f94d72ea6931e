"""Migrating one job: a conversion that loses nothing, and whose pods would start."""

from mpikit.conversion import Conversion, Grade
from mpikit.conversion.moves import source_of
from mpikit.linting.engine import tagged
from mpikit.linting.rule import Tag
from mpikit.linting.selection import Selection
from mpikit.model.errors import InvalidJobError
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import FILE_NAME, Configuration
from mpikit.operations.migration.results import Remark, RemarkKind
from mpikit.sources import Source


def migrate_job(
    analysis: Analysis, to: Shape, file: str, allow_loss: bool = False, flag: str = "--allow-loss"
) -> Conversion:
    """Raises `InvalidJobError`, with paths in the source. `flag` is how to allow a loss.

    The history in Git is the way back, so no leftovers are written.
    """
    conversion = analysis.converted(to, leftovers=False)
    if faults := _pod_faults(analysis, conversion, file):
        raise InvalidJobError(*faults)
    losses = [note for note in conversion.notes if note.grade is Grade.LOSSY]
    if losses and not allow_loss:
        advice = f"{flag} migrates it all the same"
        raise InvalidJobError(
            *(
                Finding(
                    topic,
                    Severity.ERROR,
                    message,
                    f"{hint}; {advice}" if hint else advice,
                    path,
                    True,
                )
                for _, topic, message, hint, path in losses
            )
        )
    return conversion


def notes_of(source: Source, conversion: Conversion, *, exact: bool = True) -> list[Remark]:
    remarks = []
    for grade, topic, message, hint, path in conversion.notes:
        if exact or grade is not Grade.EXACT:
            file, span, _ = source.locate(path, on_key=True)
            kind = RemarkKind(grade)
            remarks.append(Remark(kind, topic, message, hint, file, span.line, source.name))
    return remarks


def _pod_faults(source: Analysis, conversion: Conversion, file: str) -> list[Finding]:
    """Old operators and their CRDs let faults through that today's API server refuses in a pod."""
    wanted = tagged(Tag.POD) - source.configuration.rules_ignored_in(file)
    configuration = Configuration(source.settings, selection=Selection(wanted))
    result = Analysis(conversion.manifest, configuration, checked=conversion.checked)
    return [
        finding._replace(
            path=source_of(finding.path, source.manifest, conversion.moves),
            hint=f"{finding.hint}; to migrate it as it is, ignore {finding.rule} in {FILE_NAME}",
            fix=None,
        )
        for finding in result.findings
        if finding.rule in wanted and _is_certain(finding)
    ]


def _is_certain(finding: Finding) -> bool:
    """Lint only warns of a missing image in what looks like a base, but no pod starts without."""
    return finding.severity is Severity.ERROR or finding.path[-1:] == ("image",)

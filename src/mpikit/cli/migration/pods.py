"""Old operators and their CRDs let faults through that today's API server refuses in a pod."""

from collections.abc import Collection

from mpikit.cli.configuration import FILE_NAME
from mpikit.conversion import Conversion, load_job, read_job, validate
from mpikit.conversion.moves import source_of
from mpikit.linting.engine import LintOptions, checks_for, lint_manifest
from mpikit.linting.rule import REGISTRY
from mpikit.linting.rules import admission, pods
from mpikit.linting.unknowns import find_unknowns
from mpikit.model.fields import Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.settings import Settings
from mpikit.schemas import without_placeholder_blocks

_POD_RULES = {
    name
    for name, rule in REGISTRY.items()
    if rule.check and rule.check.__module__.startswith((admission.__name__, pods.__name__))
}


def pod_faults(
    source: Object, conversion: Conversion, settings: Settings, ignored: Collection[str]
) -> list[Finding]:
    """Return why the converted job's pods would be refused, with paths in the source."""
    job = conversion.job or load_job(conversion.manifest, settings)
    if find_unknowns(conversion.manifest):  # Rules expect no text where a mapping belongs.
        sound = validate(conversion.manifest, settings).sound
        job = read_job(without_placeholder_blocks(sound, job.shape), settings)
    wanted = _POD_RULES.difference(ignored)
    suspects = {
        rule.name for rule, check in checks_for(job) if rule.name in wanted and any(check(job))
    }
    if not suspects:
        return []
    # A whole lint is slower, but knows what rests on a placeholder and what the job silences.
    return [
        finding._replace(
            path=source_of(finding.path, source, conversion.moves),
            hint=f"{finding.hint}; to migrate it as it is, ignore {finding.rule} in {FILE_NAME}",
            fix=None,
        )
        for finding in lint_manifest(conversion.manifest, LintOptions(settings))
        if finding.rule in suspects and _is_certain(finding)
    ]


def _is_certain(finding: Finding) -> bool:
    """Lint only warns of a missing image in what looks like a base, but no pod starts without."""
    return finding.severity is Severity.ERROR or finding.path[-1:] == ("image",)

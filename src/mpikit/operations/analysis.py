"""All that mpikit can know of one manifest. Each stage is worked out once, when it is asked for."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from mpikit.conversion import read_job, validate
from mpikit.conversion.names import INVALID_JOB_NAME
from mpikit.conversion.reading import refuse_impossible_size
from mpikit.linting.engine import run_rules, well_founded, without_copies
from mpikit.linting.omissions import weigh
from mpikit.linting.served import check_served
from mpikit.linting.suppression import apply_annotation
from mpikit.linting.unknowns import UNCHECKED, Doubts, find_unknowns, report_unknowns
from mpikit.model.context import Context
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, Paths, exists
from mpikit.model.finding import Finding, Severity, errors_in
from mpikit.model.job import Job
from mpikit.model.settings import Settings
from mpikit.model.shape import Shape, shape_of
from mpikit.model.sizing import UNKNOWN_VALUE
from mpikit.operations.catalog import MANUALS
from mpikit.operations.configuration import Configuration
from mpikit.operations.enforcement import enforce, left_open, missing_parts
from mpikit.resolver.resolution import Resolution
from mpikit.schemas import Checked, without_placeholder_blocks

if TYPE_CHECKING:
    from mpikit.conversion import Conversion

_NAME: FieldPath = ("metadata", "name")
_ON_ITS_OWN = Context()


class Analysis:
    """The stages are `checked`, `job`, `resolution` and `findings`, each resting on the last.

    They take what is sound in a faulty manifest. `resolved` and `converted` need a valid one.
    """

    def __init__(
        self,
        manifest: Object,
        configuration: Configuration,
        context: Context = _ON_ITS_OWN,
        checked: Checked | None = None,
    ) -> None:
        """Pass `checked` for a manifest that a conversion has just validated."""
        self.manifest = manifest
        self.configuration = configuration
        self.context = context
        self.shape = shape_of(manifest)
        self.settings: Settings = configuration.settings_for(manifest)
        if checked:
            self.checked = checked

    @cached_property
    def checked(self) -> Checked:
        """The verdict of the header, the schema and the job's own operator."""
        return validate(self.manifest, self.settings, self.context.is_patch, not self.context.live)

    @cached_property
    def unknowns(self) -> list[FieldPath]:
        return [] if self.context.live else find_unknowns(self.manifest)

    @cached_property
    def job(self) -> Job:
        """Raises `InvalidJobError` if there is no launcher to speak of."""
        sound = self.checked.sound
        if self.unknowns and (shape := shape_of(sound)):  # No text where a mapping belongs.
            sound = without_placeholder_blocks(sound, shape)
        return read_job(sound, self.settings)

    @cached_property
    def resolution(self) -> Resolution:
        policy, overrides = self.configuration.policy, self.configuration.overrides
        return enforce(self.job, policy, self.settings, overrides, not self.context.live)

    @cached_property
    def findings(self) -> list[Finding]:
        """All that is wrong, less what the job's own annotation silences."""
        if self.shape is None:
            return weigh(self.checked.findings, self.manifest, self.context)
        manifest, configuration, context = self.manifest, self.configuration, self.context
        findings = list(map(self._held_to_policy, self.checked.findings))
        findings += check_served(self.shape, configuration.served, can_move=not context.is_patch)
        findings += report_unknowns(manifest, self.unknowns)
        if not context.is_patch:
            findings += well_founded(self._verdicts(), self._doubtful(), findings)
        for schema in configuration.schemas:
            findings += schema.check(manifest, context.is_patch, not context.live)
        findings = apply_annotation(manifest, findings, MANUALS)
        return weigh(findings, manifest, context)

    def resolved(self) -> Resolution:
        """Return the resolution, or raise `InvalidJobError`: invalid, unfinished or rejected."""
        if errors := errors_in(self.checked.findings) or list(self._missing_parts()):
            raise InvalidJobError(*errors)
        refuse_impossible_size(self.job)
        findings = self.resolution.findings
        said = {finding.path for finding in findings}
        findings += tuple(each for each in left_open(self.resolution.job) if each.path not in said)
        if errors_in(findings):
            raise InvalidJobError(*findings)
        return self.resolution._replace(findings=findings)

    def converted(self, to: Shape, *, leftovers: bool) -> "Conversion":
        """Return the job in another shape, or raise `InvalidJobError`."""
        from mpikit.conversion import convert  # Lint only reads.

        return convert(self.manifest, to, self.settings, leftovers, checked=self.checked)

    def edited(self, manifest: Object) -> "Analysis":
        """Return the analysis of another manifest in this one's place."""
        return Analysis(manifest, self.configuration, self.context)

    def by_every_rule(self) -> "Analysis":
        """Whichever rules are selected, an edit must break none."""
        selection = self.configuration.selection
        if not selection.select:
            return self
        everything = self.configuration._replace(selection=selection._replace(select=frozenset()))
        return Analysis(self.manifest, everything, self.context, self.checked)

    def _missing_parts(self) -> Iterator[Finding]:
        if self.shape and not self.context.live:
            yield from missing_parts(self.manifest, self.shape)

    def _doubtful(self) -> Paths:
        is_named_by_host = self.context.host and not exists(self.manifest, _NAME)
        paths = [*self.checked.doubtful, *self.unknowns, *[_NAME] * bool(is_named_by_host)]
        return Doubts(self.manifest, paths)

    def _held_to_policy(self, finding: Finding) -> Finding:
        """The policy cannot judge an invalid value, so to silence that error would escape it."""
        if self.configuration.policy is None or finding.severity is not Severity.ERROR:
            return finding
        from mpikit.schemas.unknown import UNKNOWN_FIELD

        return finding._replace(binding=finding.rule not in (UNKNOWN_FIELD, INVALID_JOB_NAME))

    def _verdicts(self) -> Iterator[Finding]:
        try:
            resolution = self.resolution
        except InvalidJobError as error:
            yield from error.findings
            return
        has_policy = self.configuration.policy is not None
        for finding in resolution.findings:
            if finding.rule not in UNCHECKED:
                yield finding._replace(binding=has_policy)
            elif has_policy:  # The job may be fine, but its size escapes the policy.
                yield finding._replace(severity=Severity.WARNING, binding=True)
            elif finding.rule != UNKNOWN_VALUE:  # Placeholders are reported once, for the job.
                yield finding._replace(severity=Severity.HINT)
        found = run_rules(resolution.job, self.configuration.selection.select, self.settings)
        yield from without_copies(list(found), self.checked.sound) if has_policy else found

"""A job as it is being written, and as the cluster would store it."""

from functools import cached_property

from mpikit.conversion import Conversion
from mpikit.model.context import Context
from mpikit.model.edit import Set
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, overlap, same, value_at, without
from mpikit.model.finding import Finding, Severity
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.resolver.overrides import ANNOTATION_AT as OVERRIDES_AT
from mpikit.schemas import Checked
from mpikit.webhooks.serving import STORED, converted

NOT_CONVERTED = "not-converted"
SUSPEND: FieldPath = ("spec", "runPolicy", "suspend")
_ASKED: tuple[FieldPath, ...] = (("spec",), OVERRIDES_AT)


class Submission(Analysis):
    """One of a request's jobs. Its leftovers can make `stored` say more than it does."""

    def __init__(
        self, manifest: Object, configuration: Configuration, checked: Checked | None = None
    ) -> None:
        super().__init__(manifest, configuration, Context(live=True), checked)
        self.is_converted = configuration.converts and self.shape is not STORED
        self._of_request = [self]

    def other(self, manifest: Object, checked: Checked | None = None) -> "Submission":
        """Return the request's one analysis of `manifest`."""
        for known in self._of_request:
            if same(known.manifest, manifest):
                return known
        other = Submission(manifest, self.configuration, checked)
        other._of_request = self._of_request
        self._of_request.append(other)
        return other

    @cached_property
    def storing(self) -> Conversion:
        return converted(self.manifest, STORED.version, self.configuration)

    @cached_property
    def stored(self) -> "Submission":
        return self.other(self.storing.manifest) if self.is_converted else self

    @cached_property
    def missing_values(self) -> list[Set]:
        """What the policy has yet to write. Raises `InvalidJobError` if an invalid part matters."""
        edits = (edit for edit in self.resolution.edits if isinstance(edit, Set))
        missing = [edit for edit in edits if value_at(self.manifest, edit.path) != edit.value]
        if any(overlap(edit.path, doubt) for edit in missing for doubt in self.checked.doubtful):
            raise InvalidJobError(*self.checked.findings)  # No default papers over `memory: 8GB`.
        return missing

    @cached_property
    def is_suspended(self) -> bool:
        """As its operator reads it: some take the field, and do not act on it."""
        try:
            return self.job.run_policy.suspend is True
        except InvalidJobError:
            return value_at(self.checked.sound, SUSPEND) is True

    def stops(self, old: "Submission") -> bool:
        return not old.stored.is_suspended and (self.is_suspended or self.stored.is_suspended)

    def asks_nothing_beyond(self, old: "Submission") -> bool:
        """Tell whether the spec and its overrides stay as they are."""
        if self is old:
            return True
        before, after = old.stored.manifest, self.stored.manifest
        is_same = all(same(value_at(before, at), value_at(after, at)) for at in _ASKED)
        return is_same and not self.obstacles(old)

    def obstacles(self, old: "Submission | None") -> list[Finding]:
        """Say why the stored job would not be what this write makes of `old`."""
        notes = self.storing.notes if self.is_converted else ()
        return [
            Finding(NOT_CONVERTED, Severity.ERROR, note.message, note.hint, note.path)
            for note in notes
            if note.topic == NOT_CONVERTED
            and not (old and same(old.manifest.get("spec"), self.manifest.get("spec")))
        ]


def with_status_of(source: Object, manifest: Object) -> Object:
    rest: Object = without(manifest, ("status",))
    return rest | {"status": source["status"]} if "status" in source else rest

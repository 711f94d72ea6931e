"""A job as it is being written, and as the cluster would store it."""

from functools import cache, cached_property

from mpikit.conversion import Note, Storing, refusals
from mpikit.conversion.explaining import NOT_CONVERTED
from mpikit.conversion.shapes.replica_specs import SUSPEND
from mpikit.conversion.stored import STORED
from mpikit.linting.engine import all_rules
from mpikit.linting.selection import Selection
from mpikit.model.context import Context
from mpikit.model.edit import Set
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, overlap, same, value_at, without
from mpikit.model.finding import Finding, Severity
from mpikit.operations.analysis import Analysis
from mpikit.operations.catalog import MANUALS
from mpikit.operations.configuration import Configuration
from mpikit.resolver.overrides import ANNOTATION_AT as OVERRIDES_AT
from mpikit.schemas import Checked

_ASKED: tuple[FieldPath, ...] = (("spec",), OVERRIDES_AT)


class Submission(Analysis):
    """One of a request's jobs. Its leftovers can make `stored` say more than it does."""

    def __init__(
        self, manifest: Object, configuration: Configuration, checked: Checked | None = None
    ) -> None:
        super().__init__(manifest, configuration, Context(live=True), checked)
        self.is_converted = configuration.converts and self.shape is not STORED
        self._of_request = [self]

    def other(self, manifest: Object) -> "Submission":
        """Return the request's one analysis of `manifest`."""
        return self._known(manifest) or self._add(Submission(manifest, self.configuration))

    @cached_property
    def storing(self) -> Storing:
        return Storing(self.manifest, self.settings, self.checked)

    @cached_property
    def stored(self) -> "Submission":
        if not self.is_converted:
            return self
        conversion = self.storing.conversion
        configuration = self.configuration._replace(selection=_errors_only())
        return self._known(conversion.manifest) or self._add(
            Submission(conversion.manifest, configuration, conversion.checked)
        )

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
        is_edited = not same(old.manifest.get("spec"), self.manifest.get("spec"))
        return is_same and not (is_edited and self.obstacles(old))

    def obstacles(self, old: "Submission | None") -> list[Finding]:
        """Say why the stored job would not be what this write makes of `old`."""
        if not self.is_converted:
            return []
        if old:
            notes = refusals(self.storing.conversion, old.manifest, self.manifest)
        else:  # What a new job loses is a warning, as in `mpikit convert`.
            notes = [note for note in self.storing.conversion.notes if note.topic == NOT_CONVERTED]
        return list(map(_obstacle, notes))

    def leading_to(self, stored: Object, old: "Submission | None") -> Object:
        """Return the manifest with new leftovers, unless they would hide why it must be refused."""
        led = None if self.obstacles(old) else self.storing.leading_to(stored)
        return led or self.manifest

    def _known(self, manifest: Object) -> "Submission | None":
        return next((each for each in self._of_request if same(each.manifest, manifest)), None)

    def _add(self, other: "Submission") -> "Submission":
        other._of_request = self._of_request
        self._of_request.append(other)
        return other


@cache
def _errors_only() -> Selection:
    """Of a stored job, no more is told."""
    rules = (rule.name for rule in all_rules())
    return Selection(frozenset(name for name in rules if MANUALS[name].severity is Severity.ERROR))


def _obstacle(note: Note) -> Finding:
    message = f"this cannot be stored as {STORED}: {note.message}"
    hint = note.hint or f"run `mpikit convert --to {STORED}` on the job to see the place"
    return Finding(NOT_CONVERTED, Severity.ERROR, message, hint, note.path)


def with_status_of(source: Object, manifest: Object) -> Object:
    rest: Object = without(manifest, ("status",))
    return rest | {"status": source["status"]} if "status" in source else rest

"""A job as it is being written, and as the cluster would store it."""

from functools import cached_property

from mpikit.conversion import Conversion
from mpikit.model.context import Context
from mpikit.model.edit import Set
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, overlap, same, value_at, with_value, without
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.resolver.overrides import ANNOTATION_AT as OVERRIDES_AT
from mpikit.schemas import Checked
from mpikit.webhooks.serving import STORED, converted

_SUSPEND: FieldPath = ("spec", "runPolicy", "suspend")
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

    def asks_nothing_beyond(self, old: "Submission") -> bool:
        """Tell whether the spec and its overrides stay as they are, or the job is only stopped."""
        if self is old:
            return True
        before, after = old.stored.manifest, self.stored.manifest
        if value_at(after, _SUSPEND) is True:
            before = with_value(before, _SUSPEND, True)
        return all(same(value_at(before, at), value_at(after, at)) for at in _ASKED)


def with_status_of(source: Object, manifest: Object) -> Object:
    rest: Object = without(manifest, ("status",))
    return rest | {"status": source["status"]} if "status" in source else rest

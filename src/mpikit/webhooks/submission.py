"""A job as it is being written, and as the cluster would store it."""

from functools import cached_property

from mpikit.conversion import Conversion, read_job, validate
from mpikit.model.edit import Set
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, overlap, same, value_at, with_value
from mpikit.model.shape import shape_of
from mpikit.operations.enforcement import enforce
from mpikit.resolver.overrides import ANNOTATION_AT as OVERRIDES_AT
from mpikit.resolver.resolution import Resolution
from mpikit.webhooks.configuration import Configuration
from mpikit.webhooks.serving import STORED, converted

_SUSPEND: FieldPath = ("spec", "runPolicy", "suspend")
_ASKED: tuple[FieldPath, ...] = (("spec",), OVERRIDES_AT)


def resolution_of(manifest: Object, configuration: Configuration) -> Resolution:
    """Resolve what is sound in a job. Raise `InvalidJobError` if an invalid part matters."""
    settings = configuration.settings_for(manifest)
    checked = validate(manifest, settings, placeholders=False)
    policy = configuration.policy and configuration.policy.without_rules  # Lint applies those.
    resolution = enforce(read_job(checked.sound, settings), policy, settings)
    written = [edit.path for edit in changes_to(manifest, resolution)]
    if any(overlap(path, doubt) for path in written for doubt in checked.doubtful):
        raise InvalidJobError(*checked.findings)  # A default must not paper over `memory: 8GB`.
    return resolution


def changes_to(manifest: Object, resolution: Resolution) -> list[Set]:
    """Return the edits that `manifest` does not have yet."""
    edits = (edit for edit in resolution.edits if isinstance(edit, Set))
    return [edit for edit in edits if value_at(manifest, edit.path) != edit.value]


class Submission:
    """`written` is in the request's version. Its leftovers can make `stored` say more."""

    def __init__(self, written: Object, configuration: Configuration) -> None:
        self.written = written
        self.configuration = configuration
        self.is_converted = configuration.converts and shape_of(written) is not STORED

    @cached_property
    def conversion(self) -> Conversion:
        if not self.is_converted:
            return Conversion(self.written)
        return converted(self.written, STORED.version, self.configuration)

    @property
    def stored(self) -> Object:
        return self.conversion.manifest

    def rewritten(self, written: Object) -> "Submission":
        return self if same(written, self.written) else Submission(written, self.configuration)

    def asks_nothing_beyond(self, old: "Submission") -> bool:
        """Tell whether the spec and its overrides stay as they are, or the job is only stopped."""
        if same(self.written, old.written):
            return True
        before, after = old.stored, self.stored
        if value_at(after, _SUSPEND) is True:
            before = with_value(before, _SUSPEND, True)
        return all(same(value_at(before, at), value_at(after, at)) for at in _ASKED)

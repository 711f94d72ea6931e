"""The new text of a tree's kustomizations, patches and configurations."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mpikit.model.context import Context
from mpikit.model.edit import Change
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Json, same, value_at, with_value, without
from mpikit.model.shape import Shape
from mpikit.operations.job_migration.strays import KEPT
from mpikit.operations.migration.files import Order
from mpikit.operations.migration.kustomize.patches import place_in, rewritten_patch
from mpikit.operations.migration.kustomize.paths import with_new_reference, with_new_version
from mpikit.operations.migration.kustomize.references import references_in
from mpikit.operations.migration.kustomize.replaying import Effect, PatchUse, Replay, obstacle
from mpikit.operations.migration.notes import remarks_on
from mpikit.operations.migration.results import Remark, RemarkKind
from mpikit.sources import Source
from mpikit.text import Document, TextFile, read_text
from mpikit.text.editing import rewrite
from mpikit.text.writing import FileEdit


class Revision:
    """Raises `InvalidJobError` for what cannot be rewritten."""

    def __init__(self, replay: Replay, kustomizations: Sequence[str], order: Order) -> None:
        self.remarks: list[Remark] = []
        self._order = order
        self._names: dict[str, str] = {}
        self._changes: dict[str, dict[int, Change]] = defaultdict(dict)
        """By real path and document."""
        uses = defaultdict(list)
        for use in replay.uses:
            home = os.path.realpath(use.patch.file or use.patch.location.file)
            entry = () if use.patch.file else (use.patch.holder.index, use.patch.at)
            uses[home, entry, use.document.index].append(use)
        for same_patch in uses.values():
            self._revise_patch(same_patch)
        references = {
            (os.path.realpath(each.file), each.document.index, each.at): each
            for kustomization in kustomizations
            for each in references_in(kustomization)
        }
        for reference in reversed(references.values()):
            data = self._data(reference.document)
            new = with_new_reference(data, reference, replay.resources, order.target)
            self._put(reference.document, Change(new))

    def edits(self) -> Iterator[FileEdit]:
        """Raises `EditError`."""
        for path, changes in self._changes.items():
            file = read_text(self._names[path])
            yield FileEdit(file, rewrite(file, changes, self._order.reformat))

    def _revise_patch(self, uses: Sequence[PatchUse]) -> None:
        patch, document, *_ = uses[0]
        effects = [effect for use in uses for effect in use.effects]
        if not effects:
            return
        change = _rewritten(uses, effects, self._order.target)
        if patch.file:
            self._put(document, change)
        elif not same(change.data, document.data):
            data = self._data(patch.holder)
            inner = TextFile(patch.location.file, value_at(data, patch.inline))
            text = rewrite(inner, {document.index: change}, self._order.reformat)
            self._put(patch.holder, Change(with_value(data, patch.inline, text)))
        for use in uses:
            if use.effects:
                holder, target = use.patch.holder, (*use.patch.at, "target")
                data = with_new_version(self._data(holder), target, self._order.target)
                self._put(holder, Change(data))
        self.remarks += dict.fromkeys(_remarks(document, change, effects))

    def _data(self, document: Document) -> Json:
        changes = self._changes.get(os.path.realpath(document.locate(()).file), {})
        return changes.get(document.index, document).data

    def _put(self, document: Document, change: Change) -> None:
        if not same(change.data, document.data):
            name = document.locate(()).file
            self._names[os.path.realpath(name)] = name
            self._changes[os.path.realpath(name)][document.index] = change


def _rewritten(uses: Sequence[PatchUse], effects: Sequence[Effect], to: Shape) -> Change:
    document = uses[0].document
    change = rewritten_patch(document.data, effects, to)
    if change is None:
        message = f"in {to} no one patch does to each of its jobs what this one did"
        hint = "give each job a patch of its own"
        raise InvalidJobError(obstacle(message, hint, document.locate(())))
    header: FieldPath = ("apiVersion",)
    is_same = same(without(change.data, header), without(document.data, header))
    if not is_same and (other := next((each for use in uses for each in use.bystanders), None)):
        message = f"this patch must change, but it also applies to {other.kind} {other.names[0]}"
        hint = "give the old jobs a patch of their own"
        raise InvalidJobError(obstacle(message, hint, document.locate(())))
    return change


def _remarks(document: Document, change: Change, effects: Sequence[Effect]) -> Iterator[Remark]:
    """Tell of what only this patch brings about; its job's own file has the other notes."""
    is_list = isinstance(document.data, list)
    data: Json = dict(enumerate(document.data)) if is_list else document.data
    patch = Source(data, document.index, (), Context(), document, ())
    for effect in effects:
        said = {note[:3] for note in effect.before.notes}
        for note in effect.after.notes if effect.after else ():
            if note[:3] not in said:
                at = place_in(document.data, note.path, effect)
                fate = KEPT if at in change.commented else "is left out"
                note = note._replace(path=at, message=note.message.replace(KEPT, fate))
                yield from (each._replace(job="") for each in remarks_on(patch, [note]))
    staying = {move.source for move in change.moves}
    for index, operation in data.items() if is_list else ():
        if (index,) not in staying:
            message = f"the patch builds the same job without {json.dumps(operation)}"
            file, span, _ = document.locate((index,))
            yield Remark(RemarkKind.EXACT, "kustomize-patch", message, "", file, span.line)

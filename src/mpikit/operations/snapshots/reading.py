"""From dumps, manifests and saved snapshots to one `Snapshot`."""

from collections.abc import Iterable, Sequence
from unicodedata import normalize

import msgspec

from mpikit.fitting.objects import KINDS, ListedKind, from_json, kind_of
from mpikit.fitting.objects.meta import Stored
from mpikit.fitting.snapshot import Snapshot
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object, value_at
from mpikit.model.wording import some_of
from mpikit.operations.snapshots.entries import DumpEntry, entries
from mpikit.operations.snapshots.saving import KIND, VERSION, Header

_WHAT_IT_NEEDS = (
    "--cluster takes nodes, pods, quotas or queues, as from "
    "`kubectl get nodes,namespaces,pods,resourcequotas,limitranges -A -o json`"
)


class Collector:
    """Keeps what bears on fit, of each object that it is shown."""

    def __init__(self) -> None:
        self.objects: list[Stored] = []
        self.listed: set[str] = set()
        self.forbidden: set[str] = set()
        self._passed_over: set[str] = set()

    def snapshot(self) -> Snapshot:
        return Snapshot(self.objects, self.listed, self.forbidden)

    def add_file(self, name: str) -> None:
        """An empty List is what kubectl prints for a kind without objects, and is no mistake."""
        known, is_blank, self._passed_over = len(self.objects), True, set()
        for entry in entries(name):
            self.add(entry)
            is_blank = False
        if is_blank:
            raise MpikitError(f"{name}: the file is empty; did kubectl fail on one of its kinds?")
        if self._passed_over and len(self.objects) == known:
            found = some_of(sorted(self._passed_over))
            raise MpikitError(f"{name}: it holds only {found}; {_WHAT_IT_NEEDS}")

    def add(self, entry: DumpEntry) -> None:
        place, data = entry
        name, version = value_at(data, ("kind",)), value_at(data, ("apiVersion",))
        if name == KIND:
            self._add_header(entry)
        elif not (isinstance(name, str) and isinstance(version, str)):
            is_cut = isinstance(data, dict) and "items" in data
            cause = "the list was cut off" if is_cut else "this is no Kubernetes object"
            raise MpikitError(
                f"{place}: {cause}: it has no kind or no apiVersion; {_WHAT_IT_NEEDS}"
            )
        elif name.endswith("List") and isinstance(items := data.get("items") or [], list):
            self.add_all(f"{place}: items", items)
        elif kind := kind_of(version, name):
            try:
                self.objects.append(from_json(data, kind.type))
            except msgspec.ValidationError as error:
                called = value_at(data, ("metadata", "name")) or "without a name"
                raise MpikitError(f"{place}: {name} {called} is damaged: {error}") from None
        elif meant := _meant(version, name):
            advice = f"write `apiVersion: {meant.versions[0]}` and `kind: {meant.name}`"
            raise MpikitError(f"{place}: {version} has no kind {name!r}; {advice}")
        else:
            self._passed_over.add(f"{version} {name}")

    def add_all(self, place: str, objects: Iterable[Object]) -> None:
        for index, each in enumerate(objects):
            self.add(DumpEntry(f"{place}[{index}]", each))

    def _add_header(self, entry: DumpEntry) -> None:
        if (version := entry.data.get("version")) != VERSION:
            raise MpikitError(
                f"{entry.place}: the snapshot is of version {version}, and this mpikit reads "
                f"version {VERSION}; upgrade mpikit, or save the snapshot again"
            )
        try:
            header = from_json(entry.data, Header)
        except msgspec.ValidationError as error:
            raise MpikitError(f"{entry.place}: the snapshot is damaged: {error}") from None
        self.listed.update(header.listed)
        self.forbidden.update(header.forbidden)
        self.add_all(f"{entry.place}: items", header.items)


def _meant(version: str, name: str) -> ListedKind | None:
    """Return the kind that a mistyped header is after, which must not be passed over."""
    letters = "".join(filter(str.isalpha, normalize("NFKC", name))).lower()
    kind = next((each for each in KINDS.values() if each.name.lower() == letters), None)
    is_foreign = kind and "/" in version and not kind_of(version, kind.name)
    return None if is_foreign else kind


def read_snapshot(parts: Sequence[str | Object], onto: Collector | None = None) -> Snapshot:
    """Each part is a file's name or an object. Later parts replace what earlier ones hold."""
    collector = onto or Collector()
    for index, part in enumerate(parts):
        if isinstance(part, str):
            collector.add_file(part)
        else:
            collector.add(DumpEntry(f"cluster[{index}]", part))
    if not collector.objects:
        files = ", ".join(part for part in parts if isinstance(part, str)) or "the cluster"
        raise MpikitError(f"{files}: no object bears on a job's fit; {_WHAT_IT_NEEDS}")
    return collector.snapshot()

"""The saved snapshot: JSON with one object a line, each cut down to what fit reads of it."""

import os

import msgspec
from msgspec.structs import replace

from mpikit.fitting.amounts import held_by, requests_of
from mpikit.fitting.objects import KINDS, to_json
from mpikit.fitting.objects.meta import Record, Stored
from mpikit.fitting.objects.pods import Pod, PodStatus
from mpikit.fitting.snapshot import Snapshot
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.text.writing import write_file

KIND = "MpikitSnapshot"
VERSION = 1

_OPENING = f'{{"kind":"{KIND}"'


class Header(Record):
    kind: str
    version: int
    items: list[Object]
    listed: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()


def check_snapshot_path(path: str) -> None:
    """Refuse to replace anything but an earlier snapshot, before any work is done."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(_OPENING)) not in (b"", _OPENING.encode()):
                raise MpikitError(f"--save would overwrite {path}, which is no saved snapshot")


def save_snapshot(snapshot: Snapshot, path: str) -> None:
    listed, forbidden = (_compact(sorted(kinds)) for kinds in (snapshot.listed, snapshot.forbidden))
    head = f'{_OPENING},"version":{VERSION},"listed":{listed},"forbidden":{forbidden}'
    items = ",\n".join(_compact(_as_item(each)) for each in snapshot)
    write_file(path, f'{head},"items":[\n{items}\n]}}\n')


def _as_item(stored: Stored) -> Object:
    kind = KINDS[type(stored).__name__]
    if isinstance(stored, Pod) and held_by(stored) == requests_of(stored.spec):
        status = PodStatus(stored.status.phase, stored.status.nominated_node_name)
        stored = replace(stored, status=status)  # The rest only repeats the spec.
    return {"apiVersion": kind.versions[0], "kind": kind.name, **to_json(stored)}


def _compact(data: object) -> str:
    return msgspec.json.encode(data).decode()

"""The objects in a dump, one at a time."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object
from mpikit.operations.snapshots.streams import JsonStream, YamlStream

_DUMP_IT = "give what `kubectl get ... -o json` or `-o yaml` prints"
_JSON_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"')


class DumpEntry(NamedTuple):
    place: str
    data: Json
    """An object. A list comes without its items, which are entries of their own."""


def entries(name: str) -> Iterator[DumpEntry]:
    try:
        with open(name, "rb") as file:
            read = _of_json if _JSON_OPENING.match(file.peek()) else _of_yaml
            yield from read(name, file)
    except OSError as error:
        raise MpikitError(f"{name}: the cluster cannot be read: {error.strerror}") from None
    except RecursionError:
        raise MpikitError(f"{name}: it nests too deeply to be a cluster's objects") from None


def with_header(item: Json, head: Json) -> Json:
    """The API server names the kind only once, as in `PodList`."""
    kind = str(head.get("kind", "")).removesuffix("List")
    if isinstance(item, dict) and "kind" not in item and kind:
        return {"apiVersion": head.get("apiVersion"), "kind": kind, **item}
    return item


def _of_json(name: str, file: io.BufferedReader) -> Iterator[DumpEntry]:
    stream = JsonStream(file)
    try:
        for _ in stream.documents():
            yield from _of_document(name, stream)
    except UnicodeError:
        raise MpikitError(f"{name}: damaged JSON: it is not in UTF-8; {_DUMP_IT}") from None
    except ValueError as error:
        raise MpikitError(f"{name}:{stream.line}: damaged JSON: {error}; {_DUMP_IT}") from None


def _of_yaml(name: str, file: io.BufferedReader) -> Iterator[DumpEntry]:
    stream = YamlStream(file)
    try:
        for _ in stream.documents():
            yield from _of_document(name, stream)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MpikitError(f"{name}{line}: damaged YAML: {error.problem}; {_DUMP_IT}") from None
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise MpikitError(f"{name}: damaged YAML: {cause}; {_DUMP_IT}") from None


def _of_document(name: str, stream: JsonStream | YamlStream) -> Iterator[DumpEntry]:
    place = f"{name}:{stream.line}"
    if stream.skip("["):
        yield from _of_sequence(name, stream)
    elif stream.skip("{"):
        yield from _of_mapping(name, place, stream)
    elif (scalar := stream.take()) is not None:
        yield DumpEntry(place, scalar)


def _of_mapping(name: str, place: str, stream: JsonStream | YamlStream) -> Iterator[DumpEntry]:
    head: Object = {}
    kindless = []  # The list's own kind may come after its items.
    while not stream.skip("}"):
        line, key = stream.line, str(stream.take())
        if key in head and "items" not in head:  # Lists that were appended lose nothing.
            raise MpikitError(f"{name}:{line}: a second `{key}`; put `---` between objects")
        if not (key == "items" and stream.skip("[")):
            head[key] = stream.take()
            continue
        head[key] = []
        if "version" in head:  # That of a saved snapshot says whether its items can be read.
            yield DumpEntry(place, dict(head))
        for entry in _of_sequence(name, stream):
            item = with_header(entry.data, head)
            if isinstance(item, dict) and "kind" not in item:
                kindless.append(entry)
            else:
                yield DumpEntry(entry.place, item)
    yield DumpEntry(place, head)
    yield from (DumpEntry(each.place, with_header(each.data, head)) for each in kindless)


def _of_sequence(name: str, stream: JsonStream | YamlStream) -> Iterator[DumpEntry]:
    while not stream.skip("]"):
        yield DumpEntry(f"{name}:{stream.line}", stream.take())

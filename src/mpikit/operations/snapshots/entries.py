"""The objects in a dump, one at a time: a large cluster's would not fit in memory together."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import Resolver

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object

_DUMP_IT = "give what `kubectl get ... -o json` or `-o yaml` prints"


class Entry(NamedTuple):
    place: str
    data: Json
    """An object. A list comes without its items, which are entries of their own."""


def entries(name: str) -> Iterator[Entry]:
    try:
        with open(name, "rb") as stream:
            is_json = stream.peek().lstrip().startswith(b"{")
            yield from _of_json(name, stream.read()) if is_json else _of_yaml(name, stream)
    except OSError as error:
        raise MpikitError(f"{name}: the cluster cannot be read: {error.strerror}") from None
    except RecursionError:
        raise MpikitError(f"{name}: it nests too deeply to be a cluster's objects") from None


def _of_json(name: str, content: bytes) -> Iterator[Entry]:
    try:
        fields = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
        items = msgspec.json.decode(fields.get("items", b"null"), type=list[msgspec.Raw] | None)
        head: Object = {
            k: [] if k == "items" else msgspec.json.decode(raw) for k, raw in fields.items()
        }
        yield Entry(name, head)
        for index, raw in enumerate(items or ()):
            yield Entry(f"{name}: items[{index}]", with_header(msgspec.json.decode(raw), head))
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise MpikitError(f"{name}: damaged JSON: {error}; {_DUMP_IT}, one to a file") from None


def with_header(item: Json, head: Json) -> Json:
    """The API server names the kind only once, as in `PodList`."""
    kind = str(head.get("kind")).removesuffix("List")
    if isinstance(item, dict) and "kind" not in item and kind:
        return {"apiVersion": head.get("apiVersion"), "kind": kind, **item}
    return item


class _Loader(Composer, CParser, SafeConstructor, Resolver):
    """libyaml's parser under PyYAML's composer, which can be asked for one value at a time."""

    yaml_constructors = SafeConstructor.yaml_constructors | {  # These two are text, to kubectl.
        f"tag:yaml.org,2002:{tag}": SafeConstructor.construct_yaml_str
        for tag in ("timestamp", "value")
    }

    def __init__(self, stream: io.BufferedReader) -> None:
        CParser.__init__(self, stream)
        for base in (Composer, SafeConstructor, Resolver):
            base.__init__(self)

    def take(self) -> Json:
        return self.construct_document(self.compose_node(None, 0))

    def skip(self, event: type[yaml.Event]) -> bool:
        return bool(self.check_event(event) and self.get_event())

    @property
    def line(self) -> int:
        event: Json = self.peek_event()
        return int(event.start_mark.line) + 1


def _of_yaml(name: str, stream: io.BufferedReader) -> Iterator[Entry]:
    loader = _Loader(stream)
    try:
        loader.skip(yaml.StreamStartEvent)
        while loader.skip(yaml.DocumentStartEvent):
            yield from _of_document(name, loader)
            loader.skip(yaml.DocumentEndEvent)
            loader.anchors.clear()
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise MpikitError(f"{name}{line}: damaged YAML: {error.problem}; {_DUMP_IT}") from None
    except (yaml.YAMLError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise MpikitError(f"{name}: damaged YAML: {cause}; {_DUMP_IT}") from None


def _of_document(name: str, loader: _Loader) -> Iterator[Entry]:
    place = f"{name}:{loader.line}"
    head: Object = {}
    if loader.check_event(yaml.SequenceStartEvent):
        yield from _of_sequence(name, loader)
    elif loader.skip(yaml.MappingStartEvent):
        while not loader.skip(yaml.MappingEndEvent):
            line, key = loader.line, str(loader.take())
            if key in head and "items" not in head:  # Lists that were appended lose nothing.
                raise MpikitError(f"{name}:{line}: a second `{key}`; put `---` between objects")
            if key == "items" and loader.check_event(yaml.SequenceStartEvent):
                yield from _of_sequence(name, loader)
                head[key] = []
            else:
                head[key] = loader.take()
        yield Entry(place, head)
    elif (scalar := loader.take()) is not None:
        yield Entry(place, scalar)


def _of_sequence(name: str, loader: _Loader) -> Iterator[Entry]:
    loader.skip(yaml.SequenceStartEvent)
    while not loader.skip(yaml.SequenceEndEvent):
        yield Entry(f"{name}:{loader.line}", loader.take())

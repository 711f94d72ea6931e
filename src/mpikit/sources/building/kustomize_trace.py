"""Tracing a field of a built object to the resource or the patch that set it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Json, exists, same, value_at
from mpikit.model.finding import Location
from mpikit.sources.discovery import objects_in
from mpikit.sources.kustomizations import Patch
from mpikit.text.document import Comment, Document


class _Written(NamedTuple):
    """A place in a source file that may have given the built object's value at some path."""

    document: Document
    path: FieldPath


class KustomizeTrace:
    """Takes for a value's origin the resource, or else the latest patch, that states it."""

    def __init__(
        self, built: Json, resources: list[Document], patches: list[Patch], fallback: Location
    ) -> None:
        self._built = built
        self._resources = resources
        self._patches = patches
        self._fallback = fallback

    @property
    def comments(self) -> dict[int, Comment]:
        return self._resource.document.comments if self._resource else {}

    def mentions(self, word: str) -> bool:
        return bool(self._resource and self._resource.document.mentions(word))

    def locate(self, path: FieldPath, on_key: bool = False, excerpt: str = "") -> Location:
        while not exists(self._built, path):
            path, on_key, excerpt = path[:-1], True, ""
        value = value_at(self._built, path)
        candidates = list(self._candidates(path))
        for document, at in candidates:
            if exists(document.data, at) and same(value_at(document.data, at), value):
                return document.locate(at, on_key, excerpt)
        if self._resource:
            return self._resource.document.locate(self._resource.path + path, on_key, excerpt)
        return self._fallback

    @cached_property
    def _resource(self) -> _Written | None:
        named = {
            _name(data): _Written(document, prefix)
            for document in self._resources
            for prefix, data in objects_in(document.data)
            if _kind(data) == _kind(self._built)
        }
        # A prefix or a suffix may have been added to the name.
        best = max(named, key=lambda name: (name in _name(self._built), len(name)), default=None)
        return None if best is None else named[best]

    def _candidates(self, path: FieldPath) -> Iterator[_Written]:
        if self._resource:
            yield self._resource._replace(path=self._resource.path + path)
        for patch in self._patches:
            for document in patch.documents:
                if self._is_selected(patch, document.data):
                    yield from _places_in_patch(document, path)

    def _is_selected(self, patch: Patch, body: Json) -> bool:
        kind = patch.target.get("kind", "") if patch.target else _kind(body)
        name = str(patch.target.get("name", "")) if patch.target else _name(body)
        is_pattern = re.search(r"[*+?|\[(]", name) is not None
        return kind in ("", _kind(self._built)) and (is_pattern or name in _name(self._built))


def _places_in_patch(patch: Document, path: FieldPath) -> Iterator[_Written]:
    if not isinstance(patch.data, list):
        yield _Written(patch, path)
        return
    for index, operation in reversed(list(enumerate(patch.data))):
        pointer = str(value_at(operation, ("path",))).split("/")[1:]
        steps = [step.replace("~1", "/").replace("~0", "~") for step in pointer]
        if len(steps) <= len(path) and all(
            step in (str(ours), "-") for step, ours in zip(steps, path, strict=False)
        ):
            yield _Written(patch, (index, "value", *path[len(steps) :]))


def _kind(data: Json) -> Json:
    return value_at(data, ("kind",))


def _name(data: Json) -> str:
    return str(value_at(data, ("metadata", "name"), ""))

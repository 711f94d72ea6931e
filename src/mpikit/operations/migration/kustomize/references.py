"""Where a kustomization points into objects: replacements, variables and field specs."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.model.fields import FieldPath, Object, leaves, value_at
from mpikit.sources.kustomizations import documents_of
from mpikit.text import Document


class Reference(NamedTuple):
    document: Document
    at: FieldPath
    """Of the selector, which says what objects are meant."""
    fields: Sequence[FieldPath] = ()
    """Where the paths into those objects stand."""
    separator: str = "."

    @property
    def file(self) -> str:
        return self.document.locate(()).file

    @property
    def selector(self) -> Object:
        """A variable may name an apiVersion, which is spelt out here as the others do."""
        selector = value_at(self.document.data, self.at)
        if not isinstance(selector, dict):
            return {}
        group, _, version = str(selector.get("apiVersion") or "").rpartition("/")
        return {"group": group, "version": version} | selector


def references_in(kustomization: str) -> Iterator[Reference]:
    for document in documents_of(kustomization):
        for at in _items(document, "replacements"):
            yield from _replacement(document, at)
            for named in _documents_named(document, (*at, "path"), kustomization):
                for inner in _items(named) or [()]:
                    yield from _replacement(named, inner)
        for at in _items(document, "configurations"):
            for named in _documents_named(document, at, kustomization):
                yield from _field_specs(named, ())
        for at in _items(document, "transformers"):
            for named in _documents_named(document, at, kustomization):
                yield from _field_specs(named, ("fieldSpecs",))
                for inner in _items(named, "replacements"):
                    yield from _replacement(named, inner)
        for at in _items(document, "labels"):
            yield from _field_specs(document, (*at, "fields"))
        for at in _items(document, "vars"):
            fields = [(*at, "fieldref", key) for key in ("fieldpath", "fieldPath")]
            yield Reference(document, (*at, "objref"), fields)


def _replacement(document: Document, at: FieldPath) -> Iterator[Reference]:
    yield Reference(document, (*at, "source"), [(*at, "source", "fieldPath")])
    for target in _items(document, *at, "targets"):
        yield Reference(document, (*target, "select"), _items(document, *target, "fieldPaths"))
        for rejected in _items(document, *target, "reject"):
            yield Reference(document, rejected)


def _field_specs(document: Document, at: FieldPath) -> Iterator[Reference]:
    """These tell kustomize where a job has its images, labels and names of other objects."""
    for path, _ in leaves(value_at(document.data, at), at):
        if path[-1:] == ("path",):
            yield Reference(document, path[:-1], [path], "/")


def _items(document: Document, *path: str | int) -> list[FieldPath]:
    items = value_at(document.data, path)
    return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []


def _documents_named(document: Document, at: FieldPath, kustomization: str) -> list[Document]:
    name = value_at(document.data, at)
    if not isinstance(name, str):
        return []
    return documents_of(os.path.normpath(os.path.join(os.path.dirname(kustomization), name)))

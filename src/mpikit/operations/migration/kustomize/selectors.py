"""Which objects a kustomization's selectors and patches mean."""

import re
from typing import NamedTuple

from mpikit.model.fields import Json, Object, value_at
from mpikit.model.shape import GROUP, KIND

_TERM = re.compile(r"(!?)\s*([\w./-]+)\s*(?:(!=|==?|notin\b|in\b)\s*(?:\(([^)]*)\)|([\w.-]*)))?")


class Identity(NamedTuple):
    """kustomize finds an object by any name and namespace that it has had."""

    group: str
    version: str
    kind: str
    names: tuple[str, ...]
    namespaces: tuple[str, ...]
    labels: Object
    annotations: Object

    @staticmethod
    def of(data: Json) -> "Identity":
        group, _, version = str(value_at(data, ("apiVersion",))).rpartition("/")
        metadata = mapping_at(data, "metadata")
        name, namespace = str(metadata.get("name")), str(metadata.get("namespace") or "default")
        labels, annotations = (mapping_at(metadata, key) for key in ("labels", "annotations"))
        kind = str(value_at(data, ("kind",)))
        return Identity(group, version, kind, (name,), (namespace,), labels, annotations)

    def under(self, kustomization: Json) -> "Identity":
        """Return it as a kustomization renames and labels it."""
        prefix, suffix, namespace = (
            str(value_at(kustomization, (key,)) or "")
            for key in ("namePrefix", "nameSuffix", "namespace")
        )
        labels = self.labels | mapping_at(kustomization, "commonLabels")
        entries = value_at(kustomization, ("labels",))
        for entry in entries if isinstance(entries, list) else ():
            labels |= mapping_at(entry, "pairs")
        return self._replace(
            names=(*self.names, prefix + self.names[-1] + suffix),
            namespaces=(*self.namespaces, namespace or self.namespaces[-1]),
            labels=labels,
            annotations=self.annotations | mapping_at(kustomization, "commonAnnotations"),
        )

    def is_selected_by(self, selector: Object) -> bool:
        return (
            matches(selector.get("kind"), self.kind)
            and matches(selector.get("group"), self.group)
            and matches(selector.get("version"), self.version)
            and any(matches(selector.get("name"), name) for name in self.names)
            and any(matches(selector.get("namespace"), each) for each in self.namespaces)
            and _holds(selector.get("labelSelector"), self.labels)
            and _holds(selector.get("annotationSelector"), self.annotations)
        )

    def is_named_by(self, header: "Identity") -> bool:
        """A patch without a target means the object that its own header names."""
        is_same_kind = self[:3] == header[:3]
        return (
            is_same_kind
            and header.names[0] in self.names
            and header.namespaces[0] in self.namespaces
        )


def mapping_at(data: Json, key: str) -> Object:
    value = value_at(data, (key,))
    return value if isinstance(value, dict) else {}


def is_a_job(data: Json) -> bool:
    header = Identity.of(data)
    return header.kind == KIND and header.group == GROUP


def selects_jobs(selector: Object) -> bool:
    group, kind = selector.get("group"), selector.get("kind")
    return bool(group or kind) and matches(group, GROUP) and matches(kind, KIND)


def matches(pattern: Json, text: str) -> bool:
    """A selector's fields are regular expressions, and one that is left out matches anything."""
    try:
        return not pattern or pattern == text or re.fullmatch(str(pattern), text) is not None
    except re.error:
        return False


def _holds(selector: Json, labels: Object) -> bool:
    for negation, key, operator, several, one in _TERM.findall(str(selector or "")):
        values = [value.strip() for value in (several or one).split(",")]
        is_met = key in labels and (not operator or str(labels[key]) in values)
        if is_met == bool(negation or operator in ("!=", "notin")):
            return False
    return True

"""Telling an MPIJob, or an attempt at one, from every other object."""

import re

from mpikit.conversion.header import key_for
from mpikit.model.fields import Json, Object, value_at
from mpikit.model.job import RoleName
from mpikit.model.placeholder import has_placeholder
from mpikit.model.shape import GROUP, KIND, shape_of
from mpikit.model.spelling import closest

_LAYOUT_KEYS = ("mpiReplicaSpecs", "launcherSpec", "workerSpec")
_OUR_GROUP_MISTAKEN = r"(?i)(?:\w+\.)?kubeflow\.\w+|\w+"
"""No custom resource has a group without a dot, so `batch` is a slip too."""
_KINDS_CUT_SHORT = ("job", "mpi")
_NAMES_A_JOB = (
    r"kind\W{1,40}mpi[-_ ]?job(?:list)?\b",
    r"mpireplicaspecs\W{0,2}\s*[:=]",
    r"mpijobspec[({]",
)
"""Apart and in lower case, each is searched for as fast as its first word."""


def may_hold_job(text: bytes) -> bool:
    """Tell, far faster than parsing, whether UTF-8 text could hold an MPIJob or a near miss."""
    lowered = text.lower()
    return b"mpijob" in lowered or b"kubeflow" in lowered or b"mpireplicaspecs" in lowered


def names_job(text: str) -> bool:
    """Tell whether text that may not parse was meant to hold an MPIJob."""
    lowered = text.lower()
    return "mpi" in lowered and any(re.search(sign, lowered) for sign in _NAMES_A_JOB)


def names_another_kind(text: str) -> bool:
    return re.search(r"""(?m)^\s?\s?["']?kind["']?: *["']?(?!MPIJob)\w""", text) is not None


def is_job(data: Json) -> bool:
    """Tell whether `data` is an MPIJob of Kubeflow's, even one with a slip in its header."""
    if not isinstance(data, dict):
        return False
    if shape_of(data):
        return True
    kind, api_version = data.get(key_for(data, "kind")), data.get(key_for(data, "apiVersion"))
    spec = data.get("spec")
    has_layout = isinstance(spec, dict) and any(key in spec for key in _LAYOUT_KEYS)
    if isinstance(kind, str) and not kind.isascii():  # Full-width letters look much the same.
        from unicodedata import normalize

        kind = normalize("NFKC", kind[:100])
    if not isinstance(kind, str) or not kind or not kind.isascii() or has_placeholder(kind):
        return has_layout and _is_our_group(api_version)
    if not closest(kind[:20], [KIND]):
        return kind.lower() in _KINDS_CUT_SHORT and has_layout and _is_our_group(api_version)
    if not isinstance(api_version, str) or "/" not in api_version:  # It names no other group.
        return "spec" in data or "metadata" in data
    return _is_our_group(api_version) or has_placeholder(api_version.partition("/")[0])


def resembles_job(data: Object) -> bool:
    """Tell whether a mapping has an MPIJob's kind and a spec, or its roles, whatever its header."""
    if data.get("kind") == KIND and isinstance(data.get("spec"), dict):
        return True
    lists = (data.get("mpiReplicaSpecs"), value_at(data, ("spec", "mpiReplicaSpecs")))
    return any(isinstance(roles, dict) and roles.keys() & set(RoleName) for roles in lists)


def why_no_job(data: Object) -> str:
    """Say why what `resembles_job` is not checked."""
    api_version, kind = data.get("apiVersion"), data.get("kind")
    if not (api_version and kind):
        return "part of an MPIJob, which names no version; add `apiVersion` and `kind` to check it"
    what = f"{str(kind)[:60]} of {str(api_version)[:100]}"
    return f"{what}, not Kubeflow's MPIJob; mend its header, or else exclude the file"


def has_unknown_header(job: Object) -> bool:
    return has_placeholder(job.get("apiVersion")) or has_placeholder(job.get("kind"))


def _is_our_group(api_version: Json) -> bool:
    if not isinstance(api_version, str):
        return False
    group = api_version[:100].partition("/")[0]
    return bool(re.fullmatch(_OUR_GROUP_MISTAKEN, group) or closest(group, [GROUP]))


def list_items(data: Json) -> list[Json] | None:
    """Return the items of a `List`, an `MPIJobList` or the like; None for any other object."""
    kind, items = value_at(data, ("kind",)), value_at(data, ("items",))
    if not (isinstance(kind, str) and kind.endswith("List") and isinstance(items, list)):
        return None
    if kind != f"{KIND}List":
        return items
    header = {"apiVersion": data.get("apiVersion"), "kind": KIND}  # As kubectl fills them in.
    return [
        {**header, **item} if isinstance(item, dict) and not header.keys() & item else item
        for item in items
    ]

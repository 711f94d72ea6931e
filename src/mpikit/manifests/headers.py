"""Telling an MPIJob, or an attempt at one, from every other object."""

import re

from mpikit.model.edit import Edit, Fix, Move, Set
from mpikit.model.fields import Json, Object, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.shape import GROUP, KIND, VERSIONS, shape_of
from mpikit.model.spelling import closest

_LAYOUT_KEYS = ("mpiReplicaSpecs", "launcherSpec", "workerSpec")
_NAMES_THE_KIND = r"(?i)\bkind\W{1,8}mpi[-_ ]?job(?:list)?\b|\bmpiReplicaSpecs\W?\s*:"


def may_hold_job(text: bytes) -> bool:
    """Tell, far faster than parsing, whether UTF-8 text could hold an MPIJob or a near miss."""
    lowered = text.lower()
    return b"mpijob" in lowered or b"kubeflow" in lowered or b"mpireplicaspecs" in lowered


def names_job(text: str) -> bool:
    """Tell whether text that may not parse was meant to hold an MPIJob."""
    return "mpi" in text.lower() and re.search(_NAMES_THE_KIND, text) is not None


def is_job(data: Json) -> bool:
    """Tell whether `data` is an MPIJob of Kubeflow's, even one with a slip in its header."""
    if not isinstance(data, dict):
        return False
    if shape_of(data):
        return True
    kind, api_version = data.get(_key(data, "kind")), data.get(_key(data, "apiVersion"))
    spec = data.get("spec")
    has_layout = isinstance(spec, dict) and any(key in spec for key in _LAYOUT_KEYS)
    if not isinstance(kind, str) or not kind:
        return has_layout and _is_our_group(api_version)
    if not closest(kind[:20], [KIND]):
        return False
    if not isinstance(api_version, str) or "/" not in api_version:
        return "spec" in data or "metadata" in data
    return _is_our_group(api_version) or "$" in api_version or "{{" in api_version


def check_header(job: Object) -> list[Finding]:
    """Return what keeps a cluster from recognising `job`, which `is_job`. Paths start at it."""
    if shape_of(job):
        return []
    findings = []
    for name, meant in (("apiVersion", _api_version_meant), ("kind", lambda _: KIND)):
        key = _key(job, name)
        written = job.get(key)
        right = meant(written)
        if key != name:
            message = f"`{key}` must be spelt `{name}`"
            findings.append(_finding(key, message, "rename it", Move((key,), (name,)), True))
        elif written != right or right is None:
            findings.append(_wrong_value(name, written, right))
    return findings


def _wrong_value(name: str, written: Json, right: str | None) -> Finding:
    message = f"no cluster knows an MPIJob by `{name}: {written}`"
    if written in (None, ""):
        message = f"the job has no `{name}`"
    if right is None:
        hint = f"write `{GROUP}/` and one of {', '.join(VERSIONS)}"
        return _finding(name, message, hint, None)
    return _finding(name, message, f"write `{name}: {right}`", Set((name,), right))


def _finding(key: str, message: str, hint: str, edit: Edit | None, on_key: bool = False) -> Finding:
    fix = Fix((edit,), safe=True) if edit else None
    return Finding("misspelt-header", Severity.ERROR, message, hint, (key,), on_key, fix)


def _api_version_meant(written: Json) -> str | None:
    """Mend the group, or the case of the version. Another version would be another layout."""
    version = re.split(r"[/.\\]", written)[-1].strip().lower() if isinstance(written, str) else ""
    return f"{GROUP}/{version}" if version in VERSIONS else None


def _is_our_group(api_version: Json) -> bool:
    if not isinstance(api_version, str):
        return False
    group = api_version[:100].partition("/")[0]
    return "kubeflow" in group.lower().split(".")[:1] or closest(group, [GROUP]) is not None


def _key(data: Object, name: str) -> str:
    """Return the key that stands for `name`, such as `Kind` or `piVersion`."""
    if name in data:
        return name
    return closest(name, [key for key in data if len(key) < 20][:20]) or name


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

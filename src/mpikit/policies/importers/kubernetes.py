"""LimitRange and ResourceQuota objects, read as the API server enforces them."""

from mpikit.model.admission import STANDARD, is_resource_name
from mpikit.model.resources import is_exclusive, is_extended, is_hugepages
from mpikit.policies.importers.draft import PolicyDraft, SourceValue

_BOUNDS = {"min": "min", "max": "max", "maxLimitRequestRatio": "maxRatio"}
_FIELDS = ("type", "default", "defaultRequest", *_BOUNDS)


def import_limit_range(entry: SourceValue, draft: PolicyDraft) -> None:
    namespace = entry["metadata"]["namespace"].text
    for item in entry["spec"]["limits"].elements():
        kind = item["type"].text
        if not kind:
            raise item.error("no type; write `type: Container` or `type: Pod`")
        if kind not in ("Container", "Pod"):
            draft.note(item, f"limits of type {kind!r} are not carried: a policy bounds only pods")
            continue
        for field, value in item.items():
            if field not in _FIELDS:
                raise value.error(f"unknown field; a LimitRange has {', '.join(_FIELDS)}")
        group = ("pod",) if kind == "Pod" else ()
        for field, bound in _BOUNDS.items():
            for name, value in _resources(item[field], draft).items():
                amount = value.amount("" if bound == "maxRatio" else name)
                draft.bound(namespace, (*group, bound, name), amount, value)
                if group and bound != "maxRatio":  # A pod has no defaults, so it must state these.
                    section = "limits" if bound == "max" else "requests"
                    draft.require(namespace, ("pod", "required", section), name)
        if kind == "Container":
            _import_defaults(item, namespace, draft)


def _import_defaults(item: SourceValue, namespace: str, draft: PolicyDraft) -> None:
    """When it stores a LimitRange, the API server fills the defaults in from max and min."""
    highest, lowest, default, default_request = (
        _resources(item[field], draft) for field in ("max", "min", "default", "defaultRequest")
    )
    limits = highest | default
    requests = lowest | limits | default_request
    for name, request in requests.items():
        limit = limits.get(name)
        is_bound = request is lowest.get(name) or (
            name in highest and limits[name].amount() == highest[name].amount()
        )
        if is_exclusive(name) and is_bound:
            draft.note(
                limit or request,
                f"Kubernetes makes this bound a default, and hands every container "
                f"{(limit or request).amount()} {name}; carried as a bound only",
            )
            continue
        draft.choose(namespace, "missingLimit", "unset")
        for section, value in (("requests", request), ("limits", limit)):
            if value:
                key = ("containerDefaults", section, name)
                draft.default(namespace, key, value.amount(name), value)
        if limit:
            _note_default_limit(name, limit, draft, is_bound=is_bound)
        elif is_exclusive(name):
            draft.note(request, f"Kubernetes refuses a {name} request alone; mpikit adds the limit")


def _note_default_limit(
    name: str, limit: SourceValue, draft: PolicyDraft, *, is_bound: bool
) -> None:
    if is_extended(name):
        message = f"Kubernetes gives every container this {name}; mpikit only those that run ranks"
    elif is_bound:
        message = f"as in Kubernetes, this {name} max is also every container's default"
    else:
        message = (
            f"Kubernetes refuses a pod whose {name} request is above this default limit, or whose "
            "pod-level limit is below it; mpikit lets what the author wrote stand"
        )
    draft.note(limit, message)


def _resources(section: SourceValue, draft: PolicyDraft) -> dict[str, SourceValue]:
    known = {}
    for name, value in section.items():
        if is_resource_name(name):
            known[name] = value
        else:
            draft.note(value, f"{name} is not carried: it is no resource of a container")
    return known


def import_quota(entry: SourceValue, draft: PolicyDraft) -> None:
    namespace, spec = entry["metadata"]["namespace"].text, entry["spec"]
    for field in ("scopes", "scopeSelector"):
        if spec[field].value:
            draft.note(spec[field], "this quota is not carried: it counts only some pods")
            return
    draft.note(
        spec["hard"],
        "a quota is shared by all of a namespace; jobMax refuses only a job that could never fit, "
        "and cannot see other pods or a RuntimeClass's overhead",
    )
    for key, value in spec["hard"].items():
        if key in ("pods", "count/pods"):
            draft.bound(namespace, ("jobMax", "pods"), value.amount(), value)
        elif counted := _counted(key):
            section, name = counted
            draft.bound(namespace, ("jobMax", f"{section}.{name}"), value.amount(), value)
            if name in ("cpu", "memory"):
                draft.require(namespace, ("required", section), name)
        elif _is_device(name := key.removeprefix("limits.")):
            message = f"{key} is not carried: Kubernetes enforces only requests.{name}"
            draft.note(value, message)
        else:
            draft.note(value, f"{key} is not carried: it does not count what pods take")


def _counted(key: str) -> tuple[str, str] | None:
    """Return the section and the resource that a quota's key counts."""
    section, _, name = key.partition(".")
    if key in STANDARD or (is_hugepages(key) and is_resource_name(key)):
        return "requests", key
    if section == "requests" and is_resource_name(name):
        return section, name
    return (section, name) if section == "limits" and name in STANDARD else None


def _is_device(name: str) -> bool:
    counts_objects = name.startswith("count/") or ".k8s.io/" in name
    return is_exclusive(name) and not counts_objects

"""Respelling what the loose CRDs let through and one with a schema for pods refuses."""

from mpikit.conversion.crossing import Crossing
from mpikit.model.fields import FieldPath, Json, Object, leaves, value_at, with_value, without
from mpikit.model.job import Job, Role
from mpikit.schemas.catalog import has_strict_crd

_TEMPLATE_METADATA = ("labels", "annotations", "name", "namespace", "finalizers")


def adapt_to_strict_crd(job: Job, crossing: Crossing) -> Job:
    if has_strict_crd(crossing.target, crossing.settings.v1_operator):
        for role in job.roles:
            for respell in (_quote_fractions, _drop_repeats, _merge_aliases, _drop_object_metadata):
                role = role._replace(template=respell(role, crossing))
            job = job.with_role(role)
    return job


def _quote_fractions(role: Role, crossing: Crossing) -> Object:
    template = role.template
    for path, value in leaves(template) if _has_float(template) else ():
        if isinstance(value, float) and not value.is_integer():  # Only a quantity can be one.
            message = "a fractional quantity is quoted, since the CRD refuses a bare one"
            crossing.exact("strict-crd", role.at + path, message)
            template = with_value(template, path, repr(value))
    return template


def _has_float(value: Json) -> bool:
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return any(map(_has_float, [item for item in items if type(item) is not str]))
    return isinstance(value, float)


def _drop_repeats(role: Role, crossing: Crossing) -> Object:
    lists: list[FieldPath] = [("spec", "imagePullSecrets")]
    for at, _ in role.containers():
        lists += [(*at[len(role.at) :], key) for key in ("env", "ports")]
    template = role.template
    for path in lists:
        items = value_at(template, path)
        if not isinstance(items, list):
            continue
        last = {_identity(item): index for index, item in enumerate(items)}
        kept = sorted(last.values())
        if len(kept) < len(items):
            _note_repeats(items, kept, role.at + path, crossing)
            template = with_value(template, path, [items[index] for index in kept])
    return template


def _identity(item: Json) -> str:
    if not isinstance(item, dict):
        return str(item)
    if "containerPort" in item:
        return f"{item['containerPort']}/{item.get('protocol') or 'TCP'}"
    return str(item.get("name"))


def _note_repeats(items: list[Json], kept: list[int], at: FieldPath, crossing: Crossing) -> None:
    for index in sorted(set(range(len(items))) - set(kept)):
        name = _identity(items[index])
        message = f"{at[-1]} has {name} twice, which the CRD refuses; the last one stays"
        if any(f"$({name})" in str(value) for _, value in leaves(items[index + 1 :])):
            hint = f"write the earlier value in place of $({name}) where that was meant"
            crossing.review("strict-crd", (*at, index), message, hint)
        else:
            crossing.exact("strict-crd", (*at, index), message)


def _merge_aliases(role: Role, crossing: Crossing) -> Object:
    aliases, at = role.pod.get("hostAliases"), ("spec", "hostAliases")
    if not isinstance(aliases, list):
        return role.template
    merged: dict[str | int, Json] = {}
    for index, alias in enumerate(aliases):
        ip, names = value_at(alias, ("ip",)), value_at(alias, ("hostnames",), [])
        key = ip if ip and isinstance(names, list) else index  # Else a placeholder is in the way.
        if key in merged:
            message = f"hostAliases has {ip} twice, which the CRD refuses; one entry has all names"
            crossing.exact("strict-crd", (*role.at, *at, index), message)
            alias = merged[key] | {"hostnames": [*merged[key].get("hostnames", ()), *names]}
        merged[key] = alias
    template: Object = with_value(role.template, at, list(merged.values()))
    return template


def _drop_object_metadata(role: Role, crossing: Crossing) -> Object:
    template, metadata = role.template, role.template.get("metadata")
    for key in metadata if isinstance(metadata, dict) else ():
        if key not in _TEMPLATE_METADATA:
            message = f"a pod template's {key} had no effect, and the CRD refuses it"
            crossing.exact("strict-crd", (*role.at, "metadata", key), message)
            template = without(template, ("metadata", key))
    return without(template, ("metadata",)) if metadata and not template["metadata"] else template

"""Checking what a program passes in, which no parser has seen."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from itertools import count

from ruamel.yaml.comments import TaggedScalar
from ruamel.yaml.scalarbool import ScalarBoolean

from mpikit.api.results import Policy
from mpikit.model.errors import MpikitError
from mpikit.model.fields import FieldPath, Json, Object, format_path
from mpikit.model.settings import Settings, V1Operator, parse_version
from mpikit.model.shape import VERSIONS
from mpikit.operations.configuration import Configuration
from mpikit.text.limits import MAX_DEPTH, MAX_NUMBER_LENGTH, MAX_UNLISTED_VALUES

_TOO_LARGE = 10**MAX_NUMBER_LENGTH


def configured(
    units: int | None,
    operator: str | None,
    namespace: str | None = None,
    policy: Policy | None = None,
    open_mpi: str | None = None,
) -> Configuration:
    if units is not None and (type(units) is not int or units < 1):
        raise MpikitError(f"units_per_node must be a whole number of at least 1; found {units!r}")
    if policy is not None and not isinstance(policy, Policy):
        raise MpikitError(f"policy must come from load_policy; found {policy!r}")
    if not isinstance(namespace, str | None):
        raise MpikitError(f"namespace must be a string; found {namespace!r}")
    reading = V1Operator(one_of(V1Operator, operator, "v1_operator")) if operator else None
    try:
        version = None if open_mpi is None else parse_version(open_mpi)
    except ValueError as error:
        raise MpikitError(f"open_mpi_version: {error}") from None
    settings = Settings(units, v1_operator=reading, namespace=namespace, open_mpi_version=version)
    return Configuration(settings, policy._loaded if policy else None)


def one_of(choices: Iterable[str], value: str, argument: str) -> str:
    if value not in list(choices):
        raise MpikitError(f"{argument} must be one of {', '.join(choices)}; found {value!r}")
    return value


def served_versions(served: object) -> list[str]:
    versions = list(served) if isinstance(served, Iterable) else []
    if not versions or any(version not in VERSIONS for version in versions):
        raise MpikitError(f"served must list some of {', '.join(VERSIONS)}; found {served!r}")
    return versions


def texts(given: object, argument: str) -> list[str]:
    items = list(_one_or_many(given))
    if not all(isinstance(item, str) for item in items):
        raise MpikitError(f"{argument} must be a string or a list of strings; found {given!r}")
    return items


def file_name(path: object, argument: str = "path") -> str:
    name = os.fsdecode(path) if isinstance(path, os.PathLike | bytes) else path
    if not isinstance(name, str):
        raise MpikitError(f"{argument} must name a file; found {type(path).__name__}")
    if not name or "\0" in name or ("\n" in name and not os.path.lexists(name)):
        raise MpikitError(f"{argument} must name a file; found the text {name[:40]!r}")
    return name


def file_names(paths: object, argument: str) -> list[str]:
    return [file_name(path, f"each of {argument}") for path in _one_or_many(paths)]


def cluster_parts(cluster: object) -> list[Json]:
    """Return file names and objects. Whatever is neither is refused where they are read."""
    parts = _one_or_many(cluster)
    return [os.fspath(part) if isinstance(part, os.PathLike) else part for part in parts]


def plain_manifest(manifest: object) -> Object:
    """Return a copy in JSON's own types, whichever subclasses a YAML library has made."""
    if not isinstance(manifest, dict):
        found = type(manifest).__name__
        raise MpikitError(f"a manifest is a dict, such as one item from load; found {found}")
    values = count()

    def plain(value: object, path: FieldPath, holders: tuple[int, ...]) -> Json:
        if next(values) > MAX_UNLISTED_VALUES:
            raise MpikitError(f"the manifest has more than {MAX_UNLISTED_VALUES:,} values")
        if not isinstance(value, Mapping | list | tuple):
            return _scalar(value, path)
        if id(value) in holders:
            raise MpikitError(f"the manifest contains itself, at {format_path(path)}")
        if len(path) >= MAX_DEPTH:
            place = format_path(path[:5])
            raise MpikitError(
                f"the manifest nests more than {MAX_DEPTH} levels deep, below {place}"
            )
        holders += (id(value),)
        if not isinstance(value, Mapping):
            return [plain(item, (*path, index), holders) for index, item in enumerate(value)]
        entries = ((_scalar(key, path), item) for key, item in value.items())
        return {key: plain(item, (*path, str(key)), holders) for key, item in entries}

    copy: Object = plain(manifest, (), ())
    return copy


def _one_or_many(given: object) -> Iterable[Json]:
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | dict):
        return given
    return [given]


def _scalar(value: object, path: FieldPath) -> Json:
    match value:
        case bool() | ScalarBoolean():
            return bool(value)
        case str():
            return str.__str__(value)  # Whatever a subclass, such as an enum, would print.
        case int() if abs(value) >= _TOO_LARGE:
            place = format_path(path) or "the top"
            raise MpikitError(f"the number at {place} has more than {MAX_NUMBER_LENGTH:,} digits")
        case int():
            return int(value)
        case float():
            return float(value)
        case date():  # kubectl leaves a timestamp as text.
            return value.isoformat().replace("+00:00", "Z")
        case TaggedScalar():
            return str(value.value)
    return value

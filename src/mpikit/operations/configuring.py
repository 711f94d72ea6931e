"""Putting a configuration together. Flags beat `.mpikit.yaml`, which beats the policy."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from mpikit.caching import remembered
from mpikit.linting.selection import Selection, require_known
from mpikit.linting.served import DEFAULT_SERVED
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object
from mpikit.model.finding import Severity
from mpikit.model.settings import Settings, V1Operator, parse_version
from mpikit.model.shape import VERSIONS
from mpikit.operations.catalog import manuals
from mpikit.operations.configuration import FILE_NAME, Configuration, PathIgnore
from mpikit.sources import Blanks, ChartValues, Patterns
from mpikit.text import TextFile, read_text

if TYPE_CHECKING:
    from mpikit.caching.cache import Cache
    from mpikit.operations.baseline import Baseline
    from mpikit.policies import Policy
    from mpikit.schemas.authority import JsonSchema


class Flags(NamedTuple):
    """What a caller says over the file. What it leaves empty, the file decides."""

    units_per_node: int | None = None
    v1_operator: str | None = None
    namespace: str | None = None
    policy: str | None = None
    served: Sequence[str] | None = None
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    hints: bool = False
    schemas: Sequence[str] | None = None
    """None where nothing is to be linted, and then the file's are not read either."""
    baseline: str | None = None
    fail_on: str | None = None
    fail_on_skipped: bool = False
    render: bool | None = None
    helm_values: Sequence[str] = ()
    helm_set: Sequence[str] = ()
    env_files: Sequence[str] = ()
    variables: Sequence[str] = ()
    """Each as `NAME=VALUE`."""
    open_mpi_version: tuple[int, ...] | None = None


def nearest_configuration(folder: str) -> str | None:
    """Return the `.mpikit.yaml` in or above `folder`."""
    folder = os.path.abspath(folder)
    while not os.path.lexists(candidate := os.path.join(folder, FILE_NAME)):
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return candidate


def load_configuration(
    file: str | None,
    flags: Flags,
    cache: "Cache | None" = None,
    read: Callable[[str], TextFile] = read_text,
) -> Configuration:
    """Read `file` and all that it and the flags name. What cannot be read is never ignored."""
    stated = _stated_in(read(file), cache) if file else {}
    root = os.path.dirname(file or "") or "."

    def beside(path: str) -> str:
        return os.path.normpath(os.path.join(root, path))

    paths = {key: beside(stated[key]) for key in ("policy", "baseline") if key in stated}
    policy = paths.get("policy") if flags.policy is None else flags.policy
    baseline = flags.baseline or paths.get("baseline")
    schemas = [*map(beside, stated.get("schemas", ())), *(flags.schemas or ())]
    require_known(flags.select, manuals(cache), "--select")
    require_known(flags.ignore, manuals(cache), "--ignore")
    operator = flags.v1_operator or stated.get("v1Operator")
    open_mpi = parse_version(stated["openMpiVersion"]) if "openMpiVersion" in stated else None
    fail_on = Severity(flags.fail_on or stated.get("failOn", Severity.ERROR))
    render = stated.get("render", False) if flags.render is None else flags.render
    if (flags.helm_values or flags.helm_set) and not render:
        raise MpikitError("values are for rendering charts: add --render")
    return Configuration(
        settings=Settings(
            units_per_node=flags.units_per_node or stated.get("unitsPerNode"),
            v1_operator=V1Operator(operator) if operator else None,
            namespace=flags.namespace or stated.get("namespace"),
            open_mpi_version=flags.open_mpi_version or open_mpi,
        ),
        policy=None if policy is None else _policy_in(read(policy), cache),
        served=flags.served or stated.get("served") or DEFAULT_SERVED,
        schemas=() if flags.schemas is None else [_schema_in(read(each)) for each in schemas],
        selection=_selection(stated, flags, hints=flags.hints or fail_on is Severity.HINT),
        baseline=_baseline_in(baseline, cache) if baseline else None,
        fail_on=fail_on,
        fail_on_skipped=flags.fail_on_skipped or stated.get("failOnSkipped", False),
        root=root,
        exclude=Patterns(stated["exclude"]) if stated.get("exclude") else None,
        partial=Patterns(stated["partial"]) if stated.get("partial") else None,
        ignore_by_path=[
            PathIgnore(Patterns(entry["paths"]), tuple(entry["rules"]))
            for entry in stated.get("ignoreByPath", ())
        ],
        blanks=Blanks(tuple(stated.get("markers", ())), _variables_in(flags)),
        render=render,
        charts=[
            ChartValues(
                beside(each["path"]), [*map(beside, each.get("values", ()))], each.get("set", ())
            )
            for each in stated.get("charts", ())
        ],
        helm=ChartValues("", flags.helm_values, flags.helm_set),
        cache=cache,
    )


def cluster_configuration(
    settings: Settings, policy: "Policy | None", converts: bool
) -> Configuration:
    """Return the webhooks'. A request that has reached them is of a version that is served."""
    configuration = Configuration(settings, policy, served=VERSIONS, converts=converts)
    if converts and configuration.settings_for({}).units_per_node is None:
        raise MpikitError(
            "conversion needs the GPUs or other units on a node, to size jobs such as "
            "`gpus: 16`; pass --units-per-node, or set processing.unitsPerNode at the top "
            "of the policy"
        )
    return configuration


def _selection(stated: Object, flags: Flags, hints: bool) -> Selection:
    """`--select` replaces the configured choice, even of a rule that is configured as off."""
    configured_off = frozenset(stated.get("ignore", ())).difference(flags.select)
    return Selection(
        select=frozenset(flags.select or stated.get("select", ())),
        ignore=configured_off.union(flags.ignore),
        severities={rule: Severity(name) for rule, name in stated.get("severities", {}).items()},
        hints=hints,
    )


# These import libraries that a run without such a file does not need.


def _stated_in(file: TextFile, cache: "Cache | None") -> Object:
    def validate() -> Object:
        from mpikit.operations.configuration_file import stated_in

        return stated_in(file)

    stated: Object = remembered(cache, ("configuration", file.text), validate)
    return stated


def _baseline_in(file: str, cache: "Cache | None") -> "Baseline":
    from mpikit.operations.baseline import Baseline

    return Baseline(file, cache)


def _variables_in(flags: Flags) -> dict[str, str]:
    if not (flags.env_files or flags.variables):
        return {}
    from mpikit.operations.variables import read_variables

    return read_variables(flags.env_files, flags.variables)


def _policy_in(file: TextFile, cache: "Cache | None") -> "Policy":
    from mpikit.policies.storing import as_json, from_json

    def validate() -> Json:
        from mpikit.policies.loading import policy_from

        return as_json(policy_from(file))

    return from_json(remembered(cache, ("policy", file.name, file.text), validate))


def _schema_in(file: TextFile) -> "JsonSchema":
    from mpikit.policies.validation import only_document
    from mpikit.schemas.authority import JsonSchema

    document = only_document(file)
    return JsonSchema(document and document.data, file.name)

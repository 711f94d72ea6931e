"""Run as a KRM function, as kustomize does: lint the jobs of a ResourceList on stdin, and
convert or resolve them.

A ConfigMap as the function's configuration may hold these flags as keys of its `data`.
The program `mpikit-krm` is this command, for tools that pass no arguments.
"""

import argparse

from mpikit.cli.options import configuration_from
from mpikit.cli.output import Status, emit
from mpikit.cli.piping import add_transform_options, read_stdin, steps_from, tell_of
from mpikit.model.edit import Change
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object, value_at
from mpikit.model.spelling import closest
from mpikit.operations.transform import transform
from mpikit.reporting.krm import results_of
from mpikit.sources import SourceFile
from mpikit.sources.reading import read_output

EXAMPLE = """\
kustomize build --enable-alpha-plugins --enable-exec overlay/
mpikit krm --to v2beta1 < resource-list.yaml"""

_VERSIONS = ("config.kubernetes.io/v1", "config.kubernetes.io/v1beta1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_transform_options(parser)


def run(arguments: argparse.Namespace) -> int:
    file = read_output(read_stdin("<ResourceList>", "a ResourceList"))
    resources = _resource_list(file)
    configured = vars(_configured_flags(resources.get("functionConfig")))
    given = {name: value for name, value in vars(arguments).items() if value}
    flags = argparse.Namespace(**configured | given, schemas=())
    transformed = transform(file, configuration_from(flags), steps_from(flags))
    tell_of(transformed)  # kustomize shows no results, and goes by the exit status alone.

    change = transformed.changes.get(0, Change(resources))
    if results := list(results_of(transformed, resources)):
        change = change._replace(data={**change.data, "results": results})
    changes = {} if change.data is resources else {0: change}
    emit(transformed._replace(changes=changes).text())
    return Status.FINDINGS if transformed.failed else Status.FINE


def _resource_list(file: SourceFile) -> Object:
    if file.findings and not file.documents:
        raise MpikitError(str(file.findings[0]))
    data: Object = file.documents[0].data if len(file.documents) == 1 else {}
    if value_at(data, ("kind",)) != "ResourceList" or data.get("apiVersion") not in _VERSIONS:
        raise MpikitError(
            f"expected one ResourceList of {_VERSIONS[0]} on stdin; "
            "for plain manifests, use `mpikit lint -` or `mpikit convert`"
        )
    if not isinstance(data.get("items") or [], list):
        raise MpikitError("the ResourceList's `items` must be a list")
    return data


def _configured_flags(configuration: Json) -> argparse.Namespace:
    data = value_at(configuration, ("data",)) or {}
    if not isinstance(data, dict) or value_at(configuration, ("spec",)):
        raise MpikitError("functionConfig: expected a ConfigMap, with the settings under `data`")
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    add_transform_options(parser)
    defaults = {name.replace("_", "-"): each for name, each in vars(parser.parse_args([])).items()}
    try:
        return parser.parse_args([word for item in data.items() for word in _flag(*item, defaults)])
    except argparse.ArgumentError as error:
        key = str(error.argument_name).removeprefix("--")
        raise MpikitError(f"functionConfig: data.{key}: {error.message}") from None


def _flag(key: str, value: Json, defaults: Object) -> list[str]:
    if key not in defaults:
        meant = closest(key, defaults)
        advice = f"did you mean {meant}?" if meant else f"the keys are {', '.join(defaults)}"
        raise MpikitError(f"functionConfig: data has no key {key!r}; {advice}")
    if defaults[key] is not False:
        return [f"--{key}={'' if value is None else value}"]
    switch = str(value).lower()
    if switch not in ("true", "false"):
        raise MpikitError(
            f'functionConfig: data.{key}: expected "true" or "false", found {value!r}'
        )
    return [f"--{key}"] if switch == "true" else []

"""Run as a KRM function, as kustomize does: lint the jobs of a ResourceList on stdin, and
convert or resolve them.

A ConfigMap as the function's configuration may hold these flags as keys of its `data`.
The program `mpikit-krm` is this command, for tools that pass no arguments.
"""

import argparse
import sys
from collections.abc import Iterator

from mpikit.cli.migration.outcome import Kind
from mpikit.cli.output import Status, emit
from mpikit.cli.transforming import (
    JobResult,
    Transformed,
    Transformer,
    add_transform_options,
    read_built,
    read_stdin,
)
from mpikit.manifests import ManifestFile
from mpikit.manifests.editing import rewrite
from mpikit.model.edit import Change
from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, Object, format_path, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.spelling import closest

EXAMPLE = """\
kustomize build --enable-alpha-plugins --enable-exec overlay/
mpikit krm --to v2beta1 < resource-list.yaml"""

_VERSIONS = ("config.kubernetes.io/v1", "config.kubernetes.io/v1beta1")
_SEVERITIES = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "info"}
_FILE_ANNOTATIONS = ("internal.config.kubernetes.io", "config.kubernetes.io")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_transform_options(parser)


def main() -> int:
    """The program `mpikit-krm`."""
    from mpikit.cli.main import main as mpikit

    return mpikit(["krm", *sys.argv[1:]])


def run(arguments: argparse.Namespace) -> int:
    file = read_built(read_stdin("<ResourceList>", "a ResourceList"))
    resources = _resource_list(file)
    configured = vars(_configured_flags(resources.get("functionConfig")))
    given = {name: value for name, value in vars(arguments).items() if value}
    transformed = Transformer(argparse.Namespace(**configured | given)).transform(file)
    transformed.tell()  # kustomize shows no results, and goes by the exit status alone.

    change = transformed.changes.get(0, Change(resources))
    if results := list(_results(transformed, file)):
        change = change._replace(data={**change.data, "results": results})
    changes = {} if change.data is resources else {0: change}
    emit(rewrite(file.source, changes, reformat=True, documents=file.documents))
    return Status.FINDINGS if transformed.failed else Status.FINE


def _resource_list(file: ManifestFile) -> Object:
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


def _results(transformed: Transformed, file: ManifestFile) -> Iterator[Object]:
    yield from map(_result, transformed.about_text)
    for job in transformed.jobs:
        # The item itself: a job may be embedded in it.
        subject = _subject(value_at(file.documents[0].data, job.job.prefix[:2]))
        yield from (result | subject for result in _job_results(job))
    for skipped in transformed.skipped:
        yield {"message": f"skipped: {skipped.reason}", "severity": "warning"}


def _job_results(job: JobResult) -> Iterator[Object]:
    for finding in job.findings:
        has_field = finding.path and not job.job.embedded_in
        yield _result(finding) | (
            {"field": {"path": format_path(finding.path)}} if has_field else {}
        )
    for note in job.notes:
        severity = Severity.HINT if note.kind is Kind.EXACT else Severity.WARNING
        yield _result(Finding(note.topic, severity, note.message, note.hint))


def _result(finding: Finding) -> Object:
    return {
        "message": f"{finding.message}; {finding.hint}" if finding.hint else finding.message,
        "severity": _SEVERITIES[finding.severity],
        "tags": {"rule": finding.rule},
    }


def _subject(item: Object) -> Object:
    """Name an item, and the file that the calling tool says it came from."""
    names = {key: value_at(item, ("metadata", key)) for key in ("name", "namespace")}
    reference = {"apiVersion": item.get("apiVersion"), "kind": item.get("kind"), **names}
    subject: Object = {"resourceRef": {k: v for k, v in reference.items() if isinstance(v, str)}}
    for prefix in _FILE_ANNOTATIONS:
        path, index = (
            value_at(item, ("metadata", "annotations", f"{prefix}/{key}"), "")
            for key in ("path", "index")
        )
        if path:
            position = int(index) if str(index).isdecimal() else 0
            return {**subject, "file": {"path": str(path), "index": position}}
    return subject

"""Reading and writing the baseline file."""

import os
from functools import cache

from mpikit.cli.output import tell, write_file
from mpikit.linting.baseline import (
    Naming,
    baseline_of,
    format_baseline,
    new_findings,
    parse_baseline,
)
from mpikit.manifests.source import read_bytes
from mpikit.model.errors import MpikitError
from mpikit.model.plurals import counted
from mpikit.model.report import Report


def write_baseline(report: Report, file: str) -> None:
    if _is_something_else(file):
        raise MpikitError(f"{file}: this is no baseline, so it was not replaced; name another file")
    write_file(file, format_baseline(baseline_of(report.findings, _naming(file))))
    tell(f"Recorded {counted(len(report.findings), 'finding')} in {file}.")


def _is_something_else(file: str) -> bool:
    """`--baseline *.yaml` names a manifest. A baseline with a merge conflict may be replaced."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as stream:
        start = stream.read(4096)
    return bool(start.strip()) and b'"findings"' not in start


def with_baseline(report: Report, file: str) -> Report:
    if not os.path.exists(file):
        raise MpikitError(f"{file}: no such baseline; --write-baseline creates it")
    baseline = parse_baseline(read_bytes(file), file)
    findings = new_findings(report.findings, baseline, _naming(file))
    return report._replace(findings=findings, baselined=len(report.findings) - len(findings))


def _naming(baseline_file: str) -> Naming:
    """A baseline names files from its own folder, so that lint can run from any other."""
    folder = os.path.dirname(os.path.abspath(baseline_file))
    return cache(lambda file: os.path.relpath(file, folder).replace(os.sep, "/"))

"""A record of the findings that a repository already has, so that only new ones fail.

A finding is known by its file, job, rule, field and severity, without lines or list positions, so
it survives lines that move. Its message is left out too, as later releases may reword it.
"""

import json
import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from mpikit.model.errors import MpikitError
from mpikit.model.fields import format_path
from mpikit.model.finding import Finding
from mpikit.text import read_text
from mpikit.text.writing import write_file

_WAY_OUT = "write it again with --write-baseline"
_KEYS = ("file", "job", "rule", "field", "severity")


class _Entry(BaseModel):
    model_config = ConfigDict(strict=True)

    file: str
    job: str
    rule: str
    field: str
    severity: str
    """So that a known hint cannot hide the error that it later becomes."""
    count: int


class _Baseline(BaseModel):
    version: Literal[1]
    findings: list[_Entry]


def write_baseline(findings: Sequence[Finding], file: str) -> None:
    """Write one entry a line, sorted, so that its diffs and merges stay small."""
    if _is_something_else(file):
        raise MpikitError(f"{file}: this is no baseline, so it was not replaced; name another file")
    entries = (
        "  " + json.dumps({**dict(zip(_KEYS, key, strict=True)), "count": count})
        for key, count in sorted(Counter(_keys(findings, file)).items())
    )
    write_file(file, '{"version": 1, "findings": [\n' + ",\n".join(entries) + "\n]}\n")


def not_in_baseline(findings: Sequence[Finding], file: str) -> list[Finding]:
    """Drop what the baseline holds. Where like findings grew in number, any may be the new one."""
    keys = _keys(findings, file)
    grown = Counter(keys)
    for entry in _read(file).findings:
        grown[tuple(getattr(entry, key) for key in _KEYS)] -= entry.count
    return [finding for finding, key in zip(findings, keys, strict=True) if grown[key] > 0]


def _keys(findings: Sequence[Finding], baseline: str) -> list[tuple[str, ...]]:
    """A baseline names files from its own folder, so that lint can run from any other."""
    folder = os.path.dirname(os.path.abspath(baseline))
    from_folder = cache(lambda file: os.path.relpath(file, folder).replace(os.sep, "/"))
    return [
        (
            from_folder(finding.location.file) if finding.location else "",
            finding.job,
            finding.rule,
            format_path(tuple(step for step in finding.path if isinstance(step, str))),
            finding.severity.value,
        )
        for finding in findings
    ]


def _read(file: str) -> _Baseline:
    if not os.path.exists(file):
        raise MpikitError(f"{file}: no such baseline; --write-baseline creates it")
    try:
        return _Baseline.model_validate(json.loads(read_text(file).text))
    except json.JSONDecodeError as error:
        place = f"{file}:{error.lineno}:{error.colno}"
        raise MpikitError(f"{place}: the baseline is not JSON ({error.msg}); {_WAY_OUT}") from None
    except ValidationError as error:
        raise MpikitError(f"{file}: {_fault(error)}") from None
    except (ValueError, RecursionError):
        raise MpikitError(f"{file}: the baseline is not JSON; {_WAY_OUT}") from None


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    match first["loc"], first["input"]:
        case ("version",), int(version) if version > 1:
            return f"the baseline has version {version}; upgrade mpikit to read it"
        case ("findings", int(index), *_), _:
            return f"entry {index + 1} does not have {', '.join(_KEYS)} and count; {_WAY_OUT}"
    return "this is no baseline: expected `version` and `findings`"


def _is_something_else(file: str) -> bool:
    """`--baseline *.yaml` names a manifest. A baseline with a merge conflict may be replaced."""
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as stream:
        start = stream.read(4096)
    return bool(start.strip()) and b'"findings"' not in start

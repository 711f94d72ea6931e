"""The format of a baseline."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.text import TextFile

_WAY_OUT = "write it again with --write-baseline"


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


def entries_in(file: TextFile) -> list[Object]:
    try:
        return [dict(each) for each in _Baseline.model_validate(json.loads(file.text)).findings]
    except json.JSONDecodeError as error:
        place = f"{file.name}:{error.lineno}:{error.colno}"
        raise MpikitError(f"{place}: the baseline is not JSON ({error.msg}); {_WAY_OUT}") from None
    except ValidationError as error:
        raise MpikitError(f"{file.name}: {_fault(error)}") from None
    except (ValueError, RecursionError):
        raise MpikitError(f"{file.name}: the baseline is not JSON; {_WAY_OUT}") from None


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    match first["loc"], first["input"]:
        case ("version",), int(version) if version > 1:
            return f"the baseline has version {version}; upgrade mpikit to read it"
        case ("findings", int(index), *_), _:
            *keys, last = _Entry.model_fields
            return f"entry {index + 1} does not have {', '.join(keys)} and {last}; {_WAY_OUT}"
    return "this is no baseline: expected `version` and `findings`"

"""The forms that the annotation may have. Anyone may write it."""

import json
from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, StrictInt, TypeAdapter
from typing_extensions import TypedDict

from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape


class _Settings(TypedDict, total=False):
    unitsPerNode: Annotated[StrictInt, Field(gt=0, lt=2**31)]
    processingResource: str
    v1Operator: V1Operator


class _Item(TypedDict):
    name: str


class _Difference1(TypedDict):
    path: Annotated[list[str | _Item], Field(min_length=1, max_length=32)]
    value: NotRequired[JsonValue]


def _as_short_as_an_annotation(differences: list[_Difference1]) -> list[_Difference1]:
    """Version 1 had no `deflated`, and its paths take quadratic time."""
    if len(json.dumps(differences, separators=(",", ":"))) > 256 * 1024:
        raise ValueError("too long")
    return differences


class _Entry1(_Settings):
    differences: Annotated[list[_Difference1], AfterValidator(_as_short_as_an_annotation)]


class _Version1(TypedDict):
    version: Literal[1]
    shapes: dict[Shape, _Entry1]


class _Difference(TypedDict):
    place: Annotated[tuple[str, ...], Field(min_length=1, max_length=16)]
    value: NotRequired[JsonValue]
    was: NotRequired[str]


class _Entry(_Settings):
    view: Shape
    differences: list[_Difference]
    digest: str
    stated: dict[str, str]
    shared: NotRequired[list[Literal["resources", "serviceAccountName", "serviceAccount"]]]


class _Version2(TypedDict):
    version: Literal[2]
    shapes: Annotated[dict[Shape, _Entry | _Entry1], Field(min_length=1)]


DOCUMENT: TypeAdapter[_Version1 | _Version2] = TypeAdapter(
    Annotated[_Version1 | _Version2, Field(discriminator="version")],
    config=ConfigDict(allow_inf_nan=False),
)

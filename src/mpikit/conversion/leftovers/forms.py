"""The form that the annotation must have. Anyone may write it."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape


class _Item(TypedDict):
    name: str


class _Difference(TypedDict):
    path: Annotated[list[str | _Item], Field(min_length=1, max_length=32)]
    value: NotRequired[Any]


class Entry(TypedDict):
    differences: list[_Difference]
    unitsPerNode: NotRequired[Annotated[int, Field(gt=0, lt=2**31)]]
    processingResource: NotRequired[str]
    v1Operator: NotRequired[V1Operator]


class _Document(TypedDict):
    version: Literal[1]
    shapes: dict[Shape, Entry]


DOCUMENT = TypeAdapter(_Document)

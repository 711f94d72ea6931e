"""The policy document. These models are also the source of its published JSON Schema."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from mpikit.model.admission import is_resource_name, name_advice
from mpikit.model.fields import Json, Object
from mpikit.model.quantity import Quantity, QuantityError
from mpikit.model.terms import EVERY_RESOURCE
from mpikit.model.wording import with_hint
from mpikit.policies.validation import Section

VERSION = 1
COUNTS = ("workers", "pods")
MAX_EXPRESSION_LENGTH = 4096

_QUANTITY = r"^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9]+)?$"
_CHOICE = {"enum": ["request", "unset"]}


def _amount(value: Json) -> Quantity:
    try:
        amount = Quantity.parse(value)
    except QuantityError as error:
        raise ValueError(with_hint(str(error), error.hint)) from None
    if amount.nanos < 0:
        raise ValueError(f"{amount} is negative")
    return amount


def _resource(name: str) -> str:
    if not is_resource_name(name):
        raise ValueError(f"{name!r} is not a resource; {name_advice(name)}")
    return name


def _job_measure(name: str) -> str:
    section, _, resource = name.partition(".")
    if section in ("requests", "limits"):
        _resource(resource)
    elif name not in COUNTS and not is_resource_name(name):
        raise ValueError(f"{name!r} is not workers, pods or a resource; {name_advice(name)}")
    return name


def _missing_limit(value: Json) -> dict[str, str]:
    choices = {_resource(n): v for n, v in value.items()} if isinstance(value, dict) else None
    choices = {EVERY_RESOURCE: value} if choices is None else choices
    for choice in choices.values():
        if choice not in _CHOICE["enum"]:
            raise ValueError(f"expected 'request' or 'unset', found {choice!r}")
    return choices


def _version(value: Json) -> Json:
    if value == str(VERSION):
        raise ValueError(f"expected a number; write {VERSION} without quotes")
    if isinstance(value, bool) or value != VERSION:
        raise ValueError(f"this mpikit reads policies of version {VERSION}, not {value!r}")
    return value


Amount = Annotated[
    Quantity,
    PlainValidator(_amount),
    WithJsonSchema({"type": ["string", "number"], "pattern": _QUANTITY, "minimum": 0}),
]
Resource = Annotated[str, AfterValidator(_resource)]
Amounts = dict[Resource, Amount]
MissingLimit = Annotated[
    dict[str, str],
    PlainValidator(_missing_limit),
    WithJsonSchema({"anyOf": [_CHOICE, {"type": "object", "additionalProperties": _CHOICE}]}),
]
Name = Annotated[str, Field(min_length=1)]


class Processing(Section):
    """For v1alpha1 and v1alpha2 jobs that state a total of processing units."""

    resource: Resource = Field(
        default="", description="What the units count, where a job does not say."
    )
    units_per_node: int = Field(
        default=0, ge=1, le=2**31 - 1, description="How many units a node has."
    )


class Defaults(Section):
    """What a container gets of a resource that it does not state."""

    requests: Amounts = Field(default={})
    limits: Amounts = Field(default={})


class Required(Section):
    """The resources that must have a request or a limit once defaults are filled in."""

    requests: list[Resource] = Field(default=[])
    limits: list[Resource] = Field(default=[])


class Bounds(Section):
    """Bounds on requests and limits."""

    min: Amounts = Field(default={}, description="The lowest request or limit that may be stated.")
    max: Amounts = Field(default={}, description="The highest request or limit that may be stated.")
    max_ratio: Amounts = Field(default={}, description="How many times its request a limit may be.")
    required: Required = Required()


class Layer(Bounds):
    """The keys that the top level and each scope take."""

    processing: Processing = Processing()
    on_exceed: Literal["reject", "clamp"] = Field(
        default="reject",
        description="Whether a container's value outside a bound is refused or moved.",
    )
    missing_limit: MissingLimit = Field(
        default={}, description="With no default limit: whether a missing limit equals the request."
    )
    defaults: Defaults = Field(default=Defaults(), description="For each role's main container.")
    container_defaults: Defaults = Field(
        default=Defaults(), description="For every container. On a main container, `defaults` wins."
    )
    pod: Bounds = Field(default=Bounds(), description="Bounds on each pod's total.")
    job_max: dict[Annotated[str, AfterValidator(_job_measure)], Amount] = Field(
        default={},
        description="Bounds on a whole job: workers, pods, a resource, "
        "or only its requests.RESOURCE or limits.RESOURCE.",
    )


class Match(Section):
    """All that is given must match. Patterns take * and ?."""

    namespaces: list[Name] = Field(default=[], min_length=1)
    names: list[Name] = Field(default=[], min_length=1)
    labels: dict[str, str] = Field(default={}, min_length=1)
    roles: list[Literal["Launcher", "Worker"]] = Field(default=[], min_length=1)


class Scope(Layer):
    """Other terms for some jobs or roles. Later matches win, key by key."""

    name: Name = Field(default="", description="What findings and explanations call this scope.")
    match: Match


class Rule(Section):
    """One of the platform's own checks."""

    name: Name
    require: str = Field(
        max_length=MAX_EXPRESSION_LENGTH, description="A CEL expression over `job` that must hold."
    )
    message: str = Field(default="", description="What to tell the author of a job that fails.")
    severity: Literal["error", "warning", "hint"] = "error"


class PolicyDocument(Layer):
    """A platform's defaults, bounds and rules for MPIJobs."""

    version: Annotated[Literal[1], BeforeValidator(_version)]
    scopes: list[Scope] = Field(default=[])
    rules: list[Rule] = Field(default=[])


def json_schema() -> Object:
    from pydantic.json_schema import GenerateJsonSchema

    class Plain(GenerateJsonSchema):
        """An empty default only means "not stated", and a title would repeat the key."""

        def default_schema(self, schema: Json) -> Object:
            return self.generate_inner(schema["schema"])

        def field_title_should_be_set(self, schema: Json) -> bool:
            return False

    schema = PolicyDocument.model_json_schema(schema_generator=Plain)
    return {"$schema": Plain.schema_dialect, **schema, "title": "mpikit policy"}

"""Environment variables."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    at_most_one,
    each,
    exactly_one,
    needs,
    on_containers,
    record,
    text,
)
from mpikit.linting.rules.pods.downward import field_reference, resource_reference
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_NAME = formats.Format(
    "a variable's name",
    "use printable ASCII without '=', and put the value under `value`",
    lambda name: name.isascii() and name.isprintable() and "=" not in name,
)
_POD_FIELDS = (
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
)
_KEY_REFERENCE = record(
    needs("name", "key"), name=text(formats.DNS_NAME), key=text(formats.DATA_KEY)
)
_VARIABLE = record(
    needs("name"),
    at_most_one("value", "valueFrom"),
    name=text(_NAME),
    valueFrom=record(
        exactly_one(
            "fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"
        ),
        fieldRef=field_reference(_POD_FIELDS),
        resourceFieldRef=resource_reference,
        configMapKeyRef=_KEY_REFERENCE,
        secretKeyRef=_KEY_REFERENCE,
    ),
)
_WHOLE_OBJECT = record(needs("name"), name=text(formats.DNS_NAME_OR_PREFIX))


def _variables(variables: list[Object], at: FieldPath) -> Iterator[Problem]:
    for index, variable in enumerate(variables):
        # Jobs have dozens of plain variables, and no table is needed for those.
        if "valueFrom" in variable or not _is_plain_name(variable.get("name", "")):
            yield from _VARIABLE(variable, (*at, index))


def _is_plain_name(name: str) -> bool:
    return name.isidentifier() and name.isascii()


_CONTAINER = record(
    env=_variables,
    envFrom=each(
        record(
            exactly_one("configMapRef", "secretRef"),
            prefix=text(_NAME),
            configMapRef=_WHOLE_OBJECT,
            secretRef=_WHOLE_OBJECT,
        )
    ),
)


@rule("invalid-env", Severity.ERROR, about=["env", "envFrom"], tags=[Tag.POD])
def invalid_env(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses an environment variable.

    A variable has a `value` or exactly one source under `valueFrom`. A `fieldRef` can name
    only a few of the pod's fields, and a reference to a ConfigMap or a Secret needs its name.
    """
    return on_containers(job, _CONTAINER)

"""Findings for a value that is wrong or missing, each with what its author probably meant."""

import re

from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, Json, Object, exists
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.quantity import Quantity, QuantityError
from mpikit.model.spelling import closest
from mpikit.model.wording import listed
from mpikit.schemas import nodes
from mpikit.schemas.quoting import unquoted_value
from mpikit.schemas.wording import described, field_name, shown

MISSING_FIELD = declare(
    "missing-field",
    Severity.ERROR,
    """A required field is absent or empty.

    A key with nothing after it is null, which the API server takes for absent. If the file is
    a patch, name it in a kustomization, or under `partial` in `.mpikit.yaml`.
    """,
)
WRONG_TYPE = declare(
    "wrong-type",
    Severity.ERROR,
    """A value is of another type than its field.

    The usual causes are a missing or a stray dash, a command written as one string, and a
    number or a boolean in quotes. Today's CRDs refuse the job. The old ones store it, and the
    operator then cannot read any job at all.
    """,
)
INVALID_VALUE = declare(
    "invalid-value",
    Severity.ERROR,
    """A value is none of those that its field allows.

    The words are case-sensitive. A CRD checks few of them: with any other, the job is stored,
    and then the operator or Kubernetes refuses it where only an event says so.
    """,
)
UNRECOGNIZED_VALUE = declare(
    "unrecognized-value",
    Severity.WARNING,
    """The operator does not know a value, and carries on as if another had been written.

    Nothing refuses a misspelt `launcherCreationPolicy`, which waits for the workers; nor, in
    the old versions, a misspelt `cleanPodPolicy`, `mpiDistribution` or `restartPolicy`.
    """,
)
INVALID_QUANTITY = declare(
    "invalid-quantity",
    Severity.ERROR,
    """An amount is not a Kubernetes quantity.

    A quantity is a number and at most one unit, with no space: `m`, `k`, `M`, `G` and `T`, or
    `Ki`, `Mi`, `Gi` and `Ti` for powers of two. `GB` and `K` are not units.

    The CRDs of v1 and v2beta1 also refuse a fraction without quotes, such as `cpu: 0.5`, which
    a pod would take.
    """,
)


# Words of another version, or of another tool, that no spelling would lead to.
_SYNONYMS = {
    "IntelMPI": "Intel",
    "Intel": "IntelMPI",
    "Equals": "Equal",
    "NotExists": "DoesNotExist",
}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def missing_field(manifest: Object, node: nodes.Node, path: FieldPath) -> Finding:
    name, parent = field_name(path), field_name(path[:-1])
    content = node.expected
    if isinstance(node, nodes.Enumeration):
        content = listed(node.words)
    elif isinstance(node, nodes.Record) and node.required:
        content = f"a mapping with {listed(node.required, 'and')}"
    if exists(manifest, path):
        message, hint = f"{name} is empty, but {parent} needs it", f"set it to {content}"
    else:
        message, hint = f"{parent} has no {name}", f"add {name}, which must be {content}"
    return Finding(MISSING_FIELD, Severity.ERROR, message, hint, path, on_key=True)


def wrong_value(value: Json, node: nodes.Node, path: FieldPath) -> Finding:
    """Explain why `node` does not accept `value`."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if isinstance(node, nodes.Enumeration) and isinstance(value, str | int | float):
        return _wrong_choice(value, node, path)
    if isinstance(node, nodes.Amount) and (is_number or isinstance(value, str)):
        return _wrong_quantity(value, path)
    if isinstance(node, nodes.Text) and isinstance(value, int | float):
        return unquoted_value(value, path)
    if isinstance(node, nodes.Integer) and is_number and value % 1 == 0:
        message = f"{shown(value)} is too large for {field_name(path)}"
        hint = f"the operator can read nothing beyond {node.bounds[-1]}"
        return Finding(INVALID_VALUE, Severity.ERROR, message, hint, path)
    message = f"{field_name(path)} must be {node.expected}, but it is {described(value)}"
    hint, meant, safe = _remedy(value, node, path)
    fix = Fix((Set(path, meant),), safe) if node.accepts(meant) else None
    is_block = isinstance(value, dict | list) and isinstance(path[-1] if path else 0, str)
    return Finding(WRONG_TYPE, Severity.ERROR, message, hint, path, is_block, fix)


def _wrong_choice(value: str | float, node: nodes.Enumeration, path: FieldPath) -> Finding:
    word = value if isinstance(value, str) else shown(value)
    synonym = _SYNONYMS.get(closest(word, _SYNONYMS) or "")
    meant = closest(word, node.words) or (synonym if synonym in node.words else None)
    hint, fix = f"use {listed(node.words)}", None
    if meant:
        hint = f"did you mean {meant if isinstance(value, str) else shown(meant)}?"
        # An operator that takes any word has been acting on the misspelt one.
        fix = Fix((Set(path, meant),), safe=node.enforced and meant.lower() == word.lower())
    if node.enforced or not isinstance(value, str):
        message = f"{field_name(path)} cannot be {shown(value)}"
        return Finding(INVALID_VALUE, Severity.ERROR, message, hint, path, fix=fix)
    message = f"the operator does not know the {field_name(path)} {shown(value)}"
    return Finding(UNRECOGNIZED_VALUE, Severity.WARNING, message, hint, path, fix=fix)


def _wrong_quantity(value: str | float, path: FieldPath) -> Finding:
    try:
        quantity = Quantity.parse(value)
    except QuantityError as error:
        message, hint, fix = str(error), "units are m, k, M, G, T and Ki, Mi, Gi, Ti", None
        if Quantity.parse_or_none(error.suggestion) is not None:
            hint = error.hint
            same_unit = str(value).replace(" ", "").removesuffix("B") == error.suggestion
            fix = Fix((Set(path, error.suggestion),), safe=same_unit)
    else:
        message = f"the CRD refuses the unquoted fraction {value} as a quantity"
        hint, fix = f'write "{value}" or {quantity}', Fix((Set(path, str(value)),), safe=True)
    return Finding(INVALID_QUANTITY, Severity.ERROR, message, hint, path, fix=fix)


Remedy = tuple[str, Json, bool]
"""A hint, the value that was probably meant or None, and whether that value is certain."""


def _remedy(value: Json, node: nodes.Node, path: FieldPath) -> Remedy:
    if value is None:
        return "fill the item in, or remove its dash", None, False
    if isinstance(node, nodes.ListOf):
        return _as_list(value, node, path)
    if isinstance(node, nodes.Record | nodes.MapOf | nodes.Opaque):
        return _as_mapping(value, node)
    if isinstance(value, str):
        return _from_string(value, node, path)
    if isinstance(value, dict) and len(value) == 1 and node.plain is str:
        return "put it in quotes: braces, or a colon and a space, make a mapping", None, False
    if isinstance(value, list) and len(value) == 1:
        return "give the value alone, with no dash or brackets", value[0], False
    return f"replace it with {node.expected}", None, False


def _from_string(text: str, node: nodes.Node, path: FieldPath) -> Remedy:
    if isinstance(node, nodes.Boolean) and text.lower() in _BOOLEANS:
        meant = _BOOLEANS[text.lower()]
        return f"write {shown(meant)}, without quotes", meant, True
    if isinstance(node, nodes.Integer):
        if path[-1] in ("mode", "defaultMode") and re.fullmatch("0?[0-7]{3}", text):
            mode = int(text, 8)
            return f"write 0{mode:03o} without quotes, or {mode}", mode, text.startswith("0")
        if re.fullmatch("0|-?[1-9][0-9]{0,18}", text):
            return f"write {text}, without quotes", int(text), True
    return f"replace it with {node.expected}", None, False


def _as_list(value: Json, node: nodes.ListOf, path: FieldPath) -> Remedy:
    item = node.item
    if path[-1] == "command" and isinstance(value, str) and " " in value.strip():
        if re.search(r"[^-\w .,:=/+@%]", value):
            return 'a line of shell needs a shell: [sh, -c, "..."]', ["sh", "-c", value], False
        return "give each word as an item", value.split(), False
    if path[-1] == "args" and isinstance(value, str) and " " in value.strip():
        return "give each argument as an item; a script for sh -c is one item", None, False
    if path[-1] == "env" and isinstance(value, dict) and "name" not in value:
        variables = [{"name": name, "value": text} for name, text in value.items()]
        return "give each variable as an item with name and value", variables, False
    if isinstance(item, nodes.Record) and isinstance(value, str):
        return f"give items such as `- {_first_field(item)}: ...`", [{"name": value}], False
    return 'start each item with "- "', [value], isinstance(value, str) and "," not in value


def _as_mapping(value: Json, node: nodes.Node) -> Remedy:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        merged = {key: field for item in value for key, field in item.items()}
        loses_nothing = len(merged) == sum(map(len, value))
        return "remove the dash before each key", merged if loses_nothing else None, False
    if value == []:
        return "write {}, or remove it", {}, True
    if isinstance(value, str) and re.fullmatch(r"[\w./-]+:\S+", value):
        return "put a space after the colon", None, False
    if isinstance(node, nodes.Record):
        return f"give it fields, such as `{_first_field(node)}: ...`", {"name": value}, False
    return "give it entries of the form `key: value`", None, False


def _first_field(record: nodes.Record) -> str:
    return "name" if "name" in record.fields else next(iter(record.required or record.fields))

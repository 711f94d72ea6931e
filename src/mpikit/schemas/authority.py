"""Checks by the jsonschema library: against a published schema, or an organisation's own."""

import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from mpikit.model.errors import MpikitError
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.schemas.wording import described, field_name

SCHEMA_VIOLATION = declare(
    "schema-violation",
    Severity.ERROR,
    """A job breaks the JSON Schema that `--schema` names.

    Such a schema holds an organisation's own conventions, and is checked besides mpikit's. The
    `description` of the part that failed becomes the finding's advice.
    """,
)


_LONGEST_MESSAGE = 200


class JsonSchema:
    """A JSON Schema of any draft, called `name` in messages. Nothing is ever fetched for it."""

    def __init__(self, schema: Json, name: str) -> None:
        self.name, self.content = name, schema
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise MpikitError(f"{name} is not a JSON Schema, which is a mapping of keywords")
        draft = validators.validator_for(schema, default=Draft202012Validator)
        try:
            draft.check_schema(schema)
        except SchemaError as error:
            raise MpikitError(
                f"{name} is not a valid JSON Schema: at {error.json_path}, {_brief(error)}"
            ) from None
        # An empty registry, since the default one downloads what a reference names.
        self._validator = draft(schema, registry=Registry[Any]())

    def __reduce__(self) -> tuple[type["JsonSchema"], tuple[Json, str]]:
        return JsonSchema, (self.content, self.name)

    def check(
        self, manifest: Object, partial: bool = False, placeholders: bool = False
    ) -> list[Finding]:
        """Return an error for each violation, less those that a patch or a placeholder excuses."""
        try:
            errors = [best_match([error]) for error in self._validator.iter_errors(manifest)]
        except Unresolvable as error:
            raise MpikitError(
                f"{self.name} refers to {error.ref}, which is not in that file; "
                "mpikit fetches nothing, so copy the definition in"
            ) from None
        except (RecursionError, re.error) as error:
            raise MpikitError(f"{self.name} cannot be applied: {error}") from None
        findings = (
            finding
            for error in errors
            if not (partial and (error.validator == "required" or error.instance is None))
            and not (placeholders and has_placeholder(error.instance))
            for finding in self._findings(error)
        )
        return list(dict.fromkeys(findings))

    def _findings(self, error: ValidationError) -> Iterator[Finding]:
        path: FieldPath = tuple(error.absolute_path)
        schema: Json = error.schema
        keyword_value: Json = error.validator_value
        instance: Json = error.instance
        parent = field_name(path)
        if error.validator == "required" and isinstance(keyword_value, list):
            for key in keyword_value:
                if key not in instance:
                    field = schema.get("properties", {}).get(key)
                    yield self._finding(f"{parent} has no {key}", field, (*path, key), True)
        elif error.validator == "additionalProperties":
            patterns = schema.get("patternProperties", ())
            for key in instance:
                is_known = key in schema.get("properties", ())
                if not is_known and not any(re.search(pattern, key) for pattern in patterns):
                    yield self._finding(f"{parent} may not have {key!r}", None, (*path, key), True)
        else:
            is_block = isinstance(instance, dict | list)
            yield self._finding(f"{parent}: {_brief(error)}", schema, path, is_block)

    def _finding(self, message: str, schema: Json, path: FieldPath, on_key: bool) -> Finding:
        description = schema.get("description") if isinstance(schema, dict) else None
        hint = f"{self.name} says: {description}" if description else f"{self.name} demands this"
        return Finding(SCHEMA_VIOLATION, Severity.ERROR, message, hint, path, on_key)


def _brief(error: ValidationError | SchemaError) -> str:
    """Return the library's message, less the whole mapping or list that it would quote."""
    message = error.message
    if isinstance(error.instance, dict | list):
        message = message.replace(repr(error.instance), described(error.instance))
    return message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}..."

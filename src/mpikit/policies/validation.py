"""From a YAML file to a pydantic model, with the line of every mistake and a suggestion."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from mpikit.model.errors import MpikitError
from mpikit.model.fields import FieldPath, format_path
from mpikit.model.finding import Severity
from mpikit.model.spelling import closest
from mpikit.text import Document, TextFile, read_documents

_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a mapping",
    "int_type": "a whole number",
    "list_type": "a list",
    "model_type": "a mapping",
    "string_type": "a string",
}


class Section(BaseModel):
    """A mapping with camelCase keys, in which nothing is unknown and nothing is coerced."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, strict=True)


Model = TypeVar("Model", bound=Section)


class Mistake(NamedTuple):
    path: FieldPath
    message: str
    on_key: bool = False


def load_document(file: TextFile, model: type[Model]) -> Model:
    """Read a file of one document, or raise `MpikitError`. An empty file is an empty mapping."""
    document = only_document(file)
    return validated(document, model) if document else model.model_validate({})


def documents_of(source: TextFile) -> list[Document]:
    """Return a file's documents, unless its YAML is broken or states a key twice."""
    documents, findings = read_documents(source)
    if errors := [str(each) for each in findings if each.severity is not Severity.HINT]:
        raise MpikitError("\n".join(errors))
    return list(documents)


def only_document(source: TextFile) -> Document | None:
    documents = documents_of(source)
    if len(documents) > 1:
        raise MpikitError(f"{documents[1].locate(())}: a second document; this file takes only one")
    return documents[0] if documents else None


def validated(document: Document, model: type[Model]) -> Model:
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        details = error.errors(include_url=False)
        raise located(document, _without_echoes([_mistake(d, model) for d in details])) from None


def located(document: Document, mistakes: Iterable[Mistake]) -> MpikitError:
    """Return the error that lists `mistakes`, one a line, in the order of the file."""
    lines = {}
    for path, message, on_key in mistakes:
        location = document.locate(path, on_key)
        field = f"{format_path(path)}: " if path else ""
        lines[f"{location}: {field}{message}"] = location.span
    return MpikitError("\n".join(sorted(lines, key=lines.__getitem__)))


def _without_echoes(mistakes: list[Mistake]) -> list[Mistake]:
    """A key that is missing because it is misspelt is one mistake."""
    meant = {
        (*path[:-1], message.rpartition(" ")[2].rstrip("?"))
        for path, message, on_key in mistakes
        if on_key
    }
    return [mistake for mistake in mistakes if mistake.on_key or mistake.path not in meant]


def _mistake(details: ErrorDetails, model: type[Section]) -> Mistake:
    path, kind, found = tuple(details["loc"]), details["type"], details["input"]
    context = details.get("ctx", {})
    if kind == "extra_forbidden":
        known = _keys_at(model, path[:-1])
        meant = closest(str(path[-1]), known)
        advice = f"did you mean {meant}?" if meant else f"the keys here are {', '.join(known)}."
        return Mistake(path, f"unknown key; {advice.rstrip('.')}", on_key=True)
    if kind == "missing":
        return Mistake(path, "this key is required")
    if path[-1:] == ("[key]",):
        return Mistake(path[:-1], str(context.get("error", details["msg"])), on_key=True)
    if found is None:
        return Mistake(path, "no value; give it one, or remove the key")
    if kind == "value_error":
        return Mistake(path, str(context["error"]))
    if kind == "literal_error":
        return Mistake(path, f"expected {context['expected']}, found {_shown(found)}")
    if kind in _EXPECTED:
        return Mistake(
            path, f"expected {_EXPECTED[kind]}, found {_shown(found)}{_way(kind, found)}"
        )
    return Mistake(path, details["msg"].replace("Input should be", "expected"))


def _way(kind: str, found: object) -> str:
    if isinstance(found, dict | list):
        return ""
    return {"string_type": "; put it in quotes", "list_type": f"; write [{found}]"}.get(kind, "")


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return str(value).lower() if isinstance(value, bool) else repr(value)


def _keys_at(model: type[Section], path: FieldPath) -> list[str]:
    for step in path:
        fields = {field.alias: field.annotation for field in model.model_fields.values()}
        model = _section_in(fields.get(str(step))) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _section_in(annotation: Any) -> type[Section] | None:
    if not get_args(annotation) and isinstance(annotation, type):
        return annotation if issubclass(annotation, Section) else None
    return next(filter(None, map(_section_in, get_args(annotation))), None)

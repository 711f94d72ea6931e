"""What a parser has to say about a text. It knows offsets, but neither files nor lines."""

from typing import NamedTuple

from mpikit.manifests.limits import MAX_DEPTH, MAX_ENTRIES, MAX_NUMBER_LENGTH
from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Location, Severity


class Fault(NamedTuple):
    rule: str
    message: str
    hint: str
    start: int
    end: int
    severity: Severity = Severity.ERROR
    path: FieldPath = ()

    def finding(self, location: Location) -> Finding:
        return Finding(
            self.rule, self.severity, self.message, self.hint, self.path, location=location
        )


class ParseError(Exception):
    """The document cannot be read."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


def invalid(message: str, hint: str, start: int, end: int | None = None) -> ParseError:
    return ParseError(Fault("invalid-yaml", message, hint, start, end or start + 1))


def past_limit(message: str, hint: str, start: int) -> ParseError:
    return ParseError(Fault("input-too-large", message, hint, start, start + 1))


def too_deep(start: int) -> ParseError:
    message = f"the document nests more than {MAX_DEPTH} levels deep"
    return past_limit(message, "look for brackets that are never closed", start)


def too_many_values(most: int, start: int) -> ParseError:
    message = f"the document has more than {most:,} values"
    return past_limit(message, "split it into several documents", start)


def too_many_entries(start: int) -> ParseError:
    message = f"a list or a mapping has more than {MAX_ENTRIES:,} entries"
    return past_limit(message, "split it into several documents", start)


def too_long_a_number(start: int) -> ParseError:
    message = f"the number has more than {MAX_NUMBER_LENGTH:,} digits"
    return past_limit(message, "put it in quotes if it is text", start)


def duplicate_key(path: FieldPath, start: int, end: int) -> Fault:
    message = f"`{path[-1]}` is given twice, and kubectl keeps only this later value"
    hint = "remove one of the two, or join them into one"
    return Fault("duplicate-key", message, hint, start, end, Severity.WARNING, path)


def dropped_document(start: int, end: int) -> Fault:
    message = "kubectl silently drops everything from here to the next `---` line"
    hint = "put a `---` line before it, or indent it if it belongs to the document above"
    return Fault("dropped-document", message, hint, start, end)


def one_for_joined_documents(warnings: tuple[Fault, ...]) -> tuple[Fault, ...]:
    """A second `kind` and `metadata` at the top are one mistake: a forgotten `---`."""
    top = [each for each in warnings if each.rule == "duplicate-key" and len(each.path) == 1]
    if not {("kind",), ("metadata",)} <= {each.path for each in top}:
        return warnings
    message = "a second object starts here, and kubectl silently lets it overwrite the first"
    joined = Fault(
        "dropped-document", message, "put a `---` line before it", top[0].start, top[0].end
    )
    return (joined, *(each for each in warnings if len(each.path) != 1))

"""What a parser has to say about a text. It knows offsets, but neither files nor lines."""

from typing import NamedTuple

from mpikit.model.fields import FieldPath
from mpikit.model.finding import Finding, Location, Severity
from mpikit.model.manual import declare
from mpikit.text.limits import MAX_DEPTH, MAX_ENTRIES, MAX_NUMBER_LENGTH

INVALID_YAML = declare(
    "invalid-yaml",
    Severity.ERROR,
    """The text is not YAML or JSON that kubectl can read.

    kubectl stops at this document and applies nothing after it. mpikit still checks the
    file's other documents. A broken file that does not mention an MPIJob is passed over.
    """,
)
INPUT_TOO_LARGE = declare(
    "input-too-large",
    Severity.ERROR,
    """The text goes past a limit on size, nesting, alias expansion or number length.

    The limits lie far above what real manifests need, and keep one damaged or hostile file
    from stalling a whole run. The rest of the file is not checked.
    """,
)
DROPPED_DOCUMENT = declare(
    "dropped-document",
    Severity.ERROR,
    """kubectl silently drops an object, because no `---` line separates it from its neighbour.

    It splits a file only at `---`. What follows a `...` line is never read, and of two
    objects written one after the other, the second overwrites the first.
    """,
)
DUPLICATE_KEY = declare(
    "duplicate-key",
    Severity.WARNING,
    """A mapping has the same key twice.

    kubectl keeps the last value without a word, so a second `env` or `resources` throws
    away all of the first. kustomize refuses the file. mpikit checks what kubectl would send.
    """,
)
MERGE_OVERRIDES_KEY = declare(
    "merge-overrides-key",
    Severity.WARNING,
    """A `<<` merge overwrites a key that is written above it.

    Most YAML libraries let a mapping's own keys win wherever they stand. In kubectl the
    later one wins, so the value that you see is not the one that the cluster gets. With
    `<<` first, all tools agree.
    """,
)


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
    return ParseError(Fault(INVALID_YAML, message, hint, start, end or start + 1))


def past_limit(message: str, hint: str, start: int) -> ParseError:
    return ParseError(Fault(INPUT_TOO_LARGE, message, hint, start, start + 1))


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
    return Fault(DUPLICATE_KEY, message, hint, start, end, Severity.WARNING, path)


def dropped_document(start: int, end: int) -> Fault:
    message = "kubectl silently drops everything from here to the next `---` line"
    hint = "put a `---` line before it, or indent it if it belongs to the document above"
    return Fault(DROPPED_DOCUMENT, message, hint, start, end)


def one_for_joined_documents(warnings: tuple[Fault, ...]) -> tuple[Fault, ...]:
    """A second `kind` and `metadata` at the top are one mistake: a forgotten `---`."""
    top = [each for each in warnings if each.rule == DUPLICATE_KEY and len(each.path) == 1]
    if not {("kind",), ("metadata",)} <= {each.path for each in top}:
        return warnings
    message = "a second object starts here, and kubectl silently lets it overwrite the first"
    joined = Fault(
        DROPPED_DOCUMENT, message, "put a `---` line before it", top[0].start, top[0].end
    )
    return (joined, *(each for each in warnings if len(each.path) != 1))

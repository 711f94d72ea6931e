"""What is wrong with a file's text, before there is a job to check."""

from mpikit.linting.rule import declare
from mpikit.model.finding import Severity

declare(
    "invalid-yaml",
    Severity.ERROR,
    """The text is not YAML or JSON that kubectl can read.

    kubectl stops at this document and applies nothing after it. mpikit still checks the
    file's other documents. A broken file that does not mention an MPIJob is passed over.
    """,
)

declare(
    "unreadable-file",
    Severity.ERROR,
    """The file cannot be opened, is binary, or has an encoding that kubectl does not read.

    kubectl reads UTF-8, and UTF-16 that starts with a byte order mark. Save the file as
    UTF-8, or list it under `exclude` in `.mpikit.yaml` if it is no manifest.
    """,
)

declare(
    "input-too-large",
    Severity.ERROR,
    """The text goes past a limit on size, nesting, alias expansion or number length.

    The limits lie far above what real manifests need, and keep one damaged or hostile file
    from stalling a whole run. The rest of the file is not checked.
    """,
)

declare(
    "misspelt-header",
    Severity.ERROR,
    """The apiVersion or the kind is nearly an MPIJob's, but no cluster knows it.

    kubectl answers "no matches for kind", and tools that select by kind pass over the job.
    Correcting a spelling is a safe fix. Where the version is missing or does not exist, the
    fix guesses one from the spec's layout, and is unsafe.
    """,
)

declare(
    "dropped-document",
    Severity.ERROR,
    """kubectl silently drops an object, because no `---` line separates it from its neighbour.

    It splits a file only at `---`. What follows a `...` line is never read, and of two
    objects written one after the other, the second overwrites the first.
    """,
)

declare(
    "duplicate-key",
    Severity.WARNING,
    """A mapping has the same key twice.

    kubectl keeps the last value without a word, so a second `env` or `resources` throws
    away all of the first. kustomize refuses the file. mpikit checks what kubectl would send.
    """,
)

declare(
    "merge-overrides-key",
    Severity.WARNING,
    """A `<<` merge overwrites a key that is written above it.

    Most YAML libraries let a mapping's own keys win wherever they stand. In kubectl the
    later one wins, so the value that you see is not the one that the cluster gets. With
    `<<` first, all tools agree.
    """,
)

"""Mistakes in the comments and annotations that silence rules."""

from mpikit.linting.rule import declare
from mpikit.linting.suppression import INVALID_IGNORE
from mpikit.model.finding import Severity

declare(
    INVALID_IGNORE,
    Severity.ERROR,
    """An ignore comment or annotation names no rule, or one that does not exist.

    It would silence nothing, while its reader believes that it does. Write
    `# mpikit: ignore[rule-name]`, with a name from `mpikit rules`.
    """,
)

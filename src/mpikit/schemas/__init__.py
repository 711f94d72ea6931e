"""The JSON Schema of each shape, and the checker that holds manifests to it.

`exports`, `structural` and `authority` are imported by name: a plain lint needs none of them.
"""

from mpikit.schemas.checker import Checked, check, without_placeholder_blocks
from mpikit.schemas.publishing import schema_for
from mpikit.schemas.quoting import with_written_text

__all__ = [
    "Checked",
    "check",
    "schema_for",
    "with_written_text",
    "without_placeholder_blocks",
]

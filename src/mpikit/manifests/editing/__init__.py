"""Changing what a file says while keeping how it is written.

`parsing` finds where each value's text lies, `planning` pairs the new data with the old entries,
`block` and `flow` write it with as much old text as can stay, and `rewriting` proves the result.
"""

from mpikit.manifests.editing.diffing import unified_diff
from mpikit.manifests.editing.dumping import dump_yaml
from mpikit.manifests.editing.errors import EditError
from mpikit.manifests.editing.rewriting import rewrite
from mpikit.manifests.editing.writing import Boundary, write_source

__all__ = ["Boundary", "EditError", "dump_yaml", "rewrite", "unified_diff", "write_source"]

"""Changing what a file says while keeping how it is written.

`parsing` finds where each value's text lies, `planning` pairs the new data with the old entries,
`block` and `flow` write it with as much old text as can stay, and `rewriting` proves the result.
"""

from mpikit.text.editing.rewriting import rewrite

__all__ = ["rewrite"]

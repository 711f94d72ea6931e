"""Editing a template so that each of its variants says what its own change asks for.

The `outline` lays the variants' trees over the template's lines. `commenting`, `moving` and
`amending` each splice those lines, and the `gate` reads every variant again to prove the result.
"""

from mpikit.text.templates.editing.differences import says
from mpikit.text.templates.editing.rewriting import choices_to_edit, rewrite_template

__all__ = ["choices_to_edit", "rewrite_template", "says"]

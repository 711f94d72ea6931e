"""Migrating a kustomize tree as a whole.

`trees` finds the files that belong together. `tracing` follows each job through its patches, and
migrates it as it stands after each. `patches` and `paths` then rewrite what leads from one such
state to the next, and `proof` has kustomize build the result.
"""

from mpikit.operations.migration.kustomize.moving import migrate_tree
from mpikit.operations.migration.kustomize.trees import Tree, in_trees

__all__ = ["Tree", "in_trees", "migrate_tree"]

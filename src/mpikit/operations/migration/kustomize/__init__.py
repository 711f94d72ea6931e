"""Migrating a kustomize tree as a whole.

`trees` finds the files that belong together. `replaying` follows each job through its patches, and
migrates it as it stands after each. `patches` and `paths` then rewrite what leads from one such
state to the next, and `proof` has kustomize build the result.
"""

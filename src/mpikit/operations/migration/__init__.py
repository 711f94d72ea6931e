"""Migrating files: plain ones, templates and kustomize trees; and what there is to tell of it."""

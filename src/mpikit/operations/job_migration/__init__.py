"""Migrating one manifest, whatever holds it. Lint, fix and migrate all ask. Start at `jobs`."""

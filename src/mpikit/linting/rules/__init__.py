"""Importing this package fills the registry."""

"""Lint, migrate, resolve and run Kubeflow MPIJob manifests."""

__version__ = "0.1.0"

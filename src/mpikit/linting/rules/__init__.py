"""Importing this package fills the registry."""

from mpikit.linting.rules import (  # noqa: F401
    admission,
    commands,
    containers,
    environment,
    hosts,
    implementations,
    labels,
    launch_options,
    naming,
    no_ops,
    pods,
    ranks,
    reachability,
    scheduling,
    sidecars,
    ssh,
    units,
    waste,
    workers,
)

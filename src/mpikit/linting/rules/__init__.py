"""Importing this package fills the registry."""

from mpikit.linting.rules import (  # noqa: F401  # noqa: F401
    commands,
    environment,
    hosts,
    ignores,
    implementations,
    launch_options,
    no_ops,
    operator,
    pods,
    ranks,
    scheduling,
    schema,
    sidecars,
    sizing,
    ssh,
    units,
    versions,
    waste,
    workers,
)

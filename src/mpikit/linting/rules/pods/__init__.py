"""Pods that Kubernetes would refuse, judged as the operator submits them.

Each module is one kind of field: a table in the terms of `checks`, and the rule that applies
it. Types, enums and required keys are the schema's business, and resources are `admission`'s.
"""

from mpikit.linting.rules.pods import (  # noqa: F401
    claims,
    containers,
    dns,
    duplicates,
    env,
    metadata,
    mounts,
    ports,
    probes,
    scheduling,
    security,
    settings,
    volumes,
)

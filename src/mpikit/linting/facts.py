"""What many rules want to know of a job, found out once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from mpikit.model.job import Job

Fact = TypeVar("Fact")


def once_per_job(find: Callable[[Job], Fact]) -> Callable[[Job], Fact]:
    """Keep the latest answer, since the rules ask about one job after another."""
    latest: tuple[Job, Fact] | None = None

    @wraps(find)
    def shared(job: Job) -> Fact:
        nonlocal latest
        known = latest  # Another thread may replace it.
        if known is None or known[0] is not job:
            known = latest = (job, find(job))
        return known[1]

    return shared


def keys_of(job: Job) -> frozenset[str]:
    """Return the keys of all of a job's metadata, pods and containers, and of their `resources`."""
    keys = set(job.metadata)
    for role in job.roles:
        keys.update(role.template.get("metadata") or (), role.pod, role.pod.get("resources") or ())
        for _, container in role.containers():
            keys.update(container, container.get("resources") or ())
    return frozenset(keys)

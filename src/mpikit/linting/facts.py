"""What many rules want to know of a job, found out once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from mpikit.model.job import Job

Fact = TypeVar("Fact")


def once_per_job(find: Callable[[Job], Fact]) -> Callable[[Job], Fact]:
    """Keep the answer on the job, as `cached_property` would."""
    name = f"{find.__module__}.{find.__name__}"

    @wraps(find)
    def shared(job: Job) -> Fact:
        known: dict[str, Fact] = job.__dict__
        if name not in known:
            known[name] = find(job)
        return known[name]

    return shared


def keys_of(job: Job) -> frozenset[str]:
    """Return the keys of all of a job's metadata, pods and containers, and of their `resources`."""
    keys = set(job.metadata)
    for role in job.roles:
        keys.update(role.template.get("metadata") or (), role.pod, role.pod.get("resources") or ())
        for _, container in role.containers():
            keys.update(container, container.get("resources") or ())
    return frozenset(keys)

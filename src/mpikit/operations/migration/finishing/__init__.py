"""The mechanical edits that keep a job's behaviour when it moves from `kubectl exec` to ssh.

They are made before the conversion, whose notes then name only what is left to a person.
"""

from mpikit.operations.migration.finishing.draft import Draft
from mpikit.operations.migration.finishing.names import rename_hosts, rename_labels
from mpikit.operations.migration.finishing.options import forward_variables, give_slots

__all__ = ["Draft", "finish"]


def finish(draft: Draft) -> None:
    for step in (rename_labels, rename_hosts, give_slots, forward_variables):
        step(draft)

"""The labels that older operators gave their pods, and where a job relies on one."""

from collections.abc import Iterator

from mpikit.model.edit import Edit, Move, Set
from mpikit.model.fields import FieldPath, leaves, value_at
from mpikit.model.job import Job, Role

_NAME, _ROLE, _OPERATOR = (
    f"training.kubeflow.org/{label}" for label in ("job-name", "job-role", "operator-name")
)
ALPHA_LABELS = {"mpi_job_name": _NAME, "mpi_role_type": _ROLE, "group_name": _OPERATOR}
OLD_LABELS = ALPHA_LABELS | {
    "mpi-job-name": _NAME,
    "mpi-job-role": _ROLE,
    "group-name": _OPERATOR,
    "training.kubeflow.org/replica-type": _ROLE,
}
"""Each with the label that the v2beta1 operator gives in its place."""


def new_value(old_label: str, value: str) -> str:
    is_group = OLD_LABELS[old_label] == _OPERATOR and value == "kubeflow.org"
    return "mpi-operator" if is_group else value


def renaming(role: Role, at: FieldPath, label: str) -> tuple[Edit, ...]:
    """Return the edits that put the new label in a place that `label_uses` gave."""
    new, holder = OLD_LABELS[label], value_at(role.template, at[len(role.at) : -1])
    if at[-1] == label:
        target = (*at[:-1], new)
        return (
            ()
            if new in holder
            else (Move(at, target), Set(target, new_value(label, holder[label])))
        )
    values = leaves(value_at(holder, ("values",), []), (*at[:-1], "values"))
    return (
        Set(at, holder[at[-1]].replace(label, new)),
        *(Set(path, new_value(label, value)) for path, value in values),
    )


def is_set_by_hand(job: Job, key: str) -> bool:
    """Tell whether a pod template has this label or annotation."""
    return any(
        key in (value_at(role.template, ("metadata", section)) or ())
        for role in job.roles
        for section in ("annotations", "labels")
    )


def label_uses(role: Role) -> Iterator[tuple[FieldPath, str]]:
    """Yield each label that a selector matches or that the downward API reads, with its place."""
    for field in ("affinity", "topologySpreadConstraints"):
        for at, value in leaves(role.pod.get(field, {}), (*role.at, "spec", field)):
            if "labelSelector" in at and at[-2] == "matchLabels":
                yield at, str(at[-1])
            elif ("labelSelector" in at and at[-1] == "key") or at[-2] in (
                "matchLabelKeys",
                "mismatchLabelKeys",
            ):
                yield at, value
    readers = [((*at, "env"), container.get("env")) for at, container in role.containers()]
    for start, items in (*readers, ((*role.at, "spec", "volumes"), role.pod.get("volumes"))):
        for index, item in enumerate(items or ()):
            if "valueFrom" in item or "downwardAPI" in item or "projected" in item:
                for at, value in leaves(item, (*start, index)):
                    if at[-1] == "fieldPath":
                        yield at, value.removeprefix("metadata.labels['").removesuffix("']")

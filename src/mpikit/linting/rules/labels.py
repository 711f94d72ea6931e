"""Labels and annotations that are not on the objects where their readers look."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, rule
from mpikit.model.fields import FieldPath, leaves, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.model.shape import Shape

_READ_ON_PODS = frozenset(
    {"sidecar.istio.io/inject", "linkerd.io/inject", "k8s.v1.cni.cncf.io/networks"}
    | {"karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/safe-to-evict"}
)
_ALPHA_LABELS = {"mpi_job_name": "job-name", "mpi_role_type": "job-role"}
_OLD_LABELS = _ALPHA_LABELS | {
    "mpi-job-name": "job-name",
    "mpi-job-role": "job-role",
    "training.kubeflow.org/replica-type": "job-role",
}


@rule("metadata-not-inherited", Severity.WARNING, about=["annotations", "labels"])
def metadata_not_inherited(job: Job) -> Iterator[Problem]:
    """A label or an annotation that is meant for pods stands on the job.

    The operator does not copy the job's metadata to its pods, so a service mesh, Multus or an
    autoscaler never sees it.
    """
    for section in ("annotations", "labels"):
        for key in job.metadata.get(section) or ():
            if key in _READ_ON_PODS and not any(_carries(role, key) for role in job.roles):
                yield Problem(
                    ("metadata", section, key),
                    f"{key} is read on pods, which do not inherit the job's {section}",
                    "move it to the metadata of each role's template",
                    on_key=True,
                    because=tuple((*role.at, "metadata") for role in job.roles),
                )


def _carries(role: Role, key: str) -> bool:
    metadata = role.template.get("metadata") or {}
    return any(key in (metadata.get(section) or ()) for section in ("annotations", "labels"))


@rule("stale-pod-label", Severity.WARNING, about=["affinity", "topologySpreadConstraints", "env"])
def stale_pod_label(job: Job) -> Iterator[Problem]:
    """A selector or a variable uses a label that only an older operator puts on pods.

    It matches none of the job's pods: an anti-affinity no longer spreads the workers, a
    required affinity keeps them Pending, and a variable is empty.

    This is a hint in a term that is only preferred.
    """
    if job.shape not in (Shape.V1, Shape.V2BETA1):
        return
    stale = _OLD_LABELS if job.uses_ssh else _ALPHA_LABELS
    for role in job.roles:
        for at, label in _labels_in_use(role):
            if label in stale and not any(_carries(each, label) for each in job.roles):
                current = f"training.kubeflow.org/{stale[label]}"
                yield Problem(
                    at,
                    f"the {job.shape.version} operator does not give pods the label {label}",
                    f"use {current}" if job.uses_ssh else "set the label in the templates yourself",
                    on_key=at[-1] == label,
                    severity=Severity.HINT if "podAffinityTerm" in at else None,
                )


def _labels_in_use(role: Role) -> Iterator[tuple[FieldPath, str]]:
    for field in ("affinity", "topologySpreadConstraints"):
        if field in role.pod:
            for at, value in leaves(role.pod[field], (*role.at, "spec", field)):
                if "labelSelector" in at and at[-2] == "matchLabels":
                    yield at, str(at[-1])
                elif "labelSelector" in at and at[-1] == "key":
                    yield at, value
    path = ("valueFrom", "fieldRef", "fieldPath")
    for index, variable in enumerate(role.main.get("env") or ()):
        if "valueFrom" in variable:
            source = value_at(variable, path, "").removeprefix("metadata.labels['")
            yield (*role.main_at, "env", index, *path), source.removesuffix("']")

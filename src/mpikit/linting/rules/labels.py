"""Labels and annotations that are not on the objects where their readers look."""

from collections.abc import Iterator

from mpikit.linting.pod_labels import ALPHA_LABELS, OLD_LABELS, is_set_by_hand, label_uses, renaming
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix
from mpikit.model.finding import Severity
from mpikit.model.job import Job
from mpikit.model.shape import Shape

_READ_ON_PODS = frozenset(
    {"sidecar.istio.io/inject", "linkerd.io/inject", "k8s.v1.cni.cncf.io/networks"}
    | {"karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/safe-to-evict"}
)


@rule("metadata-not-inherited", Severity.WARNING, about=["annotations", "labels"])
def metadata_not_inherited(job: Job) -> Iterator[Problem]:
    """A label or an annotation that is meant for pods stands on the job.

    The operator does not copy the job's metadata to its pods, so a service mesh, Multus or an
    autoscaler never sees it.
    """
    for section in ("annotations", "labels"):
        for key in job.metadata.get(section) or ():
            if key in _READ_ON_PODS and not is_set_by_hand(job, key):
                yield Problem(
                    ("metadata", section, key),
                    f"{key} is read on pods, which do not inherit the job's {section}",
                    "move it to the metadata of each role's template",
                    on_key=True,
                    because=tuple((*role.at, "metadata") for role in job.roles),
                )


@rule(
    "stale-pod-label",
    Severity.WARNING,
    about=["affinity", "topologySpreadConstraints", "env", "volumes"],
)
def stale_pod_label(job: Job) -> Iterator[Problem]:
    """A selector or a variable uses a label that only an older operator puts on pods.

    It matches none of the job's pods: an anti-affinity no longer spreads the workers, a
    required affinity keeps them Pending, and a variable is empty.

    This is a hint in a term that is only preferred.
    """
    if job.shape not in (Shape.V1, Shape.V2BETA1):
        return
    stale = OLD_LABELS if job.uses_ssh else ALPHA_LABELS
    for role in job.roles:
        for at, label in label_uses(role):
            if label in stale and not is_set_by_hand(job, label):
                hint = "set the label in the templates yourself"
                edits = renaming(role, at, label) if job.uses_ssh else ()
                yield Problem(
                    at,
                    f"the {job.shape.version} operator does not give pods the label {label}",
                    f"use {stale[label]}" if job.uses_ssh else hint,
                    on_key=at[-1] == label,
                    fix=Fix(edits, safe=False) if edits else None,
                    severity=Severity.HINT if "podAffinityTerm" in at else None,
                )

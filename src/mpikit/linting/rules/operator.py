"""What each version's operator refuses. `conversion.validate` makes the declared findings."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, declare, rule
from mpikit.model.finding import Severity
from mpikit.model.job import Job


@rule("missing-job-name", Severity.ERROR)
def missing_job_name(job: Job) -> Iterator[Problem]:
    """The job has neither a name nor a prefix to generate one from.

    The API server refuses it. `convert` and `resolve` do not need a name, and take the job.
    """
    if not job.name and not job.metadata.get("generateName"):
        yield Problem(
            ("metadata", "name"),
            "the job has no name",
            "set metadata.name, or metadata.generateName for kubectl create",
            because=(("metadata", "generateName"),),
        )


declare(
    "header-body-mismatch",
    Severity.ERROR,
    """The apiVersion names one version, and the spec is laid out for another.

    This is what is left when someone upgrades a job by editing its first line. A CRD with a schema
    refuses the job; an older one stores it, and the operator finds no pods to create.

    Put the old apiVersion back, and let `mpikit migrate` change header and body together.
    """,
)

declare(
    "mixed-layouts",
    Severity.ERROR,
    """A v1alpha2 job has fields of both layouts that go by that name.

    The proposal has launcherSpec, workerSpec and processingUnits. What upstream released has
    mpiReplicaSpecs. No operator reads both, so half of such a job would be lost.
    """,
)

declare(
    "invalid-job-name",
    Severity.ERROR,
    """The job's name cannot go into the names of its pods.

    A worker's host name is NAME-worker-INDEX, and has at most 63 characters. That leaves 54 for the
    name with up to 10 workers, and 53 with up to 100. The v2beta1 operator also wants a letter
    first, and no dot. It stores a job that breaks these rules, and never starts it.

    In older versions a dot is a warning, as is a name that only probably breaks a derived label.
    """,
)

declare(
    "missing-role",
    Severity.ERROR,
    """The job lacks a role that its operator needs.

    The released v1alpha2 operator crashes on a job with no Worker, and a job in the proposal's
    layout that asks for workers needs a workerSpec to make them from.
    """,
)

declare(
    "missing-containers",
    Severity.ERROR,
    """A pod template's list of containers is empty.

    The CRD accepts the job, and the operator then refuses it or crashes.
    """,
)

declare(
    "invalid-replicas",
    Severity.ERROR,
    """A role has a number of replicas that its operator cannot run.

    There is always exactly one launcher. A Worker must state its replicas: v2beta1 reads a missing
    number as 0 and then refuses it, and mpi-operator crashes in v1alpha2 and v1. To run a launcher
    alone in v1 or v2beta1, leave Worker out.
    """,
)

declare(
    "negative-number",
    Severity.ERROR,
    """A count or a duration is negative.

    The CRD stores such a job, and it never runs. To have no deadline or time to live, leave the
    field out.
    """,
)

declare(
    "conflicting-sizing",
    Severity.ERROR,
    """Two fields that exclude each other both give the job's size.

    v1alpha1 takes gpus or processingUnits, and v1alpha2 takes processingUnits or replicas.
    """,
)

declare(
    "uncountable-resource",
    Severity.ERROR,
    """A v1alpha1 job counts its processing units in something that is neither a device nor cpu.

    Its operator would hand out GPUs instead, without a word.
    """,
)

declare(
    "unknown-manager",
    Severity.ERROR,
    """managedBy names a controller that runs no v2beta1 job.

    The operator leaves every job alone that another controller claims, and says nothing. A value
    carried over from v1, kubeflow.org/training-operator, is the usual cause.
    """,
)

declare(
    "unknown-main-container",
    Severity.ERROR,
    """mainContainer names no container of the workers.

    mpirun starts each rank with `kubectl exec` into that container, so no rank starts.
    """,
)

declare(
    "old-crd-limit",
    Severity.WARNING,
    """The CRD that came with an old version refuses a value that its operator could run.

    v1alpha1's CRD takes 1, 2, 4 or a multiple of 8 units, counted in nvidia.com/gpu or cpu, and the
    old CRDs want at least one worker and one slot. Clusters often ran without these limits, so
    `resolve` and `convert` ignore them.
    """,
)

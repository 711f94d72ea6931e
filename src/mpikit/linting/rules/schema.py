"""Fields and values that a shape's schema refuses."""

from mpikit.linting.rule import declare
from mpikit.model.finding import Severity

declare(
    "unknown-field",
    Severity.ERROR,
    """This version of MPIJob has no such field in this place.

    kubectl refuses the manifest. A client that does not ask for strict validation has the field
    dropped instead, and the job runs without it.

    The finding says what was probably meant: another spelling, another level, or another
    version. `--fix` corrects a name's case, and `--unsafe-fixes` renames or moves the field.
    """,
)

declare(
    "unknown-role",
    Severity.ERROR,
    """A key under `mpiReplicaSpecs` is neither `Launcher` nor `Worker`.

    The keys are case-sensitive, and no CRD checks them. The job is stored, and the pods of
    that role never run: under `worker`, a job has no workers.
    """,
)

declare(
    "missing-field",
    Severity.ERROR,
    """A required field is absent or empty.

    A key with nothing after it is null, which the API server takes for absent. If the file is
    a patch, name it in a kustomization, or under `partial` in `.mpikit.yaml`.
    """,
)

declare(
    "wrong-type",
    Severity.ERROR,
    """A value is of another type than its field.

    The usual causes are a missing or a stray dash, a command written as one string, and a
    number or a boolean in quotes. Today's CRDs refuse the job. The old ones store it, and the
    operator then cannot read any job at all.
    """,
)

declare(
    "unquoted-value",
    Severity.ERROR,
    """YAML reads a value as a boolean or a number where a string belongs.

    Environment values, arguments, labels and annotations are always strings. Without quotes,
    `yes`, `on` and `n` are booleans, `0755` is 493 and `1.10` is 1.1. `--fix` puts quotes
    around the text as it was written.
    """,
)

declare(
    "invalid-value",
    Severity.ERROR,
    """A value is none of those that its field allows.

    The words are case-sensitive. A CRD checks few of them: with any other, the job is stored,
    and then the operator or Kubernetes refuses it where only an event says so.
    """,
)

declare(
    "unrecognized-value",
    Severity.WARNING,
    """The operator does not know a value, and carries on as if another had been written.

    Nothing refuses a misspelt `launcherCreationPolicy`, which waits for the workers; nor, in
    the old versions, a misspelt `cleanPodPolicy`, `mpiDistribution` or `restartPolicy`.
    """,
)

declare(
    "invalid-quantity",
    Severity.ERROR,
    """An amount is not a Kubernetes quantity.

    A quantity is a number and at most one unit, with no space: `m`, `k`, `M`, `G` and `T`, or
    `Ki`, `Mi`, `Gi` and `Ti` for powers of two. `GB` and `K` are not units.

    The CRDs of v1 and v2beta1 also refuse a fraction without quotes, such as `cpu: 0.5`, which
    a pod would take.
    """,
)

declare(
    "schema-violation",
    Severity.ERROR,
    """A job breaks the JSON Schema that `--schema` names.

    Such a schema holds an organisation's own conventions, and is checked besides mpikit's. The
    `description` of the part that failed becomes the finding's advice.
    """,
)

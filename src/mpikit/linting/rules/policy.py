"""Where a job breaks the platform's policy. `enforcement` finds these; no job can silence them."""

from mpikit.linting.rule import declare
from mpikit.model.finding import Severity

declare(
    "policy-max",
    Severity.ERROR,
    """A request or a limit is above the policy's `max`.

    `max` holds for every container, init containers and sidecars too, and `pod.max` for a
    pod's total. With `onExceed: clamp` a container's value is lowered instead, unless it
    counts devices or processing units.
    """,
)

declare(
    "policy-min",
    Severity.ERROR,
    """A request or a limit is below the policy's `min`.

    `min` judges the values that a container states or is given, and `pod.min` a pod's total.
    """,
)

declare(
    "policy-ratio",
    Severity.ERROR,
    """A limit is more times its request than the policy's `maxRatio` allows.

    As in a LimitRange, a missing request or limit breaks the ratio too, and so does a 0.
    """,
)

declare(
    "policy-required",
    Severity.ERROR,
    """A container or a pod lacks a request or a limit that the policy lists as `required`.

    A namespace with a quota on cpu or memory refuses such pods. Defaults count, and so does
    a limit in place of a missing request.
    """,
)

declare(
    "policy-job-max",
    Severity.ERROR,
    """The whole job is larger than the policy's `jobMax`.

    The total is the launcher's pod and all workers' pods. It is never clamped: fewer workers
    would no longer match the ranks that mpirun asks for.
    """,
)

declare(
    "policy-clamped",
    Severity.WARNING,
    """The policy changes a value that the job states.

    Under `onExceed: clamp` the job runs, but not with what its manifest says. `mpikit resolve
    --write` puts the real values into the file.
    """,
)

declare(
    "policy-no-limit",
    Severity.HINT,
    """A container has no limit for a resource that the policy gives a `max`.

    A `max` judges stated values and adds none, so this container can use more. A platform
    closes the gap with `containerDefaults` or `required`.
    """,
)

declare(
    "policy-scope-skipped",
    Severity.WARNING,
    """Some of the policy's scopes could not be evaluated, so the cluster may answer otherwise.

    A job that names no namespace gets one when it is applied: pass it as `--namespace`. A
    placeholder in a name or a label has the same effect on the scopes that match on it.
    """,
)

declare(
    "policy-rule",
    Severity.ERROR,
    """The job breaks one of the platform's own rules.

    The message begins with the rule's name. Its severity is the one that the policy gives it.
    """,
)

declare(
    "policy-rule-error",
    Severity.ERROR,
    """One of the platform's own rules could not be evaluated, which never counts as a pass.

    Most often the rule reads a key that this job does not have. It is only a warning where a
    placeholder or a missing namespace keeps the answer open until the job is applied.
    """,
)

declare(
    "invalid-override",
    Severity.ERROR,
    """An entry of the `mpikit/overrides` annotation, or a `--set`, cannot be applied.

    An override is written like `Worker.limits.memory=64Gi`, and the annotation separates
    them with commas or line breaks. The resource that a job's workers are counted by cannot
    be overridden.
    """,
)

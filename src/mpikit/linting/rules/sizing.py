"""Jobs whose size is impossible, or cannot be known. `model.sizing` finds them."""

from mpikit.linting.rule import declare
from mpikit.model.finding import Severity
from mpikit.model.sizing import UNITS_PER_NODE_UNKNOWN, UNKNOWN_VALUE

declare(
    "invalid-sizing",
    Severity.ERROR,
    """A count of processing units is not a whole number of at least 1.

    The total is divided by what one worker holds, so neither can be zero, negative or a
    fraction.
    """,
)

declare(
    "units-not-divisible",
    Severity.ERROR,
    """The total of processing units does not fill whole nodes.

    A total above one node's worth is spread over equal workers, each a whole node. The
    operator stores a job that leaves a remainder, and never starts it.
    """,
)

declare(
    UNITS_PER_NODE_UNKNOWN,
    Severity.HINT,
    """The number of workers depends on a flag of the operator, which mpikit was not told.

    A job that states only a total was divided by the operator's `--gpus-per-node`. mpikit
    never guesses it: pass `--units-per-node`, or set `processing.unitsPerNode` in the policy.

    Until then lint leaves out the checks on size. Under a policy that makes this a warning,
    and for `resolve`, `render` and conversions that need the number it is an error.
    """,
)

declare(
    UNKNOWN_VALUE,
    Severity.HINT,
    """A placeholder such as `${WORKERS}` stands for a value, so the job was checked in part.

    No rule judges a value that it cannot know. To check the whole job, fill the values in
    first: `envsubst < job.yaml | mpikit lint -`.

    Where the job's size depends on a placeholder, this is a warning under a policy, and an
    error for `resolve` and `render`.
    """,
)

"""The five verdicts, and the rule that reports each one but `fits`."""

from enum import StrEnum

from mpikit.model.finding import Severity
from mpikit.model.manual import declare


class Verdict(StrEnum):
    """In the order in which `--fail-on` takes them in."""

    NEVER = "never"
    LATER = "later"
    MAY_FIT = "may-fit"
    UNKNOWN = "unknown"
    FITS = "fits"

    def fails(self, threshold: "Verdict") -> bool:
        order = list(Verdict)
        return order.index(self) <= order.index(threshold)


RULES = {
    Verdict.NEVER: declare(
        "never-fits",
        Severity.ERROR,
        """The cluster cannot run this job, even when all other work has left.

        Raised by `mpikit fit`. The job would wait for ever, and the workers that do find a
        node would hold it idle. Nodes that an autoscaler might add are not counted.
        """,
    ),
    Verdict.LATER: declare(
        "fits-later",
        Severity.WARNING,
        """The job has to wait until other work leaves the cluster.

        Raised by `mpikit fit`, which says who holds the room or the quota. Unless a queue holds
        the whole job back, the workers that find a node keep it while the rest wait.
        """,
    ),
    Verdict.MAY_FIT: declare(
        "may-not-fit",
        Severity.WARNING,
        """The job fits only if the scheduler happens to place its pods well.

        Raised by `mpikit fit`. The scheduler places one pod at a time and never moves it, so
        the launcher can take a worker's room, or the first worker pick too small a zone.
        """,
    ),
    Verdict.UNKNOWN: declare(
        "fit-unknown",
        Severity.WARNING,
        """Whether the job fits rests on something that mpikit cannot see or does not model.

        Raised by `mpikit fit`, which names it: another scheduler, an admission check,
        preemption, or an object that the snapshot lacks.
        """,
    ),
}

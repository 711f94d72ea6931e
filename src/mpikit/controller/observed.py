"""What exists of one job, as far as the controller has seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mpikit.controller.pod_states import has_ended, is_terminating
from mpikit.controller.status import find_condition
from mpikit.model.fields import Object, value_at
from mpikit.model.job import RoleName

EARLIER_FAILURES = ("metadata", "annotations", "mpikit/earlier-failures")


class Refusal(NamedTuple):
    """The API server's answer to a write that the plan asked for."""

    reason: str
    message: str
    is_final: bool = False
    """Whether the object itself is invalid, so that trying again cannot help."""


class Observed(NamedTuple):
    """Only objects that the job owns. One of the same name with another owner is not here."""

    manifest: Object
    """The MPIJob, with its status."""
    record: Object | None = None
    service: Object | None = None
    config_map: Object | None = None
    secret: Object | None = None
    pod_group: Object | None = None
    workers: Mapping[str, Object] = {}
    launcher: Object | None = None
    launcher_pods: Sequence[Object] = ()
    """Oldest first."""
    refusal: Refusal | None = None

    @property
    def status(self) -> Object:
        return self.manifest.get("status") or {}

    @property
    def launcher_status(self) -> Object:
        return (self.launcher or {}).get("status") or {}

    @property
    def reported_launcher(self) -> Object | None:
        """The launcher's counts in the job's status, which outlive the launcher's Job."""
        counts: Object | None = value_at(self.status, ("replicaStatuses", RoleName.LAUNCHER))
        return counts

    @property
    def earlier_failures(self) -> int:
        """The attempts that failed under launcher Jobs which are gone. A new Job inherits them."""
        if self.launcher is None:
            return int((self.reported_launcher or {}).get("failed", 0))
        inherited = value_at(self.launcher, EARLIER_FAILURES) or ""
        return int(inherited) if inherited.isdecimal() else 0

    @property
    def launcher_pod(self) -> Object | None:
        """The attempt that is under way."""
        return next((pod for pod in reversed(self.launcher_pods) if not has_ended(pod)), None)

    @property
    def launcher_is_released(self) -> bool:
        """Tell whether the launcher's Job exists and may run."""
        return self.launcher is not None and not self.launcher["spec"].get("suspend")

    @property
    def launcher_success(self) -> Object | None:
        return self._launcher_condition("Complete", "SuccessCriteriaMet")

    @property
    def launcher_failure(self) -> Object | None:
        return self._launcher_condition("FailureTarget", "Failed")

    @property
    def is_idle(self) -> bool:
        """Tell whether nothing of the job runs, or is about to, but for pods on their way out."""
        return not self.launcher_is_released and all(map(is_terminating, self.workers.values()))

    def _launcher_condition(self, *types: str) -> Object | None:
        found = (find_condition(self.launcher_status, each) for each in types)
        return next((condition for condition in found if condition.get("status") == "True"), None)

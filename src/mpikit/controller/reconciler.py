"""One turn for one job: look, plan, write, and report what came of it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from mpikit.controller.actions import Action, Rehearse
from mpikit.controller.events import announcements, event
from mpikit.controller.intake import Accepted, Rejected, take_in
from mpikit.controller.observed import Observed, Refusal
from mpikit.controller.plan import WRITES_PER_TURN, Plan, plan
from mpikit.controller.store import Store
from mpikit.controller.writer import Writer
from mpikit.model.fields import Object
from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.kinds import BATCH_JOB, CONFIG_MAP, POD, SECRET, SERVICE, Kind, pod_group_kind
from mpikit.pods.names import Names
from mpikit.policies import Policy

_REHEARSAL_SECONDS = 15.0


class Outcome(NamedTuple):
    settled: bool
    """Whether the writes went through, and had their effect."""
    again_in: float | None
    """Seconds until the job needs another turn, even if nothing happens to it."""


class Reconciler(NamedTuple):
    stores: Mapping[Kind, Store]
    writer: Writer
    policy: Callable[[], Policy | None]
    options: RenderOptions

    def reconcile(self, manifest: Object) -> Outcome:
        observed, now = self._observe(manifest), datetime.now(UTC)
        job = take_in(observed, self.policy(), self.options)
        before = after = plan(job, observed, now)
        refusal = None
        for action in before.actions:
            if refusal := self.writer.perform(action):
                break
            for warning in _warnings_due(job, action):
                self.writer.announce(event(manifest, "Resolved", warning, now, warning=True))
        if before.actions:  # One status write then tells of the job as it now is.
            after = plan(job, self._observe(manifest, refusal), now)
        self._report(manifest, after, refusal, now)

        delays = [(after.wake_at - datetime.now(UTC)).total_seconds()] if after.wake_at else []
        unfinished = [action for action in after.actions if not isinstance(action, Rehearse)]
        if len(unfinished) < len(after.actions):
            delays.append(_REHEARSAL_SECONDS)
        if not refusal and len(before.actions) == WRITES_PER_TURN:
            return Outcome(settled=True, again_in=0)
        return Outcome(not (refusal or unfinished), min(delays, default=None))

    def _report(self, manifest: Object, done: Plan, refusal: Refusal | None, now: datetime) -> None:
        if done.status != manifest.get("status"):
            self.writer.write_status(manifest, done.status)
            for announcement in announcements(manifest, done.status, done.alarms, now):
                self.writer.announce(announcement)
        if refusal and not any(refusal.message in alarm.message for alarm in done.alarms):
            self.writer.announce(event(manifest, *refusal[:2], now, warning=True))

    def _observe(self, manifest: Object, refusal: Refusal | None = None) -> Observed:
        names = Names.of(manifest["metadata"])
        owned = {kind: store.owned_by(manifest) for kind, store in self.stores.items()}
        scheduler = self.options.gang_scheduler
        launcher = owned[BATCH_JOB].get(names.launcher)
        attempts = self.stores[POD].owned_by(launcher).values() if launcher else ()
        return Observed(
            manifest,
            record=owned[CONFIG_MAP].get(names.record),
            service=owned[SERVICE].get(names.job),
            config_map=owned[CONFIG_MAP].get(names.config),
            secret=owned[SECRET].get(names.secret),
            pod_group=owned[pod_group_kind(scheduler)].get(names.job) if scheduler else None,
            workers=owned[POD],
            launcher=launcher,
            launcher_pods=sorted(attempts, key=lambda pod: pod["metadata"]["creationTimestamp"]),
            refusal=refusal,
        )


def _warnings_due(job: Accepted | Rejected, done: Action) -> Sequence[str]:
    """What the policy changed is told once, when the job's resolution is stored."""
    if isinstance(job, Accepted) and done.target["metadata"]["name"] == job.blueprint.names.record:
        return job.warnings
    return ()

"""From attempts to a verdict: one in the cluster as it is, and one after other work has left."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.fitting.applicant import Applicant
from mpikit.fitting.attempting import attempt
from mpikit.fitting.queueing.queues import queue_name
from mpikit.fitting.scene import Scene
from mpikit.fitting.selection import selection_of
from mpikit.fitting.snapshot import Snapshot, Tenant
from mpikit.fitting.suggesting import suggestions
from mpikit.fitting.trial import Answer, Reason, Trial
from mpikit.fitting.verdicts import Verdict
from mpikit.model.wording import counted

_HEADLINES = {
    Verdict.NEVER: "never fits",
    Verdict.LATER: "fits later, when other work leaves",
    Verdict.MAY_FIT: "may fit",
    Verdict.UNKNOWN: "whether it fits is unknown",
}


class Fit(NamedTuple):
    verdict: Verdict
    workers: int
    placed: int | None = None
    """How many workers get a node now, in the worst order found; None if that cannot be told."""
    reasons: Sequence[Reason] = ()
    """The one that settles the verdict comes first."""
    suggestions: Sequence[str] = ()
    not_checked: Sequence[str] = ()
    notes: Sequence[str] = ()
    idle_gpus: int = 0

    @property
    def headline(self) -> str:
        is_whole = self.verdict is Verdict.FITS
        if self.placed is None:
            return "passes what could be checked" if is_whole else _HEADLINES[self.verdict]
        workers = counted(self.workers, "worker")
        if is_whole:
            return f"fits, with its {workers}"
        when = "in a bad order" if self.verdict is Verdict.MAY_FIT else "now"
        return f"{_HEADLINES[self.verdict]} ({self.placed:,} of {workers} would be placed {when})"


def judge(job: Applicant, snapshot: Snapshot) -> Fit:
    now = Scene(snapshot, job)
    trial = attempt(job, now)
    verdict = Verdict.FITS if trial.answer is Answer.YES else Verdict.MAY_FIT
    reasons, scenes = trial.reasons, [now]
    if trial.answer <= Answer.UNSURE:
        emptied = Scene(snapshot, job, lambda pod: pod.is_permanent, is_emptied=True)
        verdict, reasons = _once_others_leave(job, trial, emptied)
        scenes += [emptied] if verdict is Verdict.NEVER else []
        if verdict is not Verdict.UNKNOWN and (doubt := next(_ways_in(job, now, scenes[-1]), None)):
            verdict, reasons = Verdict.UNKNOWN, [doubt, *trial.reasons]
    is_stuck = verdict not in (Verdict.FITS, Verdict.UNKNOWN)
    is_counted = verdict is Verdict.FITS or (is_stuck and not trial.unsettled_by)
    placed = trial.placed if is_counted else None
    settling = Answer.UNSURE if verdict is Verdict.UNKNOWN else Answer.NO
    return Fit(
        verdict,
        job.workers,
        placed,
        sorted(reasons, key=lambda reason: reason.answer is not settling),
        suggestions(job, [*reasons, *trial.reasons], scenes) if is_stuck else (),
        list(dict.fromkeys(trial.not_checked)),
        list(dict.fromkeys([*_liberties(job, now), *trial.notes])),
        (placed or 0) * trial.gpus_each if is_stuck else 0,
    )


def _liberties(job: Applicant, scene: Scene) -> Iterator[str]:
    """Say where the job is not judged as it stands, which may be why it waits though it fits."""
    if job.is_suspended and not queue_name(job, scene):
        yield "it is suspended, and gets no pods until it is resumed"
    if pods := [pod for pod in scene.own_pods if not pod.has_ended]:
        bound = sum(bool(pod.spec.node_name) for pod in pods)
        yield f"it has {counted(len(pods), 'pod')}, {bound:,} on nodes; here all are placed afresh"


def _once_others_leave(job: Applicant, now: Trial, emptied: Scene) -> tuple[Verdict, list[Reason]]:
    then = attempt(job, emptied)
    now.not_checked += then.not_checked
    if now.answer is Answer.UNSURE and then.answer is not Answer.NO:
        return Verdict.UNKNOWN, now.reasons
    if then.answer is Answer.UNSURE:
        return Verdict.UNKNOWN, [*then.reasons, *(r for r in now.reasons if r not in then.reasons)]
    if then.answer is not Answer.NO:
        return Verdict.LATER, now.reasons
    if then.has_other_flavors and then.flavors != now.flavors:
        message = "it rests on which flavor has free quota when its turn comes"
        return Verdict.UNKNOWN, [Reason(Answer.UNSURE, message), *then.reasons]
    when = "" if now.placed in (then.placed, None) else "even when other work has left, "
    return Verdict.NEVER, [each._replace(message=when + each.message) for each in then.reasons]


def _ways_in(job: Applicant, now: Scene, refusing: Scene) -> Iterator[Reason]:
    """Yield what could get a job into the scene that the verdict rests on after all."""

    def has_chance(staying: Sequence[Tenant]) -> bool:
        kept = {id(each.pod) for each in staying}
        scene = Scene(now.snapshot, job, lambda p: id(p) in kept, is_emptied=refusing.is_emptied)
        return attempt(job, scene).answer is not Answer.NO

    for member in job.members:
        rank = now.priority_class(member.spec)
        if rank and rank.preemption_policy != "Never":
            equals = [each for each in refusing.tenants if each.pod.spec.priority >= rank.value]
            if len(equals) < len(refusing.tenants) and has_chance(equals):
                message = f"the {member} may evict pods of lower priority, which is not modelled"
                yield Reason(Answer.UNSURE, message, member.path("priorityClassName"))
        if refusing.is_emptied and member.spec.affinity:
            terms = member.spec.affinity.pod_affinity.required
            selections = (selection_of(term, member.labels, job.namespace) for term in terms)
            joined = [each for selection in selections for each in now.selected(selection)]
            if joined and has_chance([*refusing.tenants, *joined]):
                message = f"other pods have to leave while those that the {member} joins stay"
                yield Reason(Answer.UNSURE, message, member.path("affinity", "podAffinity"))

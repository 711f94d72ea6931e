"""One attempt: a job through Kueue, the API server and the scheduler, in one scene."""

from mpikit.fitting.applicant import Applicant
from mpikit.fitting.creation.stage import create
from mpikit.fitting.queueing.stage import admit
from mpikit.fitting.queueing.volcano import is_held_by_volcano
from mpikit.fitting.scene import Scene
from mpikit.fitting.scheduling.stage import schedule
from mpikit.fitting.trial import Trial


def attempt(job: Applicant, scene: Scene, *, is_quick: bool = False) -> Trial:
    trial = Trial(is_quick)
    admitted = admit(job, scene, trial)
    if admitted is None:
        trial.placed = 0
        return trial
    created = create(admitted.job, scene, trial)
    if not is_held_by_volcano(created, scene, trial):
        schedule(created, scene, trial, by_topology=admitted.by_topology)
    return trial

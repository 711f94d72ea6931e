"""Keeping where the launcher runs, as whom, and which MPI it speaks."""

from mpikit.conversion.crossing import UNIT_SHAPES, Crossing
from mpikit.conversion.shapes.spec import is_written
from mpikit.model.fields import Object
from mpikit.model.formulas import Fact, is_surely
from mpikit.model.job import Implementation, Job
from mpikit.model.placeholder import has_placeholder
from mpikit.model.shape import Shape
from mpikit.model.sizing import unknown_value

SERVICE_ACCOUNT_KEYS = ("serviceAccountName", "serviceAccount")

_MASTER = "node-role.kubernetes.io/master"
_OWN_ACCOUNT_SHAPES = (Shape.V1ALPHA2, Shape.V2BETA1)
_NAMING_IMPLEMENTATION = (Shape.V1ALPHA2_RELEASED, Shape.V2BETA1)


def adapt_launcher(job: Job, crossing: Crossing) -> Job:
    _note_service_account(job, crossing)
    _note_implementation(job, crossing)
    if job.shape is Shape.V1ALPHA1:
        message = "the launcher gets the template's command, and the workers get its resources"
        crossing.exact("template-split", job.launcher.at, message)
    if job.launcher_is_worker and crossing.target is Shape.V2BETA1:
        message = "a GPU limit made the launcher run ranks; runLauncherAsWorker keeps it so"
        crossing.exact("launcher-as-worker", job.launcher.main_at, message)
    if crossing.target in UNIT_SHAPES:
        return _fold_placement(job)
    return _unfold_placement(job, crossing) if job.launcher_on_master else job


def on_master() -> Object:
    terms = [{"matchExpressions": [{"key": _MASTER, "operator": "Exists"}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {
        "tolerations": [{"key": _MASTER, "effect": "NoSchedule"}],
        "affinity": {"nodeAffinity": required},
    }


def _unfold_placement(job: Job, crossing: Crossing) -> Job:
    at = job.path_of("launcher_on_master")
    if isinstance(job.launcher_on_master, str) and not is_surely(job.launcher_on_master, Fact.TRUE):
        raise unknown_value(job.launcher_on_master, at, "where the launcher runs")
    crossing.review(
        "launcher-on-master",
        at,
        f"launcherOnMaster is now a toleration and a node affinity for {_MASTER}",
        "current clusters call those nodes node-role.kubernetes.io/control-plane: check yours",
    )
    return _with_launcher_pod(job, job.launcher.pod | on_master(), is_on_master=False)


def _fold_placement(job: Job) -> Job:
    pod, placement = job.launcher.pod, on_master()
    if any(pod.get(key) != value for key, value in placement.items()):
        return job
    rest = {key: value for key, value in pod.items() if key not in placement}
    return _with_launcher_pod(job, rest, is_on_master=True)


def _with_launcher_pod(job: Job, pod: Object, is_on_master: bool) -> Job:
    launcher = job.launcher._replace(template=job.launcher.template | {"spec": pod})
    return job._replace(launcher=launcher, launcher_on_master=is_on_master)


def _note_service_account(job: Job, crossing: Crossing) -> None:
    key = next((key for key in SERVICE_ACCOUNT_KEYS if job.launcher.pod.get(key)), None)
    if key is None:
        return
    at = (*job.launcher.at, "spec", key)
    had_effect = job.shape in _OWN_ACCOUNT_SHAPES or crossing.from_training_operator
    has_effect = crossing.target in _OWN_ACCOUNT_SHAPES or crossing.to_training_operator
    if has_effect and not had_effect:
        message = f"the old operator overwrote the launcher's {key}; now it takes effect"
        hint = "check that the account exists and should be used, or remove the line"
        crossing.review("service-account", at, message, hint)
    elif had_effect and not has_effect:
        message = f"{crossing.destination} runs the launcher under a service account of its own"
        crossing.lossy(
            "service-account", at, message, "grant NAME-launcher what the launcher needs"
        )


def _note_implementation(job: Job, crossing: Crossing) -> None:
    if crossing.target not in _NAMING_IMPLEMENTATION:
        return
    if has_placeholder(job.implementation):  # Each of the two shapes has its own word for Intel.
        at = job.path_of("implementation")
        raise unknown_value(job.implementation, at, "the name of the MPI implementation")
    if job.implementation is Implementation.INTEL and not is_written(job, "implementation"):
        message = "the launcher uses I_MPI_ variables, so the job now names Intel MPI"
        hint = "check that; Intel's hostfile has lines HOST:SLOTS"
        crossing.review("implementation", job.launcher.main_at, message, hint)

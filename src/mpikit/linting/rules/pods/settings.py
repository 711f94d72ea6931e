"""The fields of a pod that stand alone."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import MAX_INT32, between, each, one_of, record, text
from mpikit.linting.rules.pods.selectors import LABEL_KEY
from mpikit.linting.rules.pods.submission import is_stateful_set
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_NAME = text(formats.DNS_NAME)
_POD = record(
    activeDeadlineSeconds=between(1, MAX_INT32),
    serviceAccountName=_NAME,
    priorityClassName=_NAME,
    runtimeClassName=text(formats.DNS_NAME, or_empty=False),
    readinessGates=each(record(conditionType=LABEL_KEY)),
    os=record(name=one_of("linux", "windows")),
)


@rule("invalid-pod-setting", Severity.ERROR, tags=[Tag.POD])
def invalid_pod_setting(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a pod's deadline, service account, class names or operating system.

    `priority` and `overhead` are filled in from the PriorityClass and the RuntimeClass, and a
    pod that brings other values of its own is refused.
    """
    for role in job.roles:
        pod, at = role.pod, (*role.at, "spec")
        yield from _POD(pod, at)
        if "serviceAccount" in pod and not pod.get("serviceAccountName"):
            yield from _NAME(pod["serviceAccount"], (*at, "serviceAccount"))
        if "priority" in pod or "overhead" in pod:
            yield from _set_by_a_class(pod, at)
        if "activeDeadlineSeconds" in pod and is_stateful_set(job, role):
            message = "this version's workers are a StatefulSet, whose pods can have no deadline"
            hint = "use the job's own spec.activeDeadlineSeconds"
            yield Problem((*at, "activeDeadlineSeconds"), message, hint, on_key=True)


def _set_by_a_class(pod: Object, at: FieldPath) -> Iterator[Problem]:
    # A default PriorityClass may happen to have the very priority that the pod states.
    for field, name, severity in (
        ("priority", "priorityClassName", Severity.WARNING),
        ("overhead", "runtimeClassName", None),
    ):
        if pod.get(field) and not pod.get(name):
            message = f"Kubernetes sets {field} from {name}, and refuses any other value"
            hint = f"replace it with {name}"
            yield Problem(
                (*at, field), message, hint, True, None, ((*at, name),), severity=severity
            )

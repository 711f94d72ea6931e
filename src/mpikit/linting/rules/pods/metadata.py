"""Labels, annotations and the namespace, of the job and of its pods."""

import re
from collections.abc import Iterator

from mpikit.linting.rule import Problem, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import MAX_INT32, each, entries, record, text
from mpikit.linting.rules.pods.submission import is_batch_job
from mpikit.model.fields import FieldPath, Json, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.model.placeholder import has_placeholder
from mpikit.schemas.wording import shown

_MAX_ANNOTATION_BYTES = 256 * 1024
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"
_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")

_SECCOMP_PROFILE = formats.Format(
    "a seccomp profile",
    "use runtime/default, unconfined or localhost/PATH",
    formats.matching(
        r"(runtime|docker)/default|unconfined|localhost/(?!/|(.*/)?\.\.(/|$)).*", 4096
    ),
)
_ANNOTATION_VALUES = {
    "seccomp.security.alpha.kubernetes.io/pod": _SECCOMP_PROFILE,
    "container.seccomp.security.alpha.kubernetes.io/": _SECCOMP_PROFILE,
    _APPARMOR: formats.Format(
        "an AppArmor profile",
        "use runtime/default, unconfined or localhost/NAME",
        formats.matching("|runtime/default|unconfined|localhost/.*", 4096),
    ),
    "controller.kubernetes.io/pod-deletion-cost": formats.Format(
        "a deletion cost",
        "use a whole number of 32 bits",
        lambda cost: (
            bool(re.fullmatch("0|-[0-9]{1,10}|[1-9][0-9]{0,9}", cost))
            and -MAX_INT32 - 1 <= int(cost) <= MAX_INT32
        ),
    ),
}
"""By a key, or by the prefix of the keys that end in a container's name."""


def _annotation_size(metadata: Object, at: FieldPath) -> Iterator[Problem]:
    annotations = metadata.get("annotations") or {}
    size = sum(len((key + value).encode(errors="replace")) for key, value in annotations.items())
    if size > _MAX_ANNOTATION_BYTES:
        message = f"the annotations hold {size} bytes, and Kubernetes takes 256 KiB"
        yield Problem((*at, "annotations"), message, "move the data to a ConfigMap", on_key=True)


LABELS = entries(formats.LABEL_KEY, formats.LABEL_VALUE)
TEMPLATE_METADATA = record(
    _annotation_size, labels=LABELS, annotations=entries(formats.ANNOTATION_KEY)
)
_JOB_METADATA = record(
    TEMPLATE_METADATA,
    namespace=text(formats.DNS_LABEL),
    finalizers=each(text(formats.LABEL_KEY, or_empty=False)),
)


@rule("invalid-metadata", Severity.ERROR)
def invalid_metadata(job: Job) -> Iterator[Problem]:
    """A label, an annotation or the namespace is not one that Kubernetes takes.

    A label's value is at most 63 letters, digits, `-`, `_` and `.`: an e-mail address, a path
    or a sentence belongs in an annotation. A fault in a template's metadata shows only when the
    operator creates the pod, and leaves the job with no status.
    """
    yield from _JOB_METADATA(job.metadata, ("metadata",))
    for role in job.roles:
        if metadata := role.template.get("metadata"):
            at = (*role.at, "metadata")
            yield from TEMPLATE_METADATA(metadata, at)
            for key, value in (metadata.get("annotations") or {}).items():
                yield from _pod_annotation(role, key, value, (*at, "annotations", key))
            if is_batch_job(job, role):
                yield from _reserved_labels(job, metadata.get("labels") or {}, (*at, "labels"))


def _pod_annotation(role: Role, key: str, value: Json, at: FieldPath) -> Iterator[Problem]:
    prefix, slash, name = key.partition("/")
    form = _ANNOTATION_VALUES.get(key) or _ANNOTATION_VALUES.get(prefix + slash)
    if form and not form.accepts(value) and not has_placeholder(value):
        yield Problem(at, f"{shown(value)} is not {form.noun}", form.advice)
    elif prefix + slash == _APPARMOR and not has_placeholder(name):
        names = {(*path, "name"): container.get("name") for path, container in role.containers()}
        if name not in names.values():
            message = f"the pod has no container named {shown(name)}"
            hint = "end the key with a container's name"
            yield Problem(at, message, hint, on_key=True, because=tuple(names))


def _reserved_labels(job: Job, labels: Object, at: FieldPath) -> Iterator[Problem]:
    for key, value in labels.items():
        if key in _JOB_UID_LABELS or (key in _JOB_NAME_LABELS and value != f"{job.name}-launcher"):
            message = f"the launcher is a Kubernetes Job, which keeps the label {key} for itself"
            name = ("metadata", "name")
            yield Problem((*at, key), message, "use another key", on_key=True, because=(name,))

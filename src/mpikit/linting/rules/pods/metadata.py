"""Labels, annotations and the namespace, of the job and of its pods."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import each, entries, record, text
from mpikit.linting.rules.pods.submission import is_batch_job
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_MAX_ANNOTATION_BYTES = 256 * 1024
_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")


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


@rule("invalid-metadata", Severity.ERROR, tags=[Tag.POD])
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
                if "kubernetes.io/" in key:  # Rare, and so not imported at every start.
                    from mpikit.linting.rules.pods.annotations import pod_annotation

                    yield from pod_annotation(role, key, value, (*at, "annotations", key))
            if is_batch_job(job, role):
                yield from _reserved_labels(job, metadata.get("labels") or {}, (*at, "labels"))


def _reserved_labels(job: Job, labels: Object, at: FieldPath) -> Iterator[Problem]:
    for key, value in labels.items():
        if key in _JOB_UID_LABELS or (key in _JOB_NAME_LABELS and value != f"{job.name}-launcher"):
            message = f"the launcher is a Kubernetes Job, which keeps the label {key} for itself"
            name = ("metadata", "name")
            yield Problem((*at, key), message, "use another key", on_key=True, because=(name,))

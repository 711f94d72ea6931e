"""A pod's volumes."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import at_most_one, distinct, each, needs, record, text
from mpikit.linting.rules.pods.volume_plugins import PLUGINS
from mpikit.linting.rules.pods.volume_sources import SOURCES
from mpikit.model.finding import Severity
from mpikit.model.job import Job

_KINDS = SOURCES | PLUGINS
_VOLUMES = each(
    record(needs("name"), at_most_one(*_KINDS), name=text(formats.DNS_LABEL), **_KINDS),
    distinct("name"),
)


@rule("invalid-volume", Severity.ERROR, about=["volumes"], tags=[Tag.POD])
def invalid_volume(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a volume.

    A volume has a name of its own that is a DNS label, and one source with the fields that
    the source needs. File modes are octal: `600` without its leading zero is decimal, and too
    large.
    """
    for role in job.roles:
        yield from _VOLUMES(role.pod.get("volumes"), (*role.at, "spec", "volumes"))

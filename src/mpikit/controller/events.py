"""Kubernetes events. They follow changes of status, so a job at rest causes none."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from mpikit.controller.record import digest
from mpikit.controller.status import LONGEST_MESSAGE, Condition, State, find_condition, timestamp
from mpikit.controller.stored import EVENT
from mpikit.model.fields import Object
from mpikit.model.wording import shortened
from mpikit.pods.kinds import MPI_JOB
from mpikit.pods.names import CONTROLLER

_LONGEST_PREFIX = 200


def announcements(
    manifest: Object, status: Object, alarms: Sequence[Condition], now: datetime
) -> Iterator[Object]:
    """Yield an event for what `status` says and the manifest's own status does not."""
    alarming = {alarm.type for alarm in alarms}
    for new in status.get("conditions") or ():
        old = find_condition(manifest.get("status") or {}, new["type"])
        if (old.get("status"), old.get("reason")) == (new["status"], new.get("reason")):
            continue
        is_warning = new["type"] in alarming
        if is_warning or _is_news(new):
            yield event(manifest, new["reason"], new["message"], now, warning=is_warning)


def event(manifest: Object, reason: str, message: str, now: datetime, *, warning: bool) -> Object:
    """The name follows from the content, so that a write which is repeated is refused."""
    metadata = manifest["metadata"]
    subject = {key: metadata[key] for key in ("name", "namespace", "uid")}
    identity = digest([metadata["uid"], metadata["resourceVersion"], reason, message])[:16]
    prefix = metadata["name"][:_LONGEST_PREFIX].rstrip(".-")
    return {
        **EVENT.header,
        "metadata": {"name": f"{prefix}.{identity}", "namespace": metadata["namespace"]},
        "involvedObject": {**MPI_JOB.header, **subject},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": shortened(message, LONGEST_MESSAGE),
        "source": {"component": CONTROLLER},
        "reportingComponent": CONTROLLER,
        "firstTimestamp": timestamp(now),
        "lastTimestamp": timestamp(now),
        "count": 1,
    }


def _is_news(condition: Object) -> bool:
    if condition["status"] == "True":
        return bool(condition["type"] != State.PENDING)  # Every job waits a little.
    return bool(condition["type"] == State.SUSPENDED and condition["reason"].endswith("Resumed"))

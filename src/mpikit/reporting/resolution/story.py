"""`--explain`: where each of a job's values came from, with the file and line."""

from collections.abc import Iterator, Sequence

from mpikit.model import footprint
from mpikit.model.fields import FieldPath, Object, exists
from mpikit.model.job import Role
from mpikit.operations.resolve import ResolvedJob
from mpikit.reporting.escaping import printable
from mpikit.resolver.receipt import Receipt, still_in
from mpikit.resolver.resolution import Decision, Step


def story(job: ResolvedJob) -> str:
    lines, admission = list(_size(job)), _Admission(job)
    for role in job.resolution.job.roles:
        init_containers = (*role.at, "spec", "initContainers")
        for at, container in role.containers():
            kind = "init container" if at[:-1] == init_containers else "container"
            lines += [f"{role.name} {kind} {container.get('name')}"]
            values = _values(job, role, at, container, admission)
            lines += list(values) or ["  no requests or limits"]
        if role.pod.get("resources"):
            lines += [f"{role.name} pod", *_values(job, role, (*role.at, "spec"), role.pod, None)]
    return "".join(f"  {printable(line)}\n" for line in lines)


class _Admission:
    """Tells the values that a job got in a cluster from those that its author wrote."""

    def __init__(self, job: ResolvedJob) -> None:
        receipt = Receipt.on(job.source.manifest)
        self._is_unlisted = receipt is not None and receipt.entries is None
        entries = receipt.entries if receipt else None
        found = still_in(job.stated, entries or ())
        self._entries = {(entry.role, path): entry for path, entry in found}

    def credit(self, role: Role, path: FieldPath) -> str:
        if entry := self._entries.get((role.name.value, path)):
            return (
                f"changed from {entry.replaced} by admission"
                if entry.replaced
                else "set by admission"
            )
        return "set by its author or by admission" if self._is_unlisted else ""


def _size(job: ResolvedJob) -> Iterator[str]:
    resolved = job.resolution.job
    for field, origin, label, value in (
        ("workers", "workers", "workers", job.workers),
        ("slotsPerWorker", "slots_per_worker", "slots per worker", resolved.known_slots),
    ):
        at = resolved.path_of(origin)
        if decisions := [each for each in job.resolution.decisions if each.field == field]:
            yield f"{label} {value}: {_steps(job, decisions)}"
        elif origin in resolved.origins and exists(job.source.manifest, at):
            yield f"{label} {value}: written at {job.place(at)}"
        else:
            yield f"{label} {value}: not stated, so the default of {resolved.shape}"


def _values(
    job: ResolvedJob, role: Role, at: FieldPath, owner: Object, admission: _Admission | None
) -> Iterator[str]:
    amounts = footprint.written(owner)
    own = [each for each in job.resolution.decisions if each.role is role.name]
    for name in amounts.requests | amounts.limits:
        for section in footprint.SECTIONS:
            path, amount = (*at, "resources", section, name), amounts.section(section).get(name)
            if amount is None:
                continue
            credit = admission.credit(role, path) if admission else ""
            if decisions := [each for each in own if each.path == path]:
                source = _steps(job, decisions, f" ({credit})" if credit else "")
            else:
                source = f"{credit}, at" if credit else "written at"
                source += f" {job.place(path)}"
            yield f"  {name} {section[:-1]} {amount}: {source}"


def _steps(job: ResolvedJob, decisions: Sequence[Decision], credit: str = "") -> str:
    first = decisions[0]
    steps = [f"{first.replaced} at {job.place(first.path)}{credit}"] if first.replaced else []
    for decision in decisions:
        step = decision.reason + (f" at {job.place(decision.because)}" if decision.because else "")
        if decision is not decisions[-1] and decision.step is not Step.CLAMP:
            step += f" ({decision.value})"
        steps.append(step)
    return ", ".join(steps)

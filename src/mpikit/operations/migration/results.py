"""What became of a file and its jobs. It is plain data, which travels between processes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from os.path import abspath
from typing import NamedTuple

from mpikit.model.finding import Finding
from mpikit.model.shape import Shape


class State(StrEnum):
    MIGRATED = "migrated"
    CURRENT = "current"
    SKIPPED = "skipped"
    REFUSED = "refused"


class RemarkKind(StrEnum):
    """The kinds of remark, the most pressing first. Three are the grades of a conversion's note."""

    REFUSED = "refused"
    LOSSY = "lossy"
    REVIEW = "review"
    MANUAL = "manual"
    """Something that mpikit does not edit still names another version."""
    SKIPPED = "skipped"
    EXACT = "exact"


class Remark(NamedTuple):
    kind: RemarkKind
    topic: str
    message: str
    hint: str
    file: str
    line: int | None = None
    """In the file as it was before the run."""
    job: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def remark_on(finding: Finding, kind: RemarkKind, file: str) -> Remark:
    line = finding.location.span.line if finding.location else None
    hint = finding.hint
    if finding.fix:
        hint += f"; `mpikit lint --fix{'' if finding.fix.safe else ' --unsafe-fixes'}` does that"
    return Remark(kind, finding.rule, finding.message, hint, file, line, finding.job)


class MigratedJob(NamedTuple):
    """Where a file's jobs cannot be told apart, as in a template, one stands for all."""

    state: State
    remarks: Sequence[Remark] = ()
    name: str = ""
    shape: Shape | None = None

    @property
    def needs_review(self) -> bool:
        doubts = (remark.kind in (RemarkKind.LOSSY, RemarkKind.REVIEW) for remark in self.remarks)
        return self.state is State.MIGRATED and any(doubts)


class MigratedFile(NamedTuple):
    name: str
    jobs: Sequence[MigratedJob] = ()
    patches: Sequence[Remark] = ()
    """What a kustomization has that no longer fits."""

    @property
    def changes(self) -> bool:
        return any(job.state is State.MIGRATED for job in self.jobs)


class Group(NamedTuple):
    """Remarks that say the same of different places."""

    first: Remark
    places: list[str]


class Migration(NamedTuple):
    target: Shape
    files: Sequence[MigratedFile]
    written: bool

    @property
    def jobs(self) -> list[MigratedJob]:
        return [job for file in self.files for job in file.jobs]

    @property
    def totals(self) -> Counter[State]:
        return Counter(job.state for job in self.jobs)

    @property
    def to_review(self) -> int:
        return sum(job.needs_review for job in self.jobs)

    @property
    def changed_files(self) -> list[str]:
        return [file.name for file in self.files if file.changes]

    def failed(self, *, check: bool, fail_on_skipped: bool) -> bool:
        """Tell whether work remains. A `check` also counts what is left to a person."""
        totals = self.totals
        return bool(
            totals[State.REFUSED]
            or (totals[State.MIGRATED] and not self.written)
            or (totals[State.SKIPPED] and fail_on_skipped)
            or (check and any(remark.kind is RemarkKind.MANUAL for remark in self.remarks))
        )

    @property
    def remarks(self) -> list[Remark]:
        """A patch is met both as a file and through its kustomizations, and is told of once."""
        patches = dict.fromkeys(remark for file in self.files for remark in file.patches)
        told = {abspath(remark.file) for remark in patches}
        own = (remark for job in self.jobs for remark in job.remarks)
        news = (r for r in own if r.kind is not RemarkKind.MANUAL or abspath(r.file) not in told)
        return [*news, *patches]


def grouped(remarks: Iterable[Remark]) -> dict[RemarkKind, list[Group]]:
    """Group remarks by kind, and within a kind by topic and wording."""
    groups: dict[tuple[str, ...], Group] = {}
    for remark in remarks:
        wording = remark.topic, remark.message, remark.hint, remark.kind
        groups.setdefault(wording, Group(remark, [])).places.append(remark.place)
    by_kind = defaultdict(list)
    for _, group in sorted(groups.items()):
        by_kind[group.first.kind].append(group)
    return {kind: by_kind[kind] for kind in RemarkKind if kind in by_kind}

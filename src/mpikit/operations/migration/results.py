"""What became of a file and its jobs. It is plain data, which travels between processes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from os.path import abspath
from typing import NamedTuple

from mpikit.model.finding import Finding
from mpikit.model.placeholder import as_written
from mpikit.model.shape import Shape, shape_of
from mpikit.model.wording import file_and_line
from mpikit.sources import Source
from mpikit.text.errors import EditError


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
        return file_and_line(self.file, self.line)


def remark_on(finding: Finding, kind: RemarkKind, file: str) -> Remark:
    line = finding.location.span.line if finding.location else None
    hint = as_written(finding.hint)
    if finding.fix:
        hint += "" if hint.endswith("?") else ";"
        hint += f" `mpikit lint --fix{'' if finding.fix.safe else ' --unsafe-fixes'}` does that"
    return Remark(kind, finding.rule, as_written(finding.message), hint, file, line, finding.job)


class MigratedJob(NamedTuple):
    """Where a file's jobs cannot be told apart, as in a template, one stands for all."""

    state: State
    remarks: Sequence[Remark] = ()
    name: str = ""
    shape: Shape | None = None

    @staticmethod
    def of(source: Source, state: State, remarks: Sequence[Remark] = ()) -> "MigratedJob":
        return MigratedJob(state, remarks, source.name, shape_of(source.manifest))

    @property
    def needs_review(self) -> bool:
        doubts = (remark.kind in (RemarkKind.LOSSY, RemarkKind.REVIEW) for remark in self.remarks)
        return self.state is State.MIGRATED and any(doubts)


class MigratedFile(NamedTuple):
    name: str
    jobs: Sequence[MigratedJob] = ()
    patches: Sequence[Remark] = ()
    """What there is to say of a kustomization and its patches."""
    follows: bool = False
    """Whether it changes for the sake of jobs in other files, as a kustomization does."""

    @property
    def changes(self) -> bool:
        return self.follows or any(job.state is State.MIGRATED for job in self.jobs)

    def with_remarks(self, remarks: Iterable[Remark]) -> "MigratedFile":
        """Add to what is said of its first migrated job."""
        jobs = list(self.jobs)
        at, job = next(each for each in enumerate(jobs) if each[1].state is State.MIGRATED)
        jobs[at] = job._replace(
            remarks=[*job.remarks, *(r._replace(job=job.name) for r in remarks)]
        )
        return self._replace(jobs=jobs)

    def not_written(self, error: EditError) -> "MigratedFile":
        words = error.reason, error.hint, error.file, error.line
        return self.held_back(Remark(RemarkKind.REFUSED, "not-written", *words))

    def held_back(self, *reasons: Remark) -> "MigratedFile":
        """Return the file as it stands if none of its changes is made after all."""
        jobs = [
            job._replace(state=State.REFUSED, remarks=[r._replace(job=job.name) for r in reasons])
            if job.state is State.MIGRATED
            else job
            for job in self.jobs
        ]
        return MigratedFile(self.name, jobs)


class Group(NamedTuple):
    """Remarks that say the same of different places."""

    first: Remark
    places: list[str]


class Migration(NamedTuple):
    target: Shape
    files: Sequence[MigratedFile]
    written: bool
    stopped_by: BaseException | None = None
    """What ended the run early. The caller raises it once it has told of the files so far."""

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
        by_kind[group.first.kind].append(group._replace(places=list(dict.fromkeys(group.places))))
    return {kind: by_kind[kind] for kind in RemarkKind if kind in by_kind}

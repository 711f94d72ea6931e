"""What the public functions return and raise. Later releases may add attributes."""

from dataclasses import dataclass, field
from typing import Any, Literal

from mpikit import policies
from mpikit.model.errors import MpikitError
from mpikit.model.wording import with_hint


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem. It has a place only if it was found in a file; lines count from 1."""

    rule: str
    severity: Literal["error", "warning", "hint"]
    message: str
    hint: str
    path: tuple[str | int, ...]
    """The keys and list indexes that lead to the field at fault."""
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        return f"{place}{self.severity}[{self.rule}] {with_hint(self.message, self.hint)}"


@dataclass(frozen=True, kw_only=True)
class Note:
    """What a conversion did (`exact`), cannot check (`review`) or cannot carry (`lossy`)."""

    grade: Literal["exact", "review", "lossy"]
    topic: str
    message: str
    hint: str
    path: tuple[str | int, ...]


@dataclass(frozen=True, kw_only=True)
class Conversion:
    manifest: dict[str, Any]
    notes: tuple[Note, ...]


@dataclass(frozen=True, kw_only=True)
class ResolvedJob:
    """`roles`, `total` and `decisions` are as `mpikit resolve --format json` prints them."""

    workers: int
    slots_per_worker: int
    roles: dict[str, Any]
    total: dict[str, dict[str, str]]
    decisions: list[dict[str, Any]]
    findings: tuple[Finding, ...]
    """Warnings and hints, such as a value that was clamped."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Whether a cluster can run a job. The texts are for people, and their wording may change."""

    verdict: Literal["fits", "may-fit", "later", "never", "unknown"]
    workers: int
    placed_workers: int | None
    """How many would be bound to a node now; None if that cannot be told."""
    reasons: tuple[str, ...]
    suggestions: tuple[str, ...]
    """Changes that were each tried, and make the job fit."""
    not_checked: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class MigratedJob:
    file: str
    name: str
    shape: str | None
    """The one that it had; None where that cannot be told."""
    state: Literal["migrated", "current", "skipped", "refused"]
    to_review: bool


@dataclass(frozen=True, kw_only=True)
class MigrationNote:
    """Why a job was refused or skipped, or what became of it. Lines are those before the run."""

    kind: Literal["refused", "lossy", "review", "manual", "skipped", "exact"]
    topic: str
    message: str
    hint: str
    file: str
    line: int | None
    job: str


@dataclass(frozen=True, kw_only=True)
class Migration:
    target: str
    written: bool
    """False for a dry run, in which the rest says what would be done."""
    failed: bool
    """Whether the command would exit with 1; for a dry run, the command with `--check`."""
    changed_files: tuple[str, ...]
    diff: str
    jobs: tuple[MigratedJob, ...]
    notes: tuple[MigrationNote, ...]


@dataclass(frozen=True, eq=False)
class Policy:
    """A platform's policy, from `load_policy`. It is only for passing on."""

    _loaded: policies.Policy = field(repr=False)


class InvalidJobError(MpikitError):
    """The job is invalid, unfinished or rejected by the policy, and `findings` say why."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))

"""Fit: whether a cluster can give each job what it gets."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mpikit.fitting.judging import Fit, judge
from mpikit.fitting.snapshot import Snapshot
from mpikit.fitting.verdicts import RULES, Verdict
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, value_at
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.job import Job
from mpikit.model.report import CheckedJob, Report
from mpikit.operations.applicant import applicant_of, open_questions, refuse_invalid_pods
from mpikit.operations.catalog import MANUALS
from mpikit.operations.configuration import Configuration
from mpikit.operations.resolve import ResolvedFile, ResolvedJob

_ADVICE = {
    Verdict.NEVER: "change the job, or ask for the nodes or the quota that it needs",
    Verdict.LATER: "wait for the other work, or make the job smaller",
    Verdict.MAY_FIT: "leave the scheduler no wrong choice, as with a nodeSelector",
    Verdict.UNKNOWN: "check this yourself, or add what is missing to the snapshot",
}
_ELSEWHERE = "any namespace but default, for a job that names none; --namespace gives one"


class FittedJob(NamedTuple):
    job: ResolvedJob
    fit: Fit
    fails: bool

    def findings(self) -> list[Finding]:
        """Return one for each reason, in a few words and at its place."""
        severity = Severity.ERROR if self.fails else Severity.WARNING
        return [
            self.job.source.located(
                Finding(RULES[self.fit.verdict], severity, r.message, path=r.path)
            )
            for r in self.fit.reasons
        ]

    def summary(self) -> list[Finding]:
        """Return all of it as one finding, for a review; or none, if the job fits."""
        fit = self.fit
        if fit.verdict is Verdict.FITS:
            return []
        hint = f"it would fit with {'; or with '.join(fit.suggestions)}" if fit.suggestions else ""
        message = f"{fit.headline}: {'; '.join(map(str, fit.reasons))}"
        return [self.findings()[0]._replace(message=message, hint=hint or _ADVICE[fit.verdict])]


class Fitting(NamedTuple):
    jobs: list[FittedJob]
    findings: list[Finding]
    """About the files and the manifests, rather than the cluster."""
    skipped: list[Skipped]
    files: int
    fail_on_skipped: bool

    def report(self) -> Report:
        found = [*self.findings, *(finding for job in self.jobs for finding in job.summary())]
        starts = [(each.job.source, each.job.source.locate(())) for each in self.jobs]
        return Report(
            sorted(found, key=lambda finding: finding.location or ()),
            self.skipped,
            [CheckedJob(start.file, job.name, line=start.span.line) for job, start in starts],
            files=self.files,
            rules=MANUALS,
            fail_on_skipped=self.fail_on_skipped,
        )


def fit_files(
    files: Sequence[ResolvedFile],
    configuration: Configuration,
    snapshot: Snapshot,
    fail_on: Verdict = Verdict.NEVER,
) -> Fitting:
    """Each job is judged alone, as if none of the others were submitted."""
    findings = [
        each for file in files for each in file.findings if each.severity is not Severity.HINT
    ]
    jobs = []
    for file in files:
        companions = set(_companions(file))
        for job in file.jobs:
            try:
                fit = fit_job(
                    job.source.manifest, job.resolution.job, configuration, snapshot, companions
                )
            except InvalidJobError as error:
                findings += map(job.source.located, error.findings)
            else:
                jobs.append(FittedJob(job, fit, fit.verdict.fails(fail_on)))
    skipped = [each for file in files for each in file.skipped]
    return Fitting(jobs, findings, skipped, len(files), configuration.fail_on_skipped)


def _companions(file: ResolvedFile) -> Iterator[tuple[str, str]]:
    for document in file.file.documents:
        kind = str(value_at(document.data, ("kind",)))
        yield kind, str(value_at(document.data, ("metadata", "name")))
        if kind == "ComputeDomain":  # Its controller makes the template.
            at = ("spec", "channel", "resourceClaimTemplate", "name")
            yield "ResourceClaimTemplate", str(value_at(document.data, at))


def fit_job(
    manifest: Object,
    resolved: Job,
    configuration: Configuration,
    snapshot: Snapshot,
    companions: Collection[tuple[str, str]] = (),
) -> Fit:
    """Raises `InvalidJobError` for a job that cannot be made into pods."""
    refuse_invalid_pods(manifest, resolved, configuration)
    if questions := list(open_questions(manifest, resolved)):
        return Fit(Verdict.UNKNOWN, resolved.known_workers or 0, reasons=questions)
    fit = judge(applicant_of(resolved, configuration, companions), snapshot)
    has_namespace = resolved.namespace or configuration.settings.namespace
    return fit if has_namespace else fit._replace(not_checked=[_ELSEWHERE, *fit.not_checked])

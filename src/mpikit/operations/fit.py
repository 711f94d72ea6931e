"""Fit: whether a cluster can give each job what it gets."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mpikit.fitting.applicant import Applicant, Member
from mpikit.fitting.judging import Fit, judge
from mpikit.fitting.objects import from_json
from mpikit.fitting.objects.pods import PodSpec
from mpikit.fitting.snapshot import Snapshot
from mpikit.fitting.trial import Answer, Reason
from mpikit.fitting.verdicts import RULES, Verdict
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import FieldPath, Object, format_path, leaves, value_at
from mpikit.model.finding import Finding, Severity, Skipped
from mpikit.model.job import Job, Replicas, Role
from mpikit.model.placeholder import has_placeholder
from mpikit.model.report import CheckedJob, Report
from mpikit.operations.catalog import MANUALS
from mpikit.operations.configuration import Configuration
from mpikit.operations.render import render_job
from mpikit.operations.resolve import ResolvedFile, ResolvedJob
from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.kinds import BATCH_JOB, POD
from mpikit.pods.names import Names

_BESIDE_THE_POINT = {
    *("args", "command", "env", "envFrom", "image", "imagePullPolicy", "imagePullSecrets"),
    *("lifecycle", "livenessProbe", "readinessProbe", "startupProbe", "volumeMounts", "workingDir"),
}
_ADVICE = {
    Verdict.NEVER: "change the job, or ask for the nodes or the quota that it needs",
    Verdict.LATER: "wait for the other work, or make the job smaller",
    Verdict.MAY_FIT: "leave the scheduler no wrong choice, as with a nodeSelector",
    Verdict.UNKNOWN: "check this yourself, or add what is missing to the snapshot",
}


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
                fit = fit_job(job.resolution.job, configuration, snapshot, companions)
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
    resolved: Job,
    configuration: Configuration,
    snapshot: Snapshot,
    companions: Collection[tuple[str, str]] = (),
) -> Fit:
    """Raises `InvalidJobError` for a job that cannot be made into pods."""
    workers = resolved.known_workers or 0
    if unfilled := list(_unfilled(resolved)):
        return Fit(Verdict.UNKNOWN, workers, reasons=unfilled)
    sample = resolved._replace(sizing=Replicas(min(workers, 1)))  # Workers are alike.
    objects = {each["kind"]: each for each in render_job(sample, configuration, RenderOptions())}
    launcher, worker = objects[BATCH_JOB.name], objects.get(POD.name)
    applicant = Applicant(
        name=Names.of(resolved.metadata).job,
        namespace=launcher["metadata"]["namespace"],
        labels=resolved.metadata.get("labels") or {},
        launcher=_member(resolved.launcher, 1, launcher["spec"]["template"]),
        worker=_member(resolved.worker, workers, worker) if resolved.worker and worker else None,
        workers_at=resolved.path_of("workers" if "workers" in resolved.origins else "total"),
        waits_for_workers=resolved.waits_for_workers is True,
        priority_class=(resolved.run_policy.scheduling_policy or {}).get("priorityClass") or "",
        is_stored="uid" in resolved.metadata,
        companions=companions,
    )
    return judge(applicant, snapshot)


def _member(role: Role, pods: int, template: Object) -> Member:
    return Member(role.name, pods, from_json(template["spec"], PodSpec), template, role.at)


def _unfilled(job: Job) -> Iterator[Reason]:
    """Yield the placeholders in fields that the cluster would go by."""
    metadata = {key: job.metadata.get(key) for key in ("namespace", "labels")}
    values = [
        (path, value)
        for path, value in leaves(metadata, ("metadata",))
        if path[1] == "namespace" or str(path[-1]).startswith("kueue.")
    ]
    for role in job.roles:
        values += (each for each in leaves(role.pod, (*role.at, "spec")) if _bears_on_fit(each[0]))
    for path, value in values:
        if has_placeholder(value) or has_placeholder(path[-1]):
            field = format_path(path[-2:])
            yield Reason(Answer.UNSURE, f"{field} is not filled in yet: {value}", path)


def _bears_on_fit(path: FieldPath) -> bool:
    if "volumes" in path:
        return path[-1] == "claimName"
    return _BESIDE_THE_POINT.isdisjoint(path) and not ("containers" in path and path[-1] == "name")

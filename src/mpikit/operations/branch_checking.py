"""Judging every branch of a job with a function that judges one job."""

from collections.abc import Callable, Sequence

from mpikit.model.finding import Finding, Severity
from mpikit.model.sizing import UNKNOWN_VALUE
from mpikit.sources import Source
from mpikit.text.templates.agreement import agreed
from mpikit.text.templates.template import Choice


def variant_of(source: Source, choice: Choice) -> Source | None:
    """Return a template's job under other conditions, in the same surroundings."""
    assert source.variants
    job = source.variants.under(choice)
    return job and source.variants.outward(job)._replace(context=source.context)


def across_branches(source: Source, judge: Callable[[Source], Sequence[Finding]]) -> list[Finding]:
    """Return the findings that hold, each once and located. Each path is of some variant."""
    variants = source.variants
    assert variants
    by_manifest: dict[str, Sequence[Finding]] = {}

    def judged(job: Source) -> Sequence[Finding]:
        """Many variants differ only in other documents of the file."""
        if (key := repr(job.manifest)) not in by_manifest:
            by_manifest[key] = judge(job)
        return by_manifest[key]

    def in_template(choice: Choice) -> list[Finding] | None:
        inner, job = variants.under(choice), variant_of(source, choice)
        if inner is None or job is None:
            return None
        return [inner.located(each) for each in judged(job) if not _is_tally(each)]

    findings = list(filter(_is_tally, judged(source)))
    for choice, finding in agreed(variants.template, in_template):
        findings.append(
            (variant_of(source, choice) or source).located(finding._replace(location=None))
        )
    return findings


def _is_tally(finding: Finding) -> bool:
    """Every variant says how much of it is unknown, and the first one speaks for the job."""
    return finding.rule == UNKNOWN_VALUE and finding.severity is Severity.HINT

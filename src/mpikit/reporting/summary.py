"""The sentences that several formats share: what was checked, found and left out."""

from mpikit.model.finding import Finding, Severity
from mpikit.model.report import Report
from mpikit.model.wording import counted, with_hint


def verdict(report: Report) -> str:
    """Say what was checked and found. A run that skipped something never reads as a clean pass."""
    files = counted(report.files, "file")
    partly = sum(bool(job.partly) for job in report.jobs)
    if report.jobs:
        in_part = f" ({partly:,} only in part)" if partly else ""
        scope = f"Checked {counted(len(report.jobs), 'job')}{in_part} in {files}"
    elif report.skipped or report.findings:
        scope = f"Checked no job in {files}"
    else:
        return f"No MPIJob found in {files}."

    if report.skipped:
        scope += f", skipped {len(report.skipped):,}"
    totals = [counted(total, kind) for kind in Severity if (total := report.total(kind))]
    if totals:
        return f"{scope}: {', '.join(totals)}."
    if not report.jobs:
        return f"{scope}."
    new = " new" if report.baselined else ""
    caveat = " in what was checked" if report.skipped or partly else ""
    return f"{scope}: no{new} problems{caveat}."


def remarks(report: Report) -> list[str]:
    """Say what the list of findings does not show, and what can be done about the rest."""
    fixes = [finding.fix for finding in report.findings if finding.fix]
    safe = sum(fix.safe for fix in fixes)
    more = " more" if safe else ""
    templates = [job for job in report.jobs if job.unknown]
    unknown, values = sum(job.unknown for job in templates), sum(job.values for job in templates)
    sentences = (
        (unknown, f"In templates, {unknown:,} of {counted(values, 'value')} could not be known."),
        (report.fixed, f"Fixed {counted(report.fixed, 'finding')}."),
        (report.baselined, f"The baseline holds {counted(report.baselined, 'known finding')}."),
        (report.hidden_hints, f"--hints shows {counted(report.hidden_hints, 'hint')}."),
        (safe, f"--fix repairs {safe:,}."),
        (len(fixes) - safe, f"--fix --unsafe-fixes repairs {len(fixes) - safe:,}{more}."),
    )
    return [sentence for number, sentence in sentences if number]


def described(finding: Finding) -> str:
    """Say all of a finding in one string, for tools that have one field for it."""
    job = f" (job {finding.job})" if finding.job else ""
    return with_hint(finding.message, finding.hint) + job

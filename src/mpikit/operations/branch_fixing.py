"""One round of fixes to a job in a template."""

from collections.abc import Sequence

from mpikit.linting.fixes import independent_fixes
from mpikit.model.edit import Change, apply_fixes
from mpikit.model.fields import same
from mpikit.model.finding import Finding
from mpikit.operations.branch_changes import as_one_change, in_each_branch
from mpikit.operations.checking import analyse
from mpikit.operations.configuration import Configuration
from mpikit.schemas import with_written_text
from mpikit.sources import Source
from mpikit.text.templates.template import Choice


def fix_branches(
    source: Source, configuration: Configuration, findings: Sequence[Finding], unsafe: bool
) -> tuple[Change | None, int]:
    """Return the change and the number of fixes. Each variant has its own paths for a finding."""
    wanted = {
        (each.rule, each.location)
        for each in findings
        if each.fix and each.fix.edits and (unsafe or each.fix.safe)
    }
    if not wanted:
        return None, 0
    changes: dict[Choice, Change | None] = {}
    made = set()
    outcomes = in_each_branch(
        source, configuration, lambda job: analyse(job, configuration).findings
    )
    for choice, outcome in outcomes.items():
        changes[choice] = None
        if outcome:
            job, found = outcome
            located = (with_written_text(job.located(each)) for each in found if each.fix)
            own = [each for each in located if (each.rule, each.location) in wanted]
            fixes = list(independent_fixes(own, unsafe))
            change = apply_fixes(job.manifest, fixes)
            if not same(change.data, job.manifest):
                changes[choice] = change
                made |= {(each.rule, each.location) for each in own if each.fix in fixes}
    return as_one_change(source, changes), len(made)

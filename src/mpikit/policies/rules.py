"""The platform's own checks: from each expression's verdict on a job to a finding."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from mpikit.model.errors import missing_extra
from mpikit.model.fields import FieldPath, Object, leaves, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.footprint import SECTIONS, unknown_amounts
from mpikit.model.job import Job
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.policies.expressions import evaluator, fault_in, fields_needed, names, reads
from mpikit.policies.view import source_of, view_of

BROKEN = declare(
    "policy-rule",
    Severity.ERROR,
    """The job breaks one of the platform's own rules.

    The message begins with the rule's name. Its severity is the one that the policy gives it.
    """,
)
NOT_EVALUATED = declare(
    "policy-rule-error",
    Severity.ERROR,
    """One of the platform's own rules could not be evaluated, which never counts as a pass.

    Most often the rule reads a key that this job does not have. It is only a warning where a
    placeholder or a missing namespace keeps the answer open until the job is applied.
    """,
)


_MAX_SUSPECTS = 16
_SCRIPTS = ("command", "args", "env")
_WAY_OUT = "fill in the job's placeholders, and pass --namespace if it names none"


class PolicyRule(NamedTuple):
    name: str
    require: str
    message: str
    severity: Severity
    place: str


def compile_fault(rule: PolicyRule) -> str | None:
    """Say why a rule can never be evaluated, if it cannot."""
    try:
        return fault_in(rule.require)
    except ImportError:
        raise missing_extra("cel", f"{rule.place}: a policy with rules") from None


def check_rules(
    rules: Sequence[PolicyRule], job: Job, namespace: str | None, placeholders: bool
) -> list[Finding]:
    view = view_of(job, namespace, {each for rule in rules for each in fields_needed(rule.require)})
    evaluate = evaluator(view)
    findings = []
    for rule in rules:
        verdict = evaluate(rule.require)
        if verdict is True:
            continue
        at = _cause(rule, job, view)
        doubt = next(_unfilled(rule, job, view), None) if placeholders else None
        if doubt := doubt or (None if verdict is False else _absent(rule, view)):
            message = f"rule {rule.name} ({rule.place}) cannot be decided: {doubt}"
            findings.append(Finding(NOT_EVALUATED, Severity.WARNING, message, _WAY_OUT, at))
        elif verdict is False:
            message = f"{rule.name}: {rule.message or 'the job breaks this rule'}"
            hint = f"{rule.place} requires {' '.join(rule.require.split())}"
            findings.append(Finding(BROKEN, rule.severity, message, hint, at))
        else:
            message = f"rule {rule.name} ({rule.place}) could not be evaluated: {verdict}"
            findings.append(Finding(NOT_EVALUATED, Severity.ERROR, message, _advice(verdict), at))
    return findings


def _cause(rule: PolicyRule, job: Job, view: Object) -> FieldPath:
    """Return the first container that breaks the rule alone, else the first field that it reads."""
    read = reads(rule.require)

    def holds_for(*containers: Object) -> bool:
        return evaluator({**view, "containers": list(containers)})(rule.require) is True

    if ("containers", None) in read and holds_for():
        places = (at for role in job.roles for at, _ in role.containers())
        for at, container in islice(zip(places, view["containers"], strict=False), _MAX_SUSPECTS):
            if not holds_for(container):
                named = [key for key in container if key != "role" and names(rule.require, key)]
                # A name mostly picks the containers that the rule is about.
                key = next((key for key in named if key != "name"), "name")
                return (*at, "resources", key) if key in SECTIONS else (*at, key)
    return source_of(job, *read[0]) if read else ("metadata", "name")


def _unfilled(rule: PolicyRule, job: Job, view: Object) -> Iterator[str]:
    """Name the placeholders that the rule may have read."""
    for field, below in reads(rule.require):
        if field == "total":  # It leaves out the amounts that are not known.
            values = [each for role in job.roles for each in unknown_amounts(role)]
        else:
            values = list(leaves(value_at(view, (field, below) if below else (field,))))
        for path, value in values:
            keys = [step for step in path if isinstance(step, str)]
            # In a script, a variable is the shell's and stays as it is.
            is_open = has_placeholder(value) and not any(key in _SCRIPTS for key in keys)
            if is_open and (not keys or names(rule.require, keys[-1])):
                yield f"{value} is not filled in yet"


def _absent(rule: PolicyRule, view: Object) -> str | None:
    """In a cluster every job has a namespace, and one without a size is refused anyway."""
    missing = (field for field, _ in reads(rule.require) if field not in view)
    return next((f"job.{field} is not known" for field in missing), None)


def _advice(fault: str) -> str:
    if "budget" in fault:
        return "a rule may loop 10,000 times in all; simplify the rule or the job"
    if "out of memory" in fault:
        return "simplify the rule, so that it builds no huge strings or lists"
    if "overload" in fault:
        return "quantities are doubles and counts are ints: write 2.0, or double(job.workers)"
    return "state the value in the job, or guard the rule with has() or `in`"

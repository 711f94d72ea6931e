"""From a policy file to a `Policy`, in which every term knows its line."""

from collections.abc import Iterator

from mpikit.model.errors import MpikitError
from mpikit.model.fields import FieldPath, Json
from mpikit.model.finding import Severity
from mpikit.model.footprint import SECTIONS
from mpikit.model.job import RoleName
from mpikit.model.terms import Key, Term
from mpikit.policies import document as models
from mpikit.policies.consistency import contradictions
from mpikit.policies.policy import Policy
from mpikit.policies.rules import PolicyRule, compile_fault
from mpikit.policies.scopes import Scope
from mpikit.policies.validation import Mistake, Section, located, only_document, validated
from mpikit.text import Document, TextFile

_NOT_TERMS = ("version", "scopes", "rules", "name", "match")


def policy_from(source: TextFile) -> Policy:
    document = only_document(source)
    if document is None:
        raise MpikitError(f"{source.name}:1: the policy is empty; it needs at least `version: 1`")
    if isinstance(document.data, dict) and "kind" in document.data:
        raise MpikitError(
            f"{document.locate(('kind',))}: this is a Kubernetes object, not a policy; "
            "`mpikit policy import` makes one from a LimitRange or a ResourceQuota"
        )
    model = validated(document, models.PolicyDocument)
    scopes = [_scope(document, model, (), "")]
    scopes += [_matching(document, scope, index) for index, scope in enumerate(model.scopes)]
    rules = [_rule(document, rule, index) for index, rule in enumerate(model.rules)]
    if mistakes := [*_in_names_and_matches(model), *contradictions(scopes), *_in_rules(rules)]:
        raise located(document, mistakes)
    return Policy(source.name, scopes, rules)


def _matching(document: Document, model: models.Scope, index: int) -> Scope:
    match = model.match
    return _scope(document, model, ("scopes", index), model.name or f"#{index + 1}")._replace(
        namespaces=tuple(match.namespaces),
        names=tuple(match.names),
        labels=tuple(match.labels.items()),
        roles=tuple(map(RoleName, match.roles or RoleName)),
    )


def _scope(document: Document, model: models.Layer, at: FieldPath, name: str) -> Scope:
    terms: dict[Key, Term] = {}
    paths: dict[Key, FieldPath] = {}
    for path, value in _stated(model, ()):
        location = document.locate(at + path)
        for key in _keys(path, value, model):
            terms[key] = Term(value, location.file, location.span.line, name)
            paths[key] = at + path
    return Scope(terms, paths, name)


def _stated(value: Json, path: FieldPath) -> Iterator[tuple[FieldPath, Json]]:
    """Yield the values that the file states, with their paths below the scope."""
    if isinstance(value, Section):
        for name, field in type(value).model_fields.items():
            if name in value.model_fields_set and name not in _NOT_TERMS:
                yield from _stated(getattr(value, name), (*path, field.alias or name))
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step), item
    else:
        yield path, value


def _keys(path: FieldPath, value: Json, model: models.Layer) -> list[Key]:
    *group, last = map(str, path)
    if isinstance(path[-1], int):  # An entry of a `required` list.
        return [(*group, value)]
    if group != ["jobMax"] or last in models.COUNTS:
        return [(*group, last)]
    section, _, resource = last.partition(".")
    if section in SECTIONS:
        return [("jobMax", section, resource)]
    return [("jobMax", each, last) for each in SECTIONS if f"{each}.{last}" not in model.job_max]


def _rule(document: Document, model: models.Rule, index: int) -> PolicyRule:
    location = document.locate(("rules", index, "require"))
    place = f"{location.file}:{location.span.line}"
    return PolicyRule(model.name, model.require, model.message, Severity(model.severity), place)


def _in_names_and_matches(model: models.PolicyDocument) -> Iterator[Mistake]:
    for key, entries in (("scopes", model.scopes), ("rules", model.rules)):
        first: dict[str, int] = {}
        for index, name in enumerate(entry.name for entry in entries):
            if name and first.setdefault(name, index) != index:
                yield Mistake((key, index, "name"), f"{name!r} is taken; give each its own name")
    for index, scope in enumerate(model.scopes):
        if not scope.match.model_fields_set:
            message = "this matches every job; name namespaces, names, labels or roles"
            yield Mistake(("scopes", index, "match"), message)


def _in_rules(rules: list[PolicyRule]) -> Iterator[Mistake]:
    for index, rule in enumerate(rules):
        if fault := compile_fault(rule):
            yield Mistake(
                ("rules", index, "require"), f"rule {rule.name} does not compile: {fault}"
            )

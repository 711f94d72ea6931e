"""A sound policy as plain JSON, from which it comes back without being validated again."""

from mpikit.model.fields import Json
from mpikit.model.finding import Severity
from mpikit.model.job import RoleName
from mpikit.model.quantity import Notation, Quantity
from mpikit.model.terms import Term
from mpikit.policies.policy import Policy
from mpikit.policies.rules import PolicyRule
from mpikit.policies.scopes import Scope


def as_json(policy: Policy) -> Json:
    return policy.file, list(map(_scope_as_json, policy.scopes)), policy.rules


def from_json(data: Json) -> Policy:
    file, scopes, rules = data
    requirements = (PolicyRule(*rule) for rule in rules)
    return Policy(
        file,
        list(map(_scope, scopes)),
        [each._replace(severity=Severity(each.severity)) for each in requirements],
    )


def _scope_as_json(scope: Scope) -> Json:
    terms = [(key, _value_as_json(value), *rest) for key, (value, *rest) in scope.terms.items()]
    return terms, scope.name, scope.namespaces, scope.names, scope.labels, scope.roles


def _scope(data: Json) -> Scope:
    terms, name, namespaces, names, labels, roles = data
    return Scope(
        {tuple(key): Term(_value(value), *rest) for key, value, *rest in terms},
        {},
        name,
        tuple(namespaces),
        tuple(names),
        tuple((key, pattern) for key, pattern in labels),
        tuple(map(RoleName, roles)),
    )


def _value_as_json(value: object) -> Json:
    return [value.nanos, value.notation.value] if isinstance(value, Quantity) else value


def _value(data: Json) -> object:
    return Quantity(data[0], Notation(data[1])) if isinstance(data, list | tuple) else data

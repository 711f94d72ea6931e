"""A policy that has been read and found sound."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from mpikit.model.fields import Json, Object, value_at
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Job, RoleName
from mpikit.model.manual import declare
from mpikit.model.placeholder import has_placeholder
from mpikit.model.settings import Settings
from mpikit.model.terms import Terms
from mpikit.policies.rules import PolicyRule, check_rules
from mpikit.policies.scopes import Scope

SCOPE_SKIPPED = declare(
    "policy-scope-skipped",
    Severity.WARNING,
    """Some of the policy's scopes could not be evaluated, so the cluster may answer otherwise.

    A job that names no namespace gets one when it is applied: pass it as `--namespace`. A
    placeholder in a name or a label has the same effect on the scopes that match on it.
    """,
)


_MAX_REMEMBERED = 1024


class Ruling(NamedTuple):
    """What a policy says to one job."""

    terms: Mapping[RoleName, Terms]
    namespace: str | None
    findings: tuple[Finding, ...] = ()


class Policy:
    def __init__(self, file: str, scopes: Sequence[Scope], rules: Sequence[PolicyRule]) -> None:
        """`scopes` begin with the top level."""
        self.file = file
        self.scopes = tuple(scopes)
        self.rules = tuple(rules)
        self._merged: dict[tuple[int, ...], dict[RoleName, Terms]] = {}

    @cached_property
    def without_rules(self) -> "Policy":
        """Rules set no values, and take longer than all the rest."""
        return Policy(self.file, self.scopes, ())

    def settings(self, base: Settings, manifest: Json = None) -> Settings:
        """Fill in what `base` leaves open. The scopes count only if a manifest is given."""
        ruling = self.select(_metadata(manifest), base.namespace)
        stated = ruling.terms[RoleName.WORKER].under("processing")
        processing = {key: term.value for key, term in stated.items()}
        return base._replace(
            units_per_node=base.units_per_node or processing.get("unitsPerNode"),
            processing_resource=base.processing_resource or processing.get("resource"),
        )

    def select(
        self, metadata: Object, fallback_namespace: str | None, placeholders: bool = False
    ) -> Ruling:
        namespace = metadata.get("namespace")
        if not namespace or not isinstance(namespace, str) or has_placeholder(namespace):
            namespace = fallback_namespace
        answers = [scope.matches(metadata, namespace, placeholders) for scope in self.scopes]
        terms = self._terms(tuple(index for index, answer in enumerate(answers) if answer))
        skipped = [s for s, answer in zip(self.scopes, answers, strict=True) if answer is None]
        return Ruling(terms, namespace, (self._skipped(skipped, namespace),) if skipped else ())

    def check_rules(self, job: Job, namespace: str | None, placeholders: bool) -> list[Finding]:
        return check_rules(self.rules, job, namespace, placeholders) if self.rules else []

    def _terms(self, matched: tuple[int, ...]) -> dict[RoleName, Terms]:
        if terms := self._merged.get(matched):
            return terms
        scopes = [self.scopes[index] for index in matched]
        terms = {role: Terms(s.terms for s in scopes if role in s.roles) for role in RoleName}
        if len(self._merged) < _MAX_REMEMBERED:
            self._merged[matched] = terms
        return terms

    def _skipped(self, scopes: list[Scope], namespace: str | None) -> Finding:
        if namespace is None and any(scope.namespaces for scope in scopes):
            cause, hint = "the job's namespace is not known", "set it, or pass --namespace"
        else:
            cause, hint = "a name or a label is not filled in yet", "substitute it first"
        names = ", ".join(scope.name for scope in scopes)
        message = f"{cause}, so these scopes of {self.file} were not evaluated: {names}"
        return Finding(SCOPE_SKIPPED, Severity.WARNING, message, hint, ("metadata", "namespace"))


def _metadata(manifest: Json) -> Object:
    """This is read before the manifest is validated, so no type can be trusted."""
    metadata = value_at(manifest, ("metadata",))
    if not isinstance(metadata, dict):
        return {}
    return metadata if isinstance(metadata.get("labels"), dict) else {**metadata, "labels": {}}

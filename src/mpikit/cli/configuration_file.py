"""The format of `.mpikit.yaml`."""

import os
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

import mpikit.linting.rules  # noqa: F401 (fills the registry)
from mpikit.cli.configuration import Configuration, PathIgnore
from mpikit.linting.rule import REGISTRY
from mpikit.linting.suppression import no_such_rule
from mpikit.model.finding import Severity
from mpikit.model.settings import Settings, V1Operator
from mpikit.policies.validation import Section, load_document


def _known_rule(name: str) -> str:
    if name not in REGISTRY:
        raise ValueError("; ".join(no_such_rule(name, REGISTRY)))
    return name


def _not_off(severity: object) -> object:
    if severity in (False, "off", "ignore"):
        raise ValueError("to turn a rule off, list it under `ignore`")
    return severity


RuleName = Annotated[str, AfterValidator(_known_rule)]
SeverityName = Literal["error", "warning", "hint"]


class IgnoreByPath(Section):
    paths: list[str] = Field(description="Patterns, as in .gitignore.")
    rules: list[RuleName] = Field(description="The rules that are off in those files.")


class ConfigurationFile(Section):
    """mpikit's settings for a repository. Paths start at this file's folder, and flags win."""

    version: Literal[1] = Field(1, description="The version of this format.")
    policy: str | None = Field(None, description="The policy file.")
    units_per_node: int | None = Field(
        None, ge=1, description="GPUs or other units on a node, for jobs that state only a total."
    )
    v1_operator: Literal["mpi-operator", "training-operator"] | None = Field(
        None, alias="v1Operator", description="Which operator ran the v1 jobs."
    )
    namespace: str | None = Field(None, description="The namespace of jobs that name none.")
    exclude: list[str] = Field([], description="Files that are not read, as in .gitignore.")
    partial: list[str] = Field([], description="Files whose jobs are patches, as in .gitignore.")
    served: list[Literal["v1alpha1", "v1alpha2", "v1", "v2beta1"]] | None = Field(
        None, min_length=1, description="The versions that the cluster serves."
    )
    select: list[RuleName] = Field([], description="Report only these rules.")
    ignore: list[RuleName] = Field([], description="Rules that are off.")
    ignore_by_path: list[IgnoreByPath] = Field([], description="Rules that are off in some files.")
    severities: dict[RuleName, Annotated[SeverityName, BeforeValidator(_not_off)]] = Field(
        {}, description="Another severity, by rule."
    )
    schemas: list[str] = Field([], description="JSON Schemas that every job must also satisfy.")
    baseline: str | None = Field(None, description="The file of known findings.")
    fail_on: SeverityName = Field("error", description="The lowest severity that fails lint.")
    fail_on_skipped: bool = Field(False, description="Whether a skipped file or job is a failure.")


def read_configuration(file: str) -> Configuration:
    written = load_document(file, ConfigurationFile)
    root = os.path.dirname(file) or "."

    def beside(path: str) -> str:
        return os.path.normpath(os.path.join(root, path))

    return Configuration(
        root=root,
        settings=Settings(
            units_per_node=written.units_per_node,
            v1_operator=V1Operator(written.v1_operator) if written.v1_operator else None,
            namespace=written.namespace,
        ),
        policy=None if written.policy is None else beside(written.policy),
        exclude=tuple(written.exclude),
        partial=tuple(written.partial),
        served=tuple(written.served) if written.served else None,
        select=tuple(written.select),
        ignore=tuple(written.ignore),
        ignore_by_path=tuple(
            PathIgnore(tuple(entry.paths), tuple(entry.rules)) for entry in written.ignore_by_path
        ),
        severities={rule: Severity(name) for rule, name in written.severities.items()},
        schemas=tuple(map(beside, written.schemas)),
        baseline=None if written.baseline is None else beside(written.baseline),
        fail_on=Severity(written.fail_on),
        fail_on_skipped=written.fail_on_skipped,
    )

"""The format of `.mpikit.yaml`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from mpikit.linting.suppression import no_such_rule
from mpikit.model.fields import Object
from mpikit.model.settings import parse_version
from mpikit.operations.catalog import MANUALS
from mpikit.policies.validation import Section, load_document
from mpikit.text import TextFile


def _known_rule(name: str) -> str:
    if name not in MANUALS:
        raise ValueError("; ".join(no_such_rule(name, MANUALS)))
    return name


def _not_off(severity: object) -> object:
    if severity in (False, "off", "ignore"):
        raise ValueError("to turn a rule off, list it under `ignore`")
    return severity


def _version(written: object) -> object:
    if written is not None:
        parse_version(written)
    return written


RuleName = Annotated[str, AfterValidator(_known_rule)]
SeverityName = Literal["error", "warning", "hint"]


class IgnoreByPath(Section):
    paths: list[str] = Field(description="Patterns, as in .gitignore.")
    rules: list[RuleName] = Field(description="The rules that are off in those files.")


class Chart(Section):
    path: str = Field(description="The chart's folder. List it again for another set of values.")
    values: list[str] = Field([], description="Values files, as for helm's --values.")
    set: list[Annotated[str, Field(pattern="=")]] = Field(
        [], description="KEY=VALUE settings, as for helm's --set."
    )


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
    open_mpi_version: Annotated[str | int | float | None, BeforeValidator(_version)] = Field(
        None, description="The release of Open MPI in the jobs' images, such as 4, 5 or 5.0.8."
    )
    namespace: str | None = Field(None, description="The namespace of jobs that name none.")
    exclude: list[str] = Field([], description="Files that are not read, as in .gitignore.")
    partial: list[str] = Field([], description="Files whose jobs are patches, as in .gitignore.")
    markers: list[Annotated[str, Field(pattern=r"[^*\s]")]] = Field(
        [], description="Text that is replaced before a job is submitted; * stands for a word."
    )
    render: bool = Field(False, description="Whether lint runs helm and kustomize.")
    charts: list[Chart] = Field([], description="The values that lint renders charts with.")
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


def stated_in(file: TextFile) -> Object:
    """Return what the file states, once that is found sound."""
    written = load_document(file, ConfigurationFile)
    return written.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)

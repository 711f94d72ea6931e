"""Jobs as the user's own kustomize or Helm builds them, located in the files they came from."""

from mpikit.sources.building.helm import build_chart, helm_template
from mpikit.sources.building.kustomize import build_kustomization
from mpikit.sources.building.programs import BuildError
from mpikit.sources.building.projects import Builder

__all__ = ["BuildError", "Builder", "build_chart", "build_kustomization", "helm_template"]

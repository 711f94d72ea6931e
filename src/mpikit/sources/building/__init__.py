"""Jobs as the user's own kustomize or Helm builds them, located in the files they came from."""

from mpikit.sources.building.helm import build_chart
from mpikit.sources.building.kustomize import build_kustomization
from mpikit.sources.building.projects import read_built

__all__ = ["build_chart", "build_kustomization", "read_built"]

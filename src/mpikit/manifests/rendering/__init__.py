"""Jobs as the user's own kustomize or Helm builds them, located in the files they came from."""

from mpikit.manifests.rendering.helm import render_chart
from mpikit.manifests.rendering.kustomize import render_kustomization
from mpikit.manifests.rendering.projects import read_rendered

__all__ = ["read_rendered", "render_chart", "render_kustomization"]

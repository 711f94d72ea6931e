"""Choosing what to render among the files that a search found."""

import os
from collections.abc import Sequence

from mpikit.model.fields import value_at
from mpikit.sources.building.helm import CHART_FILE, build_chart
from mpikit.sources.building.kustomize import build_kustomization
from mpikit.sources.kustomizations import (
    documents_of,
    is_component,
    is_kustomization,
    kustomizations_under,
    read_patches,
    resources_of,
)
from mpikit.sources.source import SourceFile


def read_built(
    files: Sequence[str], values: Sequence[str] = (), sets: Sequence[str] = (), namespace: str = ""
) -> tuple[list[SourceFile], list[str]]:
    """Render each outermost chart, and each kustomization that no other one includes.

    Return the results, and the files that went into none of them. The other arguments are Helm's.
    """
    charts = [_folder(file) for file in files if os.path.basename(file) == CHART_FILE]
    subcharts = tuple(os.path.join(os.path.abspath(chart), "charts", "") for chart in charts)
    charts = [chart for chart in charts if not os.path.abspath(chart).startswith(subcharts)]
    in_charts = tuple(
        os.path.join(os.path.abspath(chart), part)
        for chart in charts
        for part in (f"templates{os.sep}", f"charts{os.sep}", "values.")
    )
    others = [file for file in files if not os.path.abspath(file).startswith(in_charts)]
    tops = _top_kustomizations(others)
    built = {os.path.realpath(file) for top in tops for file in _inputs(top)}
    rendered = [
        *(build_chart(chart, values, sets, namespace) for chart in charts if _installable(chart)),
        *(build_kustomization(_folder(top)) for top in tops),
    ]
    return rendered, [file for file in others if os.path.realpath(file) not in built]


def _folder(file: str) -> str:
    return os.path.dirname(file) or "."


def _installable(chart: str) -> bool:
    documents = documents_of(os.path.join(chart, CHART_FILE))
    return all(value_at(document.data, ("type",)) != "library" for document in documents)


def _top_kustomizations(files: Sequence[str]) -> list[str]:
    found = [file for file in files if is_kustomization(file) and not is_component(file)]
    included = {
        os.path.realpath(below) for file in found for below in kustomizations_under(file)[1:]
    }
    return [file for file in found if os.path.realpath(file) not in included]


def _inputs(top: str) -> list[str]:
    return [
        file
        for each in kustomizations_under(top)
        for file in (each, *resources_of(each), *(patch.file for patch in read_patches(each)))
    ]

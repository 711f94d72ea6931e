"""Choosing what to build among the files that a search found."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.fields import value_at
from mpikit.model.finding import Skipped, SkippedWithoutJob
from mpikit.sources.blanks import Blanks
from mpikit.sources.building.helm import build_chart
from mpikit.sources.building.helm_trace import CHART_FILE
from mpikit.sources.building.kustomize import build_kustomization
from mpikit.sources.building.programs import BuildError
from mpikit.sources.charts import ChartValues, values_for
from mpikit.sources.files import load
from mpikit.sources.headers import names_job
from mpikit.sources.kustomizations import (
    documents_of,
    is_component,
    is_kustomization,
    kustomizations_under,
    read_patches,
    resources_of,
)
from mpikit.sources.source import SourceFile
from mpikit.text.file import TextFile, UnreadableError

_GIVE_VALUES = "give it values with --helm-values, or under `charts:` in .mpikit.yaml"
_HAS_NO_JOB = "none of its files names an MPIJob, so this fails no run"
_AS_THEY_STAND = "its files are checked as they stand"


class Builder(NamedTuple):
    """All that goes into a build, beside the project itself."""

    configured: Sequence[ChartValues] = ()
    given: ChartValues = ChartValues("")
    """For every chart, on top of what is configured."""
    namespace: str = ""
    blanks: Blanks = Blanks()

    def build(self, files: Sequence[str]) -> tuple[list[SourceFile], list[str]]:
        """Build each outermost chart and kustomization.

        Return the results, and the files that are left to be read as they stand: a template
        whose job no set of values turns on is one, and so is all of what does not build.
        """
        for folder, *_ in self.configured:
            if not _is_chart(folder):
                raise MpikitError(f"{folder}: it is listed under `charts`, but has no {CHART_FILE}")
        built = [file for chart in _charts_of(files) for file in self._chart(chart)]
        covered = {source.locate(()).file for file in built for source in file.sources}
        for top in _top_kustomizations(files):
            try:
                built.append(build_kustomization(_folder(top), self.blanks))
            except BuildError as error:
                built.append(_unbuilt(Skipped(top, f"{error.reason}; {_AS_THEY_STAND}")))
            else:
                covered.update(_inputs(top))
        covered = set(map(os.path.realpath, covered))
        return built, [file for file in files if os.path.realpath(file) not in covered]

    def _chart(self, folder: str) -> Iterator[SourceFile]:
        own = values_for(folder, self.configured)
        if not own and _is_library(folder):
            return
        file = os.path.normpath(os.path.join(folder, CHART_FILE))
        for each in own or [ChartValues(folder)]:
            _, values, sets = each.under(self.given)
            try:
                built = build_chart(folder, values, sets, self.namespace, self.blanks)
            except BuildError as error:
                advice = f"its values were {', '.join(values)}" if values else _GIVE_VALUES
                if own or _may_make_job(folder, values):
                    yield _unbuilt(Skipped(file, f"{error.reason}; {advice}"))
                else:
                    yield _unbuilt(SkippedWithoutJob(file, f"{error.reason}; {_HAS_NO_JOB}"))
            else:
                if built.sources or names_job(built.content.text):
                    yield built


def _unbuilt(skipped: Skipped) -> SourceFile:
    return SourceFile(TextFile(skipped.file, ""), skipped=[skipped])


def _charts_of(files: Sequence[str]) -> list[str]:
    """A hook names only what has changed, so a template or a values file stands for its chart."""
    folders = set()
    for file in files:
        folder, name = os.path.split(os.path.normpath(file))
        if name == CHART_FILE or name.startswith("values"):
            folders.add(folder or ".")
        steps = folder.split(os.sep)
        above = (steps[:index] for index, step in enumerate(steps) if step == "templates")
        folders.update(os.sep.join(each) or "." for each in above)
    charts = sorted(filter(_is_chart, folders))
    subcharts = tuple(os.path.join(os.path.abspath(chart), "charts", "") for chart in charts)
    return [chart for chart in charts if not os.path.abspath(chart).startswith(subcharts)]


def _may_make_job(chart: str, values: Sequence[str]) -> bool:
    """Values may hold whole objects, and a packed subchart anything."""
    inside = (os.path.join(top, name) for top, _, names in os.walk(chart) for name in names)
    for file in filter(os.path.isfile, (*inside, *values)):
        try:
            if file.endswith(".tgz") or names_job(load(file).decode(errors="replace")):
                return True
        except UnreadableError:
            return True
    return False


def _folder(file: str) -> str:
    return os.path.dirname(file) or "."


def _is_chart(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, CHART_FILE))


def _is_library(chart: str) -> bool:
    documents = documents_of(os.path.join(chart, CHART_FILE))
    return any(value_at(document.data, ("type",)) == "library" for document in documents)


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

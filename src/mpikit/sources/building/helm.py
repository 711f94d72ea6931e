"""Running Helm on a chart."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence

from mpikit.model.context import Context, Part
from mpikit.model.errors import MpikitError
from mpikit.sources.blanks import NO_BLANKS, Blanks
from mpikit.sources.building.helm_trace import ChartTrace
from mpikit.sources.building.programs import BuildError, missing, output_of
from mpikit.sources.nesting import Nest
from mpikit.sources.passage import Passage
from mpikit.sources.reading import read_output
from mpikit.sources.source import SourceFile
from mpikit.text.file import TextFile


def helm_template(
    folder: str, values: Sequence[str] = (), sets: Sequence[str] = (), namespace: str = ""
) -> str:
    """Return what `helm template` prints with these values files and `key=value` settings.

    Raises `BuildError` if the chart does not build, and `MpikitError` if Helm cannot be asked.
    """
    helm = shutil.which("helm")
    if helm is None:
        raise missing("helm", folder)
    if absent := next((file for file in values if not os.path.exists(file)), None):
        raise MpikitError(f"{absent}: no such file, so it cannot give values to {folder}")
    # Absolute paths, so that Helm takes none of them for a flag, a URL or a repository.
    command = [helm, "template", os.path.abspath(folder)]
    command += [f"--values={_csv_field(os.path.abspath(file))}" for file in values]
    command += [f"--set={setting}" for setting in sets]
    command += [f"--namespace={namespace}"] if namespace else []
    with tempfile.TemporaryDirectory() as empty:
        try:
            return output_of(command, folder, {"HELM_PLUGINS": empty, "HELM_NO_PLUGINS": "1"})
        except BuildError as error:  # Its advice is on a flag that mpikit does not have.
            raise BuildError(folder, re.sub(r" Use --debug .*", "", error.reason)) from None


def build_chart(
    folder: str,
    values: Sequence[str] = (),
    sets: Sequence[str] = (),
    namespace: str = "",
    blanks: Blanks = NO_BLANKS,
) -> SourceFile:
    """Return the jobs of `helm_template`, located in their templates.

    A value that is empty is taken to be given at install time, and so is unknown.
    """
    text = helm_template(folder, values, sets, namespace)
    trace = ChartTrace(folder, text)
    passage = Passage(text, 0, len(text), list(trace.empty_values()), Context(), None)
    file = read_output(TextFile(folder, passage.text), blanks)
    nest = Nest(file, lambda start, end: trace.locate(*passage.offsets(start, end)))
    return nest.relocated().as_part(Part.BUILT_FROM_A_CHART)


def _csv_field(path: str) -> str:
    """Helm splits this flag's value at commas."""
    return '"' + path.replace('"', '""') + '"'

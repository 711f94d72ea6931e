"""Letting Helm prove an edit: the chart must print what it printed before, migrated."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from mpikit.conversion.shapes.replica_specs import LAUNCHER
from mpikit.conversion.shapes.roles import FIRST_CONTAINER
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Json, Object, exists, leaves, value_at, with_value
from mpikit.model.placeholder import has_hole, hole
from mpikit.model.sizing import UNITS_NOT_DIVISIBLE
from mpikit.operations.migration.in_place import Mover
from mpikit.sources import ChartValues, Source
from mpikit.sources.building.helm import helm_template
from mpikit.sources.building.helm_trace import CHART_FILE
from mpikit.sources.building.programs import BuildError
from mpikit.sources.charts import values_for
from mpikit.sources.reading import read_output
from mpikit.text import TextFile
from mpikit.text.errors import EditError
from mpikit.text.templates.editing import says
from mpikit.text.writing import FileEdit

_ANYTHING = hole("anything")
_LAUNCHER = (*LAUNCHER, "template", *FIRST_CONTAINER)
_GIVE_VALUES = "give values with --helm-values or under `charts:`, or migrate without --render"


def prove_with_helm(
    edit: FileEdit,
    configured: Sequence[ChartValues],
    given: ChartValues,
    move: Mover,
) -> None:
    """Raises `EditError`. A file that is part of no chart has nothing to prove."""
    name = edit.file.name
    file = Path(name).absolute()
    chart = _chart_of(file)
    if chart is None:
        return
    own = values_for(str(chart), configured) or [ChartValues(name)]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, chart.name)
            shutil.copytree(chart, copy, ignore=shutil.ignore_patterns(".git"))
            (copy / file.relative_to(chart)).write_bytes(edit.file.encode(edit.text))
            pairs = [pair for each in own for pair in _changed(chart, copy, each.under(given))]
        if not pairs:
            raise EditError(name, "Helm prints no job from it with these values", _GIVE_VALUES)
        if not all(_matches(new, _migrated(old, move)) for old, new in pairs):
            reason = "Helm prints another job from the edited template than the old one, migrated"
            raise EditError(name, reason, "look at the edit with --diff and without --render")
    except BuildError as error:
        raise EditError(name, error.reason, _GIVE_VALUES) from None
    except InvalidJobError as error:
        reason = f"the job that Helm prints cannot be migrated: {error.findings[0].message}"
        raise EditError(name, reason, _GIVE_VALUES) from None
    except OSError as error:
        raise EditError(name, f"its chart cannot be copied: {error}", "mend that") from None


def _chart_of(file: Path) -> Path | None:
    """A subchart may need its parent's values."""
    homes = (each.parent for each in file.parents if each.name in ("templates", "charts"))
    return next((each for each in reversed(list(homes)) if (each / CHART_FILE).is_file()), None)


def _changed(chart: Path, copy: Path, values: ChartValues) -> Iterator[tuple[Source, Object]]:
    """The old chart is built twice, to learn which values are the time, or random."""
    _, files, settings = values
    before, after, again = (
        read_output(TextFile(str(chart), helm_template(str(each), files, settings))).sources
        for each in (chart, copy, chart)
    )
    if not len(before) == len(after) == len(again):
        raise BuildError(str(chart), "Helm prints another number of jobs after the edit")
    for old, new, twin in zip(before, after, again, strict=True):
        manifest = _in_common(old.manifest, twin.manifest)
        if not _matches(new.manifest, manifest):
            yield old._replace(manifest=manifest), new.manifest


def _migrated(job: Source, move: Mover) -> Json:
    """What comes from the values cannot get the edits for ssh that it would get once printed."""
    job = _without_invalid_values(job, move)
    finished, bare = (move(job, finish) for finish in (True, False))
    if not (finished and bare):
        return job.manifest
    common = _in_common(finished.change.data, bare.change.data)
    may_get_more = common != bare.change.data and isinstance(value_at(common, _LAUNCHER), dict)
    return with_value(common, (*_LAUNCHER, "env"), _ANYTHING) if may_get_more else common


def _without_invalid_values(job: Source, move: Mover) -> Source:
    """A value that was wrong before, or is given only at install time, proves nothing."""
    try:
        move(job, False)
    except InvalidJobError as error:
        for path in (each.path for each in error.findings if each.rule != UNITS_NOT_DIVISIBLE):
            if not isinstance(value_at(job.manifest, path, {}), (dict, list)):
                job = job._replace(manifest=with_value(job.manifest, path, _ANYTHING))
    return job


def _in_common(one: Json, other: Json) -> Json:
    """Return `one` with a hole wherever `other` differs."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return {key: _in_common(value, other[key]) for key, value in one.items()}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(_in_common, one, other))
    return one if one == other else _ANYTHING


def _matches(printed: Json, wanted: Json) -> bool:
    for path, value in leaves(wanted):
        if has_hole(value) and exists(printed, path[:-1] if path[-1] == "env" else path):
            printed = with_value(printed, path, value)
    one_slot = ("spec", "slotsPerWorker")  # A formula spells out the default.
    if value_at(printed, one_slot) == 1 and not exists(wanted, one_slot):
        wanted = with_value(wanted, one_slot, 1)
    return says(printed, wanted)

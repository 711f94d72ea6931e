"""Whatever the annotation holds, the job stays valid and itself, and a status changes no spec."""

import json
from itertools import permutations
from random import Random

from fuzz.json_inputs import decoded, encoded, mutate
from mpikit.conversion import convert
from mpikit.conversion.leftovers.annotation import ANNOTATION, without_annotation
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import exists, same, value_at, with_value
from mpikit.model.shape import Shape, shape_of
from tests.conversion.laws import STORED, size
from tests.support.loading import load_job
from tests.support.shared import FIXTURES
from tests.support.strategies import SETTINGS, random_manifest

__all__ = ["check", "mutate", "seeds"]

_SETTINGS = ("unitsPerNode", "v1Operator", "processingResource")


def _annotated_jobs():
    """Yield jobs with one entry, with two, and with the first release's; and where each goes."""
    for route in (*permutations(Shape, 2), *list(permutations(Shape, 3))[::5]):
        job = random_manifest(Random(" ".join(route)), route[0], richness=0.2)
        for shape in route[1:]:
            job = convert(job, shape, SETTINGS).manifest
        if exists(job, ANNOTATION):
            yield job, route[0]
    for line in (FIXTURES / "released" / "leftovers.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        yield case["converted"], shape_of(case["source"])


JOBS = list(_annotated_jobs())


def seeds():
    """Each is the number of a job, and its annotation."""
    return [encoded([n, json.loads(value_at(job, ANNOTATION))]) for n, (job, _) in enumerate(JOBS)]


def check(data):
    match decoded(data):
        case [int(number), annotation]:
            text = json.dumps(annotation)
        case _:
            number, text = len(data), data.decode(errors="replace")
    job, target = JOBS[number % len(JOBS)]
    job = with_value(job, ANNOTATION, text)
    _check_stored(job, target)
    try:
        result = convert(job, target, SETTINGS)
    except InvalidJobError:
        assert any(name in text for name in _SETTINGS)
        return
    assert result.manifest["metadata"].get("name") == job["metadata"].get("name")
    arrived = load_job(without_annotation(result.manifest), SETTINGS)
    if not any("was sized for" in note.message for note in result.notes):
        assert size(arrived) == size(load_job(job, SETTINGS))


def _check_stored(job, target):
    conversion = convert(job, target, SETTINGS, strict=False)
    view = conversion.manifest
    assert shape_of(view) is target
    assert view["metadata"].get("name") == job["metadata"].get("name")
    json.dumps(view, allow_nan=False)
    if shape_of(job) is STORED:
        assert not conversion.lost_leftovers
        written = view | {"status": {"startTime": "2030-01-01T00:00:00Z"}}
        assert same(convert(written, STORED, SETTINGS, strict=False).manifest["spec"], job["spec"])

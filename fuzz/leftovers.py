"""Whatever the annotation holds, a valid job converts to a valid job of the same name and size."""

import json
from itertools import permutations
from random import Random

from fuzz.json_inputs import decoded, encoded, mutate
from mpikit.conversion import convert
from mpikit.conversion.leftovers.annotation import ANNOTATION, without_annotation
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import exists, value_at, with_value
from mpikit.model.shape import Shape, shape_of
from tests.conversion.laws import size
from tests.support.loading import load_job
from tests.support.strategies import SETTINGS, random_manifest

__all__ = ["check", "mutate", "seeds"]


def _annotated_jobs():
    for source, target in permutations(Shape, 2):
        manifest = random_manifest(Random(f"{source} {target}"), source, richness=0.2)
        converted = convert(manifest, target, SETTINGS).manifest
        if exists(converted, ANNOTATION):
            yield converted, source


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

    stored = convert(job, target, SETTINGS, strict=False).manifest
    assert shape_of(stored) is target
    assert stored["metadata"].get("name") == job["metadata"].get("name")
    json.dumps(stored, allow_nan=False)
    try:
        result = convert(job, target, SETTINGS)
    except InvalidJobError:
        assert "unitsPerNode" in text or "v1Operator" in text or "processingResource" in text
        return
    assert result.manifest["metadata"].get("name") == job["metadata"].get("name")
    arrived = load_job(without_annotation(result.manifest), SETTINGS)
    if not any("was sized for" in note.message for note in result.notes):
        assert size(arrived) == size(load_job(job, SETTINGS))

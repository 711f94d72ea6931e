"""The four laws of conversion, for any ordered pair of shapes.

`python -m tests.conversion.laws 10000` holds every pair to them on that many generated jobs.
"""

import argparse
import json
import time
from itertools import permutations
from multiprocessing import Pool
from random import Random

from mpikit.conversion import Grade, convert, load_job
from mpikit.conversion.leftovers.annotation import without_annotation
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import exists, leaves, same, value_at, with_value, without
from mpikit.model.quantity import Quantity
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape, shape_of
from mpikit.model.sizing import allocate, lower
from tests.support.strategies import SETTINGS, random_manifest

PAIRS = list(permutations(Shape, 2))
ALL_SETTINGS = [SETTINGS._replace(v1_operator=operator) for operator in (None, *V1Operator)]


def check_laws(manifest, target, settings, random):
    source, text = shape_of(manifest), json.dumps(manifest)
    there = convert(manifest, target, settings)
    assert shape_of(there.manifest) is target

    back = convert(there.manifest, source, settings)
    assert same(back.manifest, manifest), "round trip"

    edited, edited_job = edit(there.manifest, settings, random)
    edited_back = convert(edited, source, settings).manifest
    again = convert(edited_back, target, settings).manifest
    assert same(visible(again), visible(edited)), "edits win"
    # The annotation could carry an edit past a job that never took it in.
    assert size(load_job(edited_back, settings)) == size(edited_job), "edits take effect"

    before = load_job(manifest, settings)
    after = load_job(without_annotation(there.manifest), settings)  # Valid stays valid.
    assert size(after) == size(before), "same size"
    if not any(note.grade is Grade.LOSSY for note in there.notes):
        assert resources(after) == resources(before), "same resources"

    assert json.dumps(manifest) == text, "inputs are never mutated"


def visible(manifest):
    """An annotation that is taken off takes an empty `annotations` with it."""
    manifest, annotations = without_annotation(manifest), ("metadata", "annotations")
    return manifest if value_at(manifest, annotations) else without(manifest, annotations)


def size(job):
    allocation = allocate(job)
    return allocation.workers, allocation.workers * allocation.slots_per_worker


def resources(job):
    job = lower(job)
    return {
        (role.name, at[-2], container["name"], *path): Quantity.parse(amount)
        for role in (job.roles if job.known_workers else [job.launcher])
        for at, container in role.containers()
        for path, amount in leaves(container.get("resources", {}))
        if Quantity.parse(amount)
    }


def edit(manifest, settings, random):
    """Give one field the value that it has in another job, or remove it. The job stays valid."""
    shape = shape_of(manifest)
    while True:
        other = random_manifest(random, shape)
        paths = [path for side in (manifest, other) for path, _ in leaves(side) if len(path) > 1]
        shallow = [path for path in paths if len(path) <= 4]  # Or most edits would be to a pod.
        for _ in range(10):
            path = random.choice(random.choice([paths, shallow]))
            edited = _edited(manifest, other, path[: random.choice([-1, None, None])])
            if edited is None or shape_of(edited) is not shape or same(edited, manifest):
                continue
            try:
                job = load_job(edited, settings)
                allocate(job)
            except InvalidJobError:
                continue
            return edited, job


def _edited(manifest, other, path):
    if path[0] == "metadata" and path[1:2] != ("labels",):
        return None
    if not exists(other, path):
        return without(manifest, path)
    if any(isinstance(step, int) for step in path) and not exists(manifest, path[:-1]):
        return None
    return with_value(manifest, path, value_at(other, path))


def _run_pair(task):
    source, target, seeds = task
    for seed in seeds:
        random = Random(f"{source} {target} {seed}")
        manifest = random_manifest(random, source, richness=random.uniform(0.1, 0.6))
        settings = random.choice(ALL_SETTINGS)
        try:
            check_laws(manifest, target, settings, random)
        except Exception as error:
            return f"{source} to {target}: FAILED on seed {seed}: {error!r}\n{json.dumps(manifest)}"
    return f"{source} to {target}: {len(seeds)} jobs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int, help="for each pair")
    parser.add_argument("--seed", type=int, default=0, help="that of the first job")
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.jobs)
    started, failed = time.monotonic(), False
    with Pool(arguments.processes) as pool:
        for outcome in pool.imap(_run_pair, [(*pair, seeds) for pair in PAIRS]):
            print(outcome, flush=True)
            failed |= "FAILED" in outcome
    print(f"{time.monotonic() - started:.0f} s")
    return failed


if __name__ == "__main__":
    raise SystemExit(main())

"""The six laws of conversion, on journeys: a job goes through shapes, is edited, and comes home."""

import json
from collections import Counter
from itertools import permutations
from random import Random

from mpikit.conversion import Grade, convert, refusals, served_shape
from mpikit.conversion.leftovers.annotation import ANNOTATION, without_annotation
from mpikit.model.fields import exists, leaves, same, value_at, without
from mpikit.model.quantity import Quantity
from mpikit.model.settings import V1Operator
from mpikit.model.shape import Shape, shape_of
from mpikit.model.sizing import allocate, lower
from tests.conversion.edits import changes, is_reached, random_edit
from tests.support.loading import load_job
from tests.support.strategies import SETTINGS, random_manifest

STORED = Shape.V2BETA1
PAIRS = list(permutations(Shape, 2))
CHAINS = [route for length in (3, 4, 5) for route in permutations(Shape, length)]
ALL_SETTINGS = [SETTINGS._replace(v1_operator=operator) for operator in (None, *V1Operator)]

_RESPELT = ("Worker", "restartPolicy")
"""Always and OnFailure do the same for a worker, and a chain may bring home one for the other."""


class Journey:
    """A route and a seed decide everything. `counts` says what was done."""

    def __init__(self, route, seed):
        self.route = route
        self.random = random = Random(f"{' '.join(route)} {seed}")
        self.settings = random.choice(ALL_SETTINGS)
        self.source = random_manifest(random, route[0], richness=random.uniform(0.1, 0.6))
        self.counts = Counter(journeys=1)

    def as_files(self):
        """Go along the route and home again, with up to three edits at each stop."""
        job, edits, notes = self.source, [], []
        for to in (*self.route[1:], self.route[0]):
            made = [] if job is self.source else self._edits(job)
            job = made[-1].manifest if made else job
            edits += made
            there = self._convert(job, to, is_edited=bool(edits))
            back = self._convert(there.manifest, shape_of(job), is_edited=bool(edits)).manifest
            if job is self.source:
                assert same(back, job), "1: round trip"
            assert same(visible(back), visible(job)), "2: edits win"
            self._check_same_job(job, there)
            job = there.manifest
            notes += there.notes if edits else [n for n in there.notes if n.topic == "leftovers"]
        self._check_edits(self.source, job, edits, notes)

    def in_a_cluster(self):
        """Create the job, then write its status and edit it through each version on the route."""
        created = self._convert(self.source, STORED, strict=False).manifest
        stored = without(created, ("status",)) if self.random.random() < 0.5 else created
        for shape in (*self.route[1:], self.route[0]):
            served = self._convert(stored, served_shape(stored, shape.version), strict=False)
            assert not served.lost_leftovers
            view = served.manifest
            status = random_manifest(self.random, shape_of(view), richness=1)["status"]
            written = self._convert(view | {"status": status}, STORED, strict=False).manifest
            assert same(written["spec"], stored["spec"]), "a status write changes no spec"

            if not (edits := self._edits(view)):
                continue
            edited = edits[-1].manifest
            write = self._convert(edited, STORED, is_edited=True, strict=False)
            if refusals(write, view, edited) or _names_another_manager(write):
                self.counts["writes refused"] += 1
                continue
            again = self._convert(write.manifest, shape_of(view), is_edited=True, strict=False)
            assert same(visible(again.manifest), visible(edited)), "2: edits win"
            assert size(self._load(write.manifest)) == size(self._load(edited)), "3: same size"
            self._check_edits(stored, write.manifest, edits, write.notes, may_lose=False)
            stored = write.manifest

    def _convert(self, manifest, to, is_edited=False, strict=True):
        text = json.dumps(manifest)
        conversion = convert(manifest, to, self.settings, strict=strict)
        assert json.dumps(manifest) == text, "4: inputs are never mutated"
        assert shape_of(conversion.manifest) is to
        if shape_of(manifest) is not to:
            self.counts["conversions"] += 1
            self.counts["conversions of an edited job"] += is_edited
        return conversion

    def _load(self, manifest):
        return load_job(without_annotation(manifest), self.settings)  # 4: valid stays valid.

    def _edits(self, manifest):
        edits = []
        for _ in range(self.random.choice([0, 1, 1, 1, 2, 3])):
            edits.append(random_edit(manifest, self.settings, self.random))
            manifest = edits[-1].manifest
        self.counts["edits"] += len(edits)
        return edits

    def _check_same_job(self, manifest, conversion):
        before, after = self._load(manifest), self._load(conversion.manifest)
        assert size(after) == size(before), "3: same size"
        if not exists(manifest, ANNOTATION) and not _losses(conversion.notes):
            assert resources(after) == resources(before), "3: same resources"

    def _check_edits(self, before, after, edits, notes, may_lose=True):
        touched = {each for edit in edits for each in edit.touched}
        before, after = visible(before), visible(after)
        changed = changes(before, after)
        is_chain = may_lose and len(self.route) > 2
        if is_chain and _RESPELT in changed and self._restarts_workers(before, after):
            changed.remove(_RESPELT)
            self.counts["restart policies that a chain respelt"] += 1
        elif not edits and not same(after, before):
            assert not self._has_workers(before), "6: all comes back"
            assert _losses(notes), "6: no quiet loss"
        if any(note.topic == "no-workers" for note in notes) or not self._has_workers(
            before, after
        ):
            touched |= {("Worker", "*")} if edits else set()
        if strays := [each for each in changed if not is_reached(each, touched)]:
            said = [note for note in _losses(notes) if note.topic == "leftovers"]
            assert may_lose, f"5: {strays} changed, and {touched} was edited"
            assert said, f"6: {strays} changed, and {touched} was edited"
            self.counts["losses that an edit forced, with a note"] += 1

        values = [value for _, value in leaves(after["spec"])]
        for index, edit in enumerate(edits):
            later = {each for other in edits[index + 1 :] for each in other.touched}
            is_undone = any(is_reached(each, later) for each in edit.touched)
            if edit.mark is None or edit.mark in values or is_undone:
                continue
            said = _losses(notes) or [n for n in notes if n.topic in ("no-effect", "no-workers")]
            # To make workers wait is what a new idle command means, and sshd does that.
            waits = any(n.topic == "worker-command" and n.grade is Grade.EXACT for n in notes)
            is_idle = not self._has_workers(after) or (waits and ("Worker", "args") in edit.touched)
            assert is_idle or (may_lose and said), f"5: the edit of {edit.touched} had no effect"

    def _restarts_workers(self, *manifests):
        workers = [self._load(manifest).worker for manifest in manifests]
        return all(each and each.restart_policy in ("Always", "OnFailure") for each in workers)

    def _has_workers(self, *manifests):
        return all(size(self._load(manifest))[0] for manifest in manifests)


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


def _names_another_manager(conversion):
    """An edit that is passed on as written may be one that lint refuses."""
    return conversion.checked and "unknown-manager" in [f.rule for f in conversion.checked.findings]


def _losses(notes):
    return [note for note in notes if note.grade is Grade.LOSSY]

"""Following each job through its kustomizations, and migrating it as it stands after each patch."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mpikit.conversion.shapes.replica_specs import WORKER, WORKERS
from mpikit.linting.engine import tagged
from mpikit.linting.rule import Tag
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Json, Object, exists, same, value_at, with_value, without
from mpikit.model.finding import Finding, Location, Severity
from mpikit.model.shape import Shape, shape_of
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.operations.job_migration.jobs import IN_A_TREE, MovedJob, migrate_job
from mpikit.operations.migration.files import Order
from mpikit.operations.migration.kustomize.applying import PatchError, merged, operated_on
from mpikit.operations.migration.kustomize.selectors import Identity, is_a_job, mapping_at
from mpikit.sources import Source, SourceFile, read_patches
from mpikit.sources.kustomizations import (
    Patch,
    documents_of,
    is_component,
    kustomization_in,
    resources_of,
)
from mpikit.text import Document

_V1ALPHA1_SIZES = {"gpus", "processingUnits", "replicas"}


class Resource(NamedTuple):
    """An object, at one point of a build. Only a job that moves has more than an identity."""

    identity: Identity
    source: Source | None = None
    old: Json = None
    moved: MovedJob | None = None


class Effect(NamedTuple):
    """What a patch does to one job."""

    before: MovedJob
    after: MovedJob | None
    """None if it deletes the job."""
    old: Object
    """The old job before the patch."""


class PatchUse(NamedTuple):
    patch: Patch
    document: Document
    effects: list[Effect]
    bystanders: list[Identity]
    """The other objects that it applies to, for which it must stay as it is."""


def obstacle(message: str, hint: str, location: Location) -> Finding:
    return Finding(IN_A_TREE.rule, Severity.ERROR, message, hint, location=location)


def moves_with_tree(source: Source, to: Shape) -> bool:
    is_plain = not (source.context.host or source.variants) and is_a_job(source.manifest)
    return is_plain and shape_of(source.manifest) is not to


class Replay:
    def __init__(
        self, read: Callable[[str], SourceFile], configuration: Configuration, order: Order
    ) -> None:
        self.bases: dict[str, dict[int, MovedJob]] = defaultdict(dict)
        """By the file's name, and the job's index among its sources."""
        self.uses: list[PatchUse] = []
        self.resources: list[Resource] = []
        """Every state of every object."""
        self.obstacles: list[Finding] = []
        self._read = read
        self._configuration = configuration
        self._order = order
        self._built: dict[str, Sequence[Resource]] = {}
        self._open: set[str] = set()

    def follow(self, top: str) -> None:
        """Only what no other kustomization includes has to be a whole job."""
        for _, source, old, moved in self._build(top):
            final = self._attempt(old, source, whole=True) if source else None
            if source and moved and final and not same(final.change.data, moved.change.data):
                message = f"no overlay gives this job its number of workers in {top}"
                place = source.locate(("spec",), on_key=True)
                self.obstacles.append(obstacle(message, "state it", place))

    def _build(self, kustomization: str, given: Sequence[Resource] = ()) -> Sequence[Resource]:
        """A component works on what it is `given`; any other kustomization starts afresh."""
        path = os.path.realpath(kustomization)
        if path in self._open or (path in self._built and not given):
            return given or self._built.get(path, ())
        self._open.add(path)
        resources = list(given)
        for name in resources_of(kustomization):
            inner = kustomization_in(name)
            if inner and is_component(inner):
                resources = list(self._build(inner, resources))
            else:
                resources += self._build(inner) if inner else self._listed_in(name)
        patches = read_patches(kustomization)
        resources = self._patched(resources, [each for each in patches if not each.is_late])
        for document in documents_of(kustomization):
            resources = [r._replace(identity=r.identity.under(document.data)) for r in resources]
        resources = self._patched(resources, [each for each in patches if each.is_late])
        self._open.remove(path)
        self.resources += resources
        if not given:
            self._built[path] = resources
        return resources

    def _listed_in(self, name: str) -> Iterator[Resource]:
        if not os.path.isfile(name):
            return
        file, moving = self._read(name), set()
        for index, source in enumerate(file.sources):
            if moves_with_tree(source, self._order.target):
                moving.add(source.document)
                if moved := self._attempt(source.manifest, source):
                    self.bases[file.content.name][index] = moved
                    yield Resource(Identity.of(source.manifest), source, source.manifest, moved)
        for document in file.documents or documents_of(name):
            if document.index not in moving:
                yield Resource(Identity.of(document.data))

    def _patched(self, resources: list[Resource], patches: Sequence[Patch]) -> list[Resource]:
        for patch in patches:
            for document in patch.documents:
                use = PatchUse(patch, document, [], [])
                self.uses.append(use)
                header = Identity.of(document.data)
                results = (
                    self._apply(use, each) if _is_meant(each.identity, patch, header) else each
                    for each in resources
                )
                resources = [each for each in results if each]
        return resources

    def _apply(self, use: PatchUse, resource: Resource) -> Resource | None:
        identity, source, old, before = resource
        if not (source and before):
            use.bystanders.append(identity)
            return resource
        try:
            new = patched(old, use.document.data)
        except PatchError as error:
            message = f"this patch does not fit {source.name}: {error}"
            self.obstacles.append(obstacle(message, "mend the patch", use.document.locate(())))
            return None
        after = self._attempt(new, source, patch=use.document) if new else None
        if new and not after:
            return None
        use.effects.append(Effect(before, after, old))
        labels = identity.labels | mapping_at(mapping_at(new, "metadata"), "labels")
        return Resource(identity._replace(labels=labels), source, new, after) if new else None

    def _attempt(
        self, manifest: Object, source: Source, patch: Document | None = None, whole: bool = False
    ) -> MovedJob | None:
        file = source.locate(()).file
        try:
            if whole:
                return migrate_built(manifest, self._configuration, self._order, file)
            return _migrate_unfinished(manifest, self._configuration, self._order, file)
        except InvalidJobError as error:
            for finding in error.findings:
                if patch:
                    place = patch.locate(finding.path, finding.on_key)
                    finding = finding._replace(location=place, fix=None)
                self.obstacles.append(source.located(finding))
            return None


def patched(job: Object, patch: Json) -> Json:
    """A merge patch with a target may have any header, and changes none."""
    if isinstance(patch, list):
        return operated_on(job, patch)
    for path in (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")):
        patch = without(patch, path)
    return merged(job, patch if isinstance(patch, dict) else {})


def _is_meant(identity: Identity, patch: Patch, header: Identity) -> bool:
    return identity.is_selected_by(patch.target) if patch.target else identity.is_named_by(header)


def migrate_built(job: Object, configuration: Configuration, order: Order, file: str) -> MovedJob:
    analysis = Analysis(job, configuration)
    return migrate_job(analysis, order.target, file, order.allow_loss, finish=order.finish)


def _migrate_unfinished(
    job: Object, configuration: Configuration, order: Order, file: str
) -> MovedJob:
    """A later patch may complete the pods, and say how many workers there are."""
    selection = configuration.selection
    lenient = selection._replace(ignore=selection.ignore | tagged(Tag.POD))
    configuration = configuration._replace(selection=lenient)
    if exists(job, WORKER) and value_at(job, WORKERS) is None:
        sized = with_value(job, WORKERS, 1)
    elif shape_of(job) is Shape.V1ALPHA1 and _V1ALPHA1_SIZES.isdisjoint(mapping_at(job, "spec")):
        sized = with_value(job, ("spec", "replicas"), 1)
    else:
        return migrate_built(job, configuration, order, file)
    moved = migrate_built(sized, configuration, order, file)
    data = without(without(moved.change.data, WORKERS), ("spec", "replicas"))
    return moved._replace(change=moved.change._replace(data=data))

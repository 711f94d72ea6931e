"""Moving all of a tree, or none of it."""

import os
from collections.abc import Iterator, Mapping, Sequence

from mpikit.model.context import Part
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import Object, value_at
from mpikit.model.finding import Finding, Location, errors_in
from mpikit.model.shape import shape_of
from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input
from mpikit.operations.job_migration.jobs import IN_A_TREE, MovedJob
from mpikit.operations.migration.files import (
    FileResult,
    JobResult,
    Order,
    migrate_file,
    migrate_source,
    with_results,
)
from mpikit.operations.migration.kustomize.editing import Revision
from mpikit.operations.migration.kustomize.nested import obstacles_among, paths_into
from mpikit.operations.migration.kustomize.proof import NoProofError, prove
from mpikit.operations.migration.kustomize.references import references_in
from mpikit.operations.migration.kustomize.replaying import (
    Replay,
    migrate_built,
    moves_with_tree,
    obstacle,
)
from mpikit.operations.migration.kustomize.stale import stale_patch, stale_references
from mpikit.operations.migration.kustomize.trees import KustomizeTree
from mpikit.operations.migration.notes import remarks_on
from mpikit.operations.migration.results import (
    MigratedFile,
    MigratedJob,
    Remark,
    RemarkKind,
    State,
    remark_on,
)
from mpikit.sources import SourceFile, is_kustomization
from mpikit.sources.kustomizations import documents_of, is_component, kustomization_in, resources_of
from mpikit.text.errors import EditError


def migrate_tree(
    tree: KustomizeTree, configuration: Configuration, order: Order
) -> list[FileResult]:
    return _Move(tree, configuration).results(order)


class _Move:
    def __init__(self, tree: KustomizeTree, configuration: Configuration) -> None:
        self._tree = tree
        self._configuration = configuration
        self._given = {os.path.realpath(each.name): each for each in tree.given}
        named = [name for each in tree.kustomizations for name in resources_of(each)]
        self._listed = {os.path.realpath(kustomization_in(name) or name) for name in named}
        tops = (each for each in tree.kustomizations if os.path.realpath(each) not in self._listed)
        self._tops = [each for each in tops if not is_component(each)] or tree.kustomizations
        self._files: dict[str, SourceFile] = {}

    def results(self, order: Order) -> list[FileResult]:
        to = order.target
        bases = [self._read(path) for path in self._given if path in self._listed]
        jobs = [job for file in bases for job in file.sources]
        nested = (job for job in jobs if job.context.host and shape_of(job.manifest) is not to)
        if paths := [each for job in nested for each in paths_into(job, self._tree.kustomizations)]:
            if stale := obstacles_among(paths, to):
                return self._refused(stale, order)
            order = order._replace(finish=False)  # A new option would shift the arguments.
        if not any(moves_with_tree(job, to) for job in jobs):
            return [self._on_its_own(path, order) for path in self._given]
        try:
            return self._moved(order)
        except InvalidJobError as error:
            obstacles = error.findings
        try:  # An overlay may rename the job or replace its command, and so undo such edits.
            return self._moved(order._replace(finish=False))
        except InvalidJobError:
            return self._refused(obstacles, order)

    def _read(self, name: str) -> SourceFile:
        path = os.path.realpath(name)
        if path not in self._files:
            file = self._given.get(path, Input(name)).read()
            self._files[path] = file.as_part(Part.UNLISTED) if path in self._listed else file
        return self._files[path]

    def _on_its_own(self, path: str, order: Order) -> FileResult:
        file, edit = migrate_file(self._read(path), self._configuration, order)
        stale = stale_references(file.name, order.target) if is_kustomization(file.name) else ()
        return file._replace(patches=stale), edit

    def _moved(self, order: Order) -> list[FileResult]:
        replay = Replay(self._read, self._configuration, order)
        for top in self._tops:
            replay.follow(top)
        broken = (fault for name in replay.bases for fault in errors_in(self._read(name).findings))
        if obstacles := [*broken, *replay.obstacles]:
            raise InvalidJobError(*obstacles)
        try:
            revision = Revision(replay, self._tree.kustomizations, order)
            results = [self._base(name, jobs, order) for name, jobs in replay.bases.items()]
            results += ((MigratedFile(e.file.name, follows=True), e) for e in revision.edits())
        except EditError as error:
            raise InvalidJobError(
                obstacle(error.reason, error.hint, Location.of_line(error.file, error.line))
            ) from None
        self._require_all_given(results)
        return self._with_the_rest(results, replay, revision.remarks, order)

    def _with_the_rest(
        self, results: Sequence[FileResult], replay: Replay, remarks: list[Remark], order: Order
    ) -> list[FileResult]:
        """Add the files that the move leaves alone, and what there is to say of the whole tree."""
        by_path = {os.path.realpath(file.name): (file, edit) for file, edit in results}
        for path in self._given.keys() - by_path.keys():
            by_path[path] = migrate_file(self._read(path), self._configuration, order)
        for use in replay.uses:
            remarks += () if use.effects or use.bystanders else stale_patch(use.patch, order.target)
        if replay.uses or any(map(_may_edit_jobs, self._tree.kustomizations)):
            remarks += self._proven(results, order)
        (first, edit), *rest = (by_path[path] for path in self._given)
        return [(first._replace(patches=remarks), edit), *rest]

    def _base(self, name: str, jobs: Mapping[int, MovedJob], order: Order) -> FileResult:
        file = self._read(name)
        results: list[JobResult] = []
        for index, source in enumerate(file.sources):
            if moved := jobs.get(index):
                remarks = remarks_on(source, moved.notes, exact=order.exact_notes)
                job = MigratedJob.of(source, State.MIGRATED, remarks)
                results.append((job, moved.change))
            else:
                results.append(migrate_source(source, self._configuration, order, name))
        migrated, edit = with_results(file, results, order)
        if edit is None:
            why = next(
                r for job in migrated.jobs for r in job.remarks if r.kind is RemarkKind.REFUSED
            )
            raise EditError(why.file, why.message, why.hint, why.line)
        return migrated, edit

    def _require_all_given(self, results: Sequence[FileResult]) -> None:
        message = "this file has to change with the others, and was not among the paths given"
        others = [
            file.name for file, _ in results if os.path.realpath(file.name) not in self._given
        ]
        if others:
            raise InvalidJobError(
                *(obstacle(message, IN_A_TREE.hint, Location.of_line(name)) for name in others)
            )

    def _proven(self, results: Sequence[FileResult], order: Order) -> Iterator[Remark]:
        """Yield a remark for each build that cannot be tried."""
        contents = {edit.file.name: edit.file.encode(edit.text) for _, edit in results if edit}

        def migrated(job: Object) -> Object:
            if shape_of(job) is order.target:
                return job
            moved = migrate_built(job, self._configuration, order, next(iter(contents)))
            return dict(moved.change.data)

        for top in self._tops:
            try:
                prove(top, contents, migrated)
            except NoProofError as error:
                message = f"kustomize has not confirmed the result: {error}"
                hint = "build it before and after, and compare the jobs"
                yield Remark(RemarkKind.REVIEW, "kustomize-unproven", message, hint, top)

    def _refused(self, obstacles: Sequence[Finding], order: Order) -> list[FileResult]:
        """The first job tells of the obstacles, and each one of why it stays."""
        remarks = [
            remark_on(f, RemarkKind.REFUSED, f.location.file) for f in obstacles if f.location
        ]
        causes = list(dict.fromkeys(remarks))
        message = f"a kustomize tree moves only as a whole, and {causes[0].place} keeps it back"
        results: list[FileResult] = []
        for path, given in self._given.items():
            jobs = []
            for source in self._read(path).sources if path in self._listed else ():
                if shape_of(source.manifest) is order.target:
                    jobs.append(MigratedJob.of(source, State.CURRENT))
                    continue
                stays = source.located(IN_A_TREE._replace(message=message, hint="mend that first"))
                remarks = [*causes, remark_on(stays, RemarkKind.REFUSED, given.name)]
                jobs.append(MigratedJob.of(source, State.REFUSED, remarks))
                causes = []
            results.append((MigratedFile(given.name, jobs), None))
        return results


def _may_edit_jobs(kustomization: str) -> bool:
    """A transformer may be a plugin, or be written inline, and then only a build can tell."""
    transformers = (value_at(each.data, ("transformers",)) for each in documents_of(kustomization))
    return any(transformers) or any(references_in(kustomization))

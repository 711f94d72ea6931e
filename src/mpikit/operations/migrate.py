"""Migrate: rewrite files to another shape. What goes wrong with one does not stop the others."""

from collections.abc import Sequence
from functools import partial

from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input, Mapper
from mpikit.operations.migration.files import FileResult, Order, migrate_file
from mpikit.operations.migration.kustomize.trees import KustomizeTree, in_trees
from mpikit.operations.migration.results import MigratedFile, Migration
from mpikit.text.errors import EditError
from mpikit.text.writing import Destination

__all__ = ["Order", "migrate", "migrate_file"]


def migrate(
    inputs: Sequence[Input],
    configuration: Configuration,
    order: Order,
    destination: Destination,
    mapper: Mapper = map,
) -> Migration:
    """Only this process writes, so a run that is stopped still knows what it has written."""
    files: list[MigratedFile] = []
    stopped_by = None
    order = order._replace(helm=configuration.helm if configuration.render else None)
    units = in_trees(inputs, configuration)
    try:
        for results in mapper(partial(_migrate_unit, configuration, order), units):
            files += _put(results, destination)
    except (KeyboardInterrupt, Exception) as stop:
        stopped_by = stop
    ranks = {each.name: rank for rank, each in enumerate(inputs)}
    files.sort(key=lambda file: ranks.get(file.name, 0))
    return Migration(order.target, files, destination.writes, stopped_by)


def _migrate_unit(
    configuration: Configuration, order: Order, unit: Input | KustomizeTree
) -> list[FileResult]:
    if isinstance(unit, KustomizeTree):
        from mpikit.operations.migration.kustomize.moving import migrate_tree

        return migrate_tree(unit, configuration, order)
    return [migrate_file(unit.read(), configuration, order)]


def _put(results: Sequence[FileResult], destination: Destination) -> list[MigratedFile]:
    try:
        destination.put(*(edit for _, edit in results if edit))
    except EditError as error:
        return [file.not_written(error) for file, _ in results]
    return [file for file, _ in results]

"""Kustomizations that share files, and so can only move together."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mpikit.operations.configuration import Configuration
from mpikit.operations.inputs import Input
from mpikit.operations.migration.kustomize.references import references_in
from mpikit.sources import find_files, is_kustomization, read_patches
from mpikit.sources.kustomizations import kustomization_in, resources_of


class KustomizeTree(NamedTuple):
    kustomizations: Sequence[str]
    given: Sequence[Input]
    """Those of its files that the user asked for. No other may change."""


def in_trees(inputs: Sequence[Input], configuration: Configuration) -> list[Input | KustomizeTree]:
    """Return the inputs, with those that belong to one tree put together."""
    seeds = [each.name for each in inputs if is_kustomization(each.name) and not each.skipped]
    above = {
        name for each in inputs if each.neighbours for name in each.neighbours.above(each.name)
    }
    seeds += sorted(map(os.path.relpath, above))
    if not seeds:
        return list(inputs)
    files = _files_by_kustomization([*seeds, *_others_around(seeds, configuration)])
    groups = _groups(files)
    given = defaultdict(list)
    for each in inputs:
        given[groups.get(os.path.realpath(each.name))].append(each)
    members = defaultdict(list)
    for kustomization in files:
        members[groups[os.path.realpath(kustomization)]].append(kustomization)
    trees = (KustomizeTree(members[group], found) for group, found in given.items() if group)
    return [*trees, *given[None]]


def _others_around(seeds: Sequence[str], configuration: Configuration) -> Iterator[str]:
    """A base does not know its overlays, so look for them in all of its repository."""
    project, roots = Path(configuration.root).resolve(), set()
    for seed in set(seeds):
        folders = Path(seed).resolve().parents
        repository = next((each for each in folders if (each / ".git").exists()), None)
        roots.add(repository or (project if project in folders else folders[0]))
    found = find_files(sorted(map(os.path.relpath, roots)), None, configuration.root)
    return filter(is_kustomization, found.files)


def _files_by_kustomization(kustomizations: list[str]) -> dict[str, set[str]]:
    """Return the real paths of what each names, itself included. The list grows as it is read."""
    files: dict[str, set[str]] = {}
    seen = set()
    for kustomization in kustomizations:
        if (path := os.path.realpath(kustomization)) in seen:
            continue
        seen.add(path)
        named = [kustomization_in(each) or each for each in resources_of(kustomization)]
        kustomizations += filter(os.path.isfile, filter(is_kustomization, named))
        for patch in read_patches(kustomization):
            named += filter(None, (patch.file, patch.location.file))
        named += (reference.file for reference in references_in(kustomization))
        files[kustomization] = {path, *map(os.path.realpath, filter(os.path.isfile, named))}
    return files


def _groups(files: dict[str, set[str]]) -> dict[str, str]:
    """Map each file to the first kustomization of its tree."""
    users = defaultdict(list)
    for kustomization, paths in files.items():
        for path in paths:
            users[path].append(kustomization)
    groups: dict[str, str] = {}
    for first in files:
        pending = [first]
        while pending:
            for path in files[pending.pop()]:
                if path not in groups:
                    groups[path] = first
                    pending += users[path]
    return groups

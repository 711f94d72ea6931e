"""Edits to a job of any shape, and what each may change in another. No conversion code is used."""

from typing import NamedTuple

from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import exists, leaves, same, value_at, with_value, without
from mpikit.model.shape import Shape, shape_of
from mpikit.model.sizing import allocate
from tests.support.loading import load_job
from tests.support.strategies import random_manifest

_ROLES = {"launcherSpec": "Launcher", "workerSpec": "Worker"}
_SIZE = ("gpus", "processingUnits", "processingResourceType", "replicas", "slotsPerWorker")
_COUNTED = ("cpu", "nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi")
_NAMED = ("env", "volumes", "volumeMounts")
_ANYTHING = "*"
_COUPLED = {
    "restartPolicy": ["backoffLimit"],
    "launcherOnMaster": ["tolerations", "affinity"],
    "tolerations": ["launcherOnMaster", "affinity"],
    "affinity": ["launcherOnMaster", "tolerations"],
    "size": ["runLauncherAsWorker"],
    "command": ["args"],
    "args": ["command"],
    "env I_MPI_HYDRA_BOOTSTRAP_EXEC": ["implementation"],
}


class Edit(NamedTuple):
    manifest: dict
    touched: set
    """Pairs of a role, or None for either, and a subject."""
    mark: object = None
    """A value that no generated job has, and so can be looked for."""


def random_edit(manifest, settings, random):
    """Change one field, so that the job stays valid."""
    shape = shape_of(manifest)
    while True:
        attempts = _marks if random.random() < 0.5 else _transplants
        for edited, mark in attempts(manifest, shape, random):
            if shape_of(edited) is shape and not same(edited, manifest):
                try:
                    allocate(load_job(edited, settings))
                except InvalidJobError:
                    continue
                return Edit(edited, changes(manifest, edited), mark)


def changes(before, after):
    """Name what differs between two jobs of one shape. Null and empty count as absent."""
    old, new = dict(_fields(before)), dict(_fields(after))
    return {_subject(at) for at in old | new if not same(old.get(at), new.get(at))}


def is_reached(change, touched):
    """Tell whether an edit that `touched` these things may have made this change."""
    role, subject = change
    return any(
        (name in (subject, _ANYTHING) and (by is None or role in (by, None)))
        or subject in _COUPLED.get(name, ())
        for by, name in touched
    )


def _fields(value, path=()):
    if isinstance(value, dict) and len(path) < 11 and path[-1:] != ("affinity",):
        for key, item in value.items():
            yield from _fields(item, (*path, key))
    elif isinstance(value, list) and path[-1] in ("containers", "initContainers"):
        for index, item in enumerate(value):
            yield from _fields(item, (*path, index))
    elif isinstance(value, list) and path[-1] in _NAMED:
        for name in {item["name"] for item in value}:
            yield (*path[:-1], f"{path[-1]} {name}"), [x for x in value if x["name"] == name]
    elif value not in (None, [], {}):
        yield path, value


def _subject(path):
    steps = [_ROLES.get(step, step) for step in path]
    role = next((step for step in steps if step in ("Launcher", "Worker")), None)
    key = "schedulingPolicy" if "schedulingPolicy" in path else path[-1]
    if path[0] == "status":
        return None, "status"
    if key == "mainContainer" or (key == "name" and "containers" in path):
        return None, _ANYTHING  # Another container may now be the one that runs the ranks.
    if key.removesuffix("PerNode") in _SIZE or (key in _COUNTED and path[-2] == "limits"):
        return None, "size"
    return role, "implementation" if key in ("mpiDistribution", "mpiImplementation") else key


def _marks(manifest, shape, random):
    number = random.randrange(1000, 10**6)
    word = f"mark-{number}"
    spec = manifest["spec"]
    if "mpiReplicaSpecs" in spec:
        templates = [
            ("spec", "mpiReplicaSpecs", role, "template") for role in spec["mpiReplicaSpecs"]
        ]
    else:
        templates = [("spec", key) for key in ("template", *_ROLES) if key in spec]
    template = random.choice(templates)
    pod = (*template, "spec")
    container = (*pod, "containers", random.randrange(len(value_at(manifest, pod)["containers"])))
    limits = ("spec",) if shape in (Shape.V1ALPHA1, Shape.V1ALPHA2) else ("spec", "runPolicy")
    env = value_at(manifest, (*container, "env")) or []
    path, value, mark = random.choice(
        [
            ((*container, "image"), word, word),
            ((*container, "command"), ["run", word], word),
            ((*container, "args"), [word], word),
            ((*container, "env"), [*env, {"name": f"V{number}", "value": word}], word),
            ((*container, "resources", "limits", "memory"), f"{number}Gi", f"{number}Gi"),
            ((*pod, "nodeSelector", "pool"), word, word),
            ((*pod, "serviceAccountName"), word, word),
            ((*template, "metadata", "labels", "team"), word, word),
            ((*limits, "backoffLimit"), number, number),
            ((*limits, "activeDeadlineSeconds"), number, number),
            ((*limits, "ttlSecondsAfterFinished"), number, number),
            ((*limits, "cleanPodPolicy"), random.choice(["None", "Running", "All"]), None),
            ((*limits, "suspend"), random.random() < 0.5, None),
        ]
    )
    yield with_value(manifest, path, value), mark


def _transplants(manifest, shape, random):
    """Give a field the value that it has in another job, or remove it."""
    other = random_manifest(random, shape)
    paths = [path for side in (manifest, other) for path, _ in leaves(side) if len(path) > 1]
    shallow = [path for path in paths if len(path) <= 4]  # Or most edits would be to a pod.
    for _ in range(10):
        path = random.choice(random.choice([paths, shallow]))[: random.choice([-1, None, None])]
        if path[0] == "metadata" and path[1:2] != ("labels",):
            continue
        if not exists(other, path):
            yield without(manifest, path), None
        elif exists(manifest, path[:-1]) or not any(isinstance(step, int) for step in path):
            yield with_value(manifest, path, value_at(other, path)), None

"""One job in each shape, which runs on the test node, and a policy for it."""

import json

from mpikit.model.shape import Shape, shape_of
from mpikit.sources import read_file
from tests.support.node.image import IMAGE, MPIRUN
from tests.support.shared import corpus_index

POLICY = """\
version: 1
processing: {unitsPerNode: 2}
defaults:
  requests: {cpu: 500m, memory: 256Mi}
max: {memory: 8Gi}
jobMax: {workers: 4}
scopes:
- name: launchers
  match: {roles: [Launcher]}
  defaults:
    requests: {cpu: 250m}
  max: {memory: 1Gi}
- name: sandbox
  match: {namespaces: [sandbox]}
  onExceed: clamp
- name: large
  match: {namespaces: [large]}
  jobMax: {workers: 64}
- name: debug
  match: {labels: {purpose: debug}}
  jobMax: {workers: 1}
"""
GPU = "nvidia.com/gpu"


def template(**container):
    return {"spec": {"containers": [{"name": "main", "image": IMAGE, **container}]}}


def job(shape, name="demo", namespace="default", workers=2, memory=None, metadata=None, **spec):
    """Each worker has two GPUs and two slots."""
    shape, command = Shape(shape), {"command": [*MPIRUN, "allreduce"]}
    limits = {"memory": memory} if memory else {}
    stated = {"resources": {"limits": limits}} if limits else {}
    if shape is Shape.V1ALPHA1:
        body = {"gpus": 2 * workers, "template": template(**command, **stated)}
    elif shape is Shape.V1ALPHA2:
        body = {
            "processingUnits": 2 * workers,
            "launcherSpec": template(**command),
            "workerSpec": template(**stated),
        }
    else:
        worker = template(resources={"limits": {GPU: 2, **limits}})
        roles = {
            "Launcher": {"replicas": 1, "template": template(**command)},
            "Worker": {"replicas": workers, "template": worker},
        }
        body = {"slotsPerWorker": 2, "mpiReplicaSpecs": roles}
    return {
        "apiVersion": shape.api_version,
        "kind": "MPIJob",
        "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        "spec": body | spec,
    }


def leftovers_with_a_third_role():
    """No v1 job is valid with what these restore."""
    role = {"replicas": 1, "template": template()}
    differences = [{"path": ["spec", "mpiReplicaSpecs", "Foo"], "value": role}]
    return json.dumps({"version": 1, "shapes": {"v1": {"differences": differences}}})


def corpus_jobs(*shapes):
    for entry in corpus_index():
        if entry["form"] in ("plain", "multi-doc"):
            for manifest in read_file(str(entry["location"])).sources:
                if shape_of(manifest.manifest) in shapes:
                    yield manifest.manifest


def resources_of(stored, role):
    pod = stored["spec"]["mpiReplicaSpecs"][role]["template"]["spec"]
    return pod["containers"][0].get("resources")


def less_defaults(data):
    """Take out what POLICY adds to a job that states no CPU and no memory."""
    if isinstance(data, list):
        return [less_defaults(item) for item in data]
    if not isinstance(data, dict):
        return data
    kept = {key: less_defaults(item) for key, item in data.items() if key not in ("cpu", "memory")}
    return {key: item for key, item in kept.items() if item != {}}

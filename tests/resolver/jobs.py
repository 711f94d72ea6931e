"""Small jobs and policies, written in a line."""

import json

from mpikit.model.footprint import written
from mpikit.model.settings import Settings
from mpikit.operations.enforcement import enforce
from mpikit.policies import parse_policy
from mpikit.resolver.overrides import Override
from tests.support.loading import load_job

GPU = "nvidia.com/gpu"


def container(name="main", requests=None, limits=None, **more):
    resources = {"requests": requests, "limits": limits}
    resources = {section: values for section, values in resources.items() if values}
    stated = {"resources": resources} if resources else {}
    return {"name": name, "image": "example.com/mpi:1", **stated, **more}


def pod(requests=None, limits=None, **more):
    return {"containers": [container("main", requests, limits)], **more}


def manifest(worker=None, launcher=None, workers=2, spec=None, **metadata):
    """Return a v2beta1 job from its pod specs. With `workers=None` it has only a launcher."""
    roles = {"Launcher": {"template": {"spec": launcher or pod()}}}
    if workers is not None:
        roles["Worker"] = {"replicas": workers, "template": {"spec": worker or pod()}}
    return _job("v2beta1", {"mpiReplicaSpecs": roles, **(spec or {})}, metadata)


def v1alpha1(template=None, metadata=None, **spec):
    return _job("v1alpha1", {**spec, "template": {"spec": template or pod()}}, metadata or {})


def _job(version, spec, metadata):
    header = {"apiVersion": f"kubeflow.org/{version}", "kind": "MPIJob"}
    return {**header, "metadata": {"name": "train", **metadata}, "spec": spec}


def policy(**keys):
    return parse_policy("policy.yaml", json.dumps({"version": 1, **keys}).encode())


def resolved(job, under=None, *overrides, placeholders=False, **flags):
    settings = under.settings(Settings(**flags), job) if under else Settings(**flags)
    given = [Override.parse(override) for override in overrides]
    return enforce(load_job(job, settings), under, settings, given, placeholders)


def values(role, index=0, key="containers"):
    return written(role.pod[key][index]).as_json()


def errors(resolution):
    return [finding.rule for finding in resolution.findings if finding.severity == "error"]

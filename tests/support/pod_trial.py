"""Putting one pod template to both lint and a real API server that has upstream's CRD."""

import random
from typing import NamedTuple

from mpikit.linting.engine import all_rules
from mpikit.linting.rule import Tag
from mpikit.model.context import Context
from mpikit.model.finding import Severity
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from tests.support.templates import job_with, random_template

_FORBIDDEN = 403


class Trial(NamedTuple):
    template: dict
    refusal: str
    """The API server's words, or "" if it takes both the job and its worker."""
    errors: list


def pod_errors(manifest):
    """Return lint's errors, less those of the rules that know MPI."""
    findings = Analysis(manifest, Configuration(), Context(live=True)).findings
    errors = (finding for finding in findings if finding.severity is Severity.ERROR)
    about_mpi = {rule.name for rule in all_rules() if Tag.POD not in rule.tags}
    return [error for error in errors if error.rule not in about_mpi]


def trials(cluster, seed, count):
    """Yield `count` trials, less those whose verdict depends on objects in the cluster."""
    dice = random.Random(seed)
    for _ in range(count):
        template = random_template(dice)
        status, refusal = verdict(cluster, template)
        if status != _FORBIDDEN:
            yield Trial(template, refusal, pod_errors(job_with(template)))


def verdict(cluster, template):
    status, answer = cluster.dry_run(job_with(template))
    if status < 300:
        stored = answer["spec"]["mpiReplicaSpecs"]["Worker"].get("template", {})
        status, answer = cluster.dry_run(_worker_pod(stored))
    return status, "" if status < 300 else answer["message"]


def _less_empty_lists(value):
    """Copy a value as the operator's Go types pass it on."""
    if isinstance(value, dict):
        return {key: _less_empty_lists(item) for key, item in value.items() if item != []}
    return list(map(_less_empty_lists, value)) if isinstance(value, list) else value


def _worker_pod(template):
    """Make the additions of the v2beta1 operator that can change the API server's verdict."""
    metadata = {key: template.get("metadata", {}).get(key) for key in ("labels", "annotations")}
    spec = _less_empty_lists(template.get("spec", {}))
    spec |= {"hostname": "trial-worker-0", "subdomain": "trial", "restartPolicy": "Never"}
    if not (spec.get("serviceAccountName") or spec.get("serviceAccount")):
        spec["serviceAccountName"] = "default"  # As the admission plugin does, which is off here.
    if spec.get("hostNetwork"):
        spec["dnsPolicy"] = "ClusterFirstWithHostNet"
    searches = spec.setdefault("dnsConfig", {}).setdefault("searches", [])
    searches.append("trial.default.svc.cluster.local")
    spec.setdefault("volumes", []).append({"name": "ssh-auth", "secret": {"secretName": "ssh"}})
    for main in spec.get("containers", [])[:1]:
        main.setdefault("volumeMounts", []).append({"name": "ssh-auth", "mountPath": "/root/.ssh"})
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "trial-worker-0", **metadata},
        "spec": spec,
    }

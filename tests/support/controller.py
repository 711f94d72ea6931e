"""Running `mpikit controller` as its users do: a process, under a role of its own."""

import json
import os
import secrets
import subprocess
import sys

import urllib3
from prometheus_client.parser import text_string_to_metric_families

from mpikit.controller.rbac import controller_rules, leader_election_rules
from tests.support.cluster import free_port, tethered
from tests.support.shared import SHARED
from tests.support.waiting import PATIENCE, wait_until

_RBAC = "rbac.authorization.k8s.io"


def schemaless_crd(group, version, kind):
    plural = f"{kind.lower()}s"
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        },
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [served],
        },
    }


def mpijob_crd():
    """Upstream's own CRD where the reference files are at hand, else one that takes anything."""
    upstream = SHARED / "crds" / "v2beta1.yaml"
    return upstream if upstream.exists() else schemaless_crd("kubeflow.org", "v2beta1", "MPIJob")


def grant_controller(cluster, namespace, gang_scheduler=None, everywhere=False):
    """Make the service account `controller`, with the documented rules and no others."""
    metadata = {"name": "controller", "namespace": namespace}
    cluster.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    grants = {
        "lease": ("Role", leader_election_rules()),
        "jobs": ("ClusterRole" if everywhere else "Role", controller_rules(gang_scheduler)),
    }
    for purpose, (kind, rules) in grants.items():
        name = f"{namespace}-{purpose}"
        scope = {"namespace": namespace} if kind == "Role" else {}
        header = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": name, **scope}}
        cluster.create({**header, "kind": kind, "rules": rules})
        cluster.create(
            {
                **header,
                "kind": f"{kind}Binding",
                "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": name},
                "subjects": [{"kind": "ServiceAccount", **metadata}],
            }
        )


class MpikitProcess:
    """A command that serves health and metrics, such as `controller`. A context manager."""

    def __init__(self, kubeconfig, *arguments, python=sys.executable):
        self._address = f"127.0.0.1:{free_port()}"
        self._log = kubeconfig.with_name(f"mpikit-{secrets.token_hex(4)}.log")
        command = [python, "-m", "mpikit", *map(str, arguments)]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                tethered([*command, f"--health-address={self._address}"]),
                env={**os.environ, "KUBECONFIG": str(kubeconfig)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output[-20_000:])  # pytest shows it if the test fails.

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def wait_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.output
            return self.probe("/readyz")[0] == 200

        wait_until(is_ready, lambda: f"the process to be ready:\n{self.output}")
        return self

    def probe(self, path):
        """Return the status and the text, or (None, "") if nothing listens."""
        try:
            answer = urllib3.request(
                "GET", f"http://{self._address}{path}", retries=False, timeout=30
            )
        except urllib3.exceptions.HTTPError:
            return None, ""
        return answer.status, answer.data.decode()

    def metric(self, name, **labels):
        """Sum the samples of a metric that have these labels."""
        status, text = self.probe("/metrics")
        assert status == 200, self.output
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def writes(self):
        methods = ("POST", "PUT", "PATCH", "DELETE")
        return sum(self.metric("mpikit_api_requests_total", method=method) for method in methods)

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def logs(self):
        return [json.loads(line) for line in self.output.rpartition("\n")[0].splitlines()]

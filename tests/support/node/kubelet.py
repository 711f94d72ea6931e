"""A stand-in for the kubelet and for cluster DNS, which runs pods as local processes.

It knows what the MPI tests need: one container a pod, Secret and ConfigMap volumes as they
were at the pod's start, and restarts. Names come from the real EndpointSlices.
"""

import base64
import shutil
import tempfile
import threading
from datetime import UTC, datetime
from pathlib import Path

from tests.support.cluster import STRATEGIC_PATCH
from tests.support.node.image import build_image
from tests.support.node.sandbox import Sandbox, Switch

CAPACITY = {"cpu": "64", "memory": "256Gi", "pods": "110", "nvidia.com/gpu": "32"}
_KILLED = 137


class Kubelet:
    """Use it as a context manager, on a full cluster. It starts with one node, `node`."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._nodes, self._sandboxes, self._reported, self._logs = [], {}, {}, {}
        self._stopping = threading.Event()
        self._failure = None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="mpikit-node-"))
        self._images = {}
        self.add_node("node")
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        shutil.rmtree(self._folder)
        for name in self._nodes:
            self._cluster.request("DELETE", f"/api/v1/nodes/{name}")
        self.check()

    def add_node(self, name, labels=None, taints=None):
        """Register one more node. Its pods share the network of the others."""
        ready = [{"type": "Ready", "status": "True"}]
        self._nodes.append(name)
        self._cluster.create(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "labels": labels},
                "status": {"capacity": CAPACITY, "allocatable": CAPACITY, "conditions": ready},
            }
        )
        self._cluster.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": taints}})

    def logs(self, namespace, prefix):
        """Return what the pods with this prefix have printed, deleted ones included."""
        logs = [
            log
            for key, log in self._logs.copy().items()
            if key[0] == namespace and key[1].startswith(prefix)
        ]
        return "".join(log.read_text(errors="replace") for log in logs if log.exists())

    def check(self):
        if self._failure:
            raise RuntimeError("the test node broke down") from self._failure

    def _run(self):
        switch = Switch()
        try:
            while not self._stopping.wait(0.2):
                self._sync(switch)
        except Exception as error:
            self._failure = error
        finally:
            for sandbox in self._sandboxes.values():
                sandbox.close()
            switch.close()

    def _sync(self, switch):
        bound = self._cluster.call("GET", "/api/v1/pods?fieldSelector=spec.nodeName!=")["items"]
        pods = {
            pod["metadata"]["uid"]: pod for pod in bound if pod["spec"]["nodeName"] in self._nodes
        }
        for uid in self._sandboxes.keys() - pods.keys():
            self._sandboxes.pop(uid).close()
        records = self._dns_records() if pods else []
        for uid, pod in pods.items():
            if "deletionTimestamp" in pod["metadata"]:
                self._terminate(pod)
            elif pod["status"]["phase"] not in ("Succeeded", "Failed"):
                sandbox = self._sandboxes.get(uid) or self._admit(pod, switch)
                if sandbox:
                    sandbox.resolve(records)
                    self._supervise(sandbox)

    def _admit(self, pod, switch):
        metadata, name = pod["metadata"], pod["spec"]["containers"][0]["image"]
        if name not in self._images:
            self._images[name] = build_image(name, self._folder / f"image-{len(self._images)}")
        if not (image := self._images[name]):
            waiting = {"reason": "ErrImagePull", "message": f"no image {name}"}
            return self._report(pod, "Pending", {"waiting": waiting})
        volumes = {
            volume["name"]: self._files(metadata["namespace"], volume)
            for volume in pod["spec"]["volumes"]
            if "secret" in volume or "configMap" in volume
        }
        if None in volumes.values():
            return self._report(pod, "Pending", {"waiting": {"reason": "ContainerCreating"}})
        sandbox = Sandbox(pod, volumes, self._folder / metadata["uid"], image, switch)
        self._sandboxes[metadata["uid"]] = sandbox
        self._logs[metadata["namespace"], metadata["name"], metadata["uid"]] = sandbox.log
        return sandbox

    def _supervise(self, sandbox):
        restarts = sandbox.pod["spec"]["restartPolicy"] == "OnFailure"
        if not sandbox.starts or (restarts and sandbox.exit_code):
            sandbox.start()
        code = sandbox.exit_code
        if code is None:
            self._report(sandbox.pod, "Running", {"running": {}}, sandbox, sandbox.is_ready())
        elif not (restarts and code):
            phase = "Failed" if code else "Succeeded"
            self._report(sandbox.pod, phase, {"terminated": {"exitCode": code}}, sandbox)

    def _terminate(self, pod):
        if sandbox := self._sandboxes.pop(pod["metadata"]["uid"], None):
            sandbox.close()
        if pod["status"]["phase"] not in ("Succeeded", "Failed"):
            self._report(pod, "Failed", {"terminated": {"exitCode": _KILLED}}, sandbox)
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        self._cluster.request("DELETE", _path(pod), options)

    def _report(self, pod, phase, state, sandbox=None, ready=False):
        container, uid = pod["spec"]["containers"][0], pod["metadata"]["uid"]
        status = {
            "phase": phase,
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "containerStatuses": [
                {
                    "name": container["name"],
                    "image": container["image"],
                    "imageID": "",
                    "ready": ready,
                    "restartCount": sandbox.starts - 1 if sandbox else 0,
                    "state": state,
                }
            ],
        }
        if sandbox:
            status |= {"podIP": sandbox.address, "podIPs": [{"ip": sandbox.address}]}
        if self._reported.get(uid) == status:
            return
        started = {} if uid in self._reported else {"startTime": datetime.now(UTC).isoformat()}
        patch = {"metadata": {"uid": uid}, "status": status | started}
        code, answer = self._cluster.request(
            "PATCH", f"{_path(pod)}/status", patch, STRATEGIC_PATCH
        )
        assert code in (200, 404, 409) or "metadata.uid" in answer["message"], answer
        self._reported[uid] = status

    def _files(self, namespace, volume):
        """Return None while the Secret or the ConfigMap is missing."""
        if source := volume.get("secret"):
            path, decode = f"secrets/{source['secretName']}", base64.b64decode
        else:
            source = volume["configMap"]
            path, decode = f"configmaps/{source['name']}", str.encode
        code, obj = self._cluster.request("GET", f"/api/v1/namespaces/{namespace}/{path}")
        if code == 404:
            return None
        items = source.get("items") or [{"key": key, "path": key} for key in obj["data"]]
        return {
            item["path"]: (
                decode(obj["data"][item["key"]]),
                item.get("mode", source["defaultMode"]),
            )
            for item in items
        }

    def _dns_records(self):
        records = []
        for part in self._cluster.call("GET", "/apis/discovery.k8s.io/v1/endpointslices")["items"]:
            service = part["metadata"]["labels"]["kubernetes.io/service-name"]
            for endpoint in part.get("endpoints") or ():
                if endpoint["conditions"].get("ready") and "hostname" in endpoint:
                    name = f"{endpoint['hostname']}.{service}.{part['metadata']['namespace']}.svc"
                    records.append((endpoint["addresses"][0], f"{name}.cluster.local"))
        return sorted(records)


def _path(pod):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])

"""Large clusters for the benchmark of fit, with objects as bulky as a real cluster's."""

import json
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random
from urllib.parse import parse_qs, urlsplit

from tests.fitting.objects import GPU_TAINT, REQUIRED, node, pod, term

RACK = "example.com/rack"
PODS_PER_NODE = 30


def node_at(index: int) -> dict:
    has_gpus = index % 10 < 8
    labels = {RACK: f"rack-{index // 20}"} | {f"example.com/trait-{n}": "yes" for n in range(20)}
    taints = [GPU_TAINT] * has_gpus
    made = node(f"node-{index}", 96, 8 * has_gpus, "abc"[index // 20 % 3], labels, taints=taints)
    made["status"]["allocatable"]["memory"] = "1100Gi"
    made["status"]["images"] = [{"names": [f"example.com/{n}@sha256:{n:064}"]} for n in range(40)]
    return made


def pod_at(index: int) -> dict:
    random, (host, slot) = Random(index), divmod(index, PODS_PER_NODE)
    app = f"agent-{slot}" if slot < 4 else f"app-{random.randrange(2000)}"
    apart = {"podAntiAffinity": {REQUIRED: [term("kubernetes.io/hostname", {"app": app})]}}
    made = pod(
        f"{app}-{index}",
        f"node-{host}",
        f"team-{random.randrange(50)}",
        {"app": app, "pod-template-hash": f"{random.getrandbits(32):x}"},
        ("DaemonSet" if slot < 4 else "ReplicaSet", app),
        cpu=f"{random.randrange(10, 2000)}m",
        gpus=int(slot == 4 and host % 10 == 0),
        **({"affinity": apart} if slot % 10 == 9 else {}),
    )
    (container,) = made["spec"]["containers"]
    container["resources"]["requests"]["memory"] = f"{random.randrange(64, 8192)}Mi"
    container["env"] = [{"name": f"SETTING_{n}", "value": "x" * 30} for n in range(10)]
    container["volumeMounts"] = [{"name": f"v{n}", "mountPath": f"/mnt/{n}"} for n in range(3)]
    made["spec"]["volumes"] = [{"name": f"v{n}", "configMap": {"name": app}} for n in range(3)]
    since = {"lastProbeTime": None, "lastTransitionTime": "2026-01-01T00:00:00Z", "status": "True"}
    running = {
        "name": "main",
        "imageID": f"sha256:{index:064}",
        "resources": container["resources"],
    }
    made["status"] = {
        "phase": "Running",
        "conditions": [
            {**since, "type": each} for each in ("Initialized", "Ready", "PodScheduled")
        ],
        "containerStatuses": [running],
    }
    return made


def write_dump(path: Path, nodes: int) -> None:
    """Write what `kubectl get nodes,pods -A -o json` would print."""

    def objects() -> Iterator[dict]:
        yield from map(node_at, range(nodes))
        yield from map(pod_at, range(nodes * PODS_PER_NODE))

    with path.open("w") as file:
        file.write('{\n    "apiVersion": "v1",\n    "items": [\n')
        for index, each in enumerate(objects()):
            text = json.dumps(each, indent=4).replace("\n", "\n" + " " * 8)
            file.write(",\n" * bool(index) + " " * 8 + text)
        file.write('\n    ],\n    "kind": "List"\n}\n')


def paging_server(nodes: int) -> HTTPServer:
    """Stand in for the API server, which takes far longer to fill than the reading takes."""
    lists = {"/api/v1/nodes": (node_at, nodes), "/api/v1/pods": (pod_at, nodes * PODS_PER_NODE)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            query = {name: int(v[0]) for name, v in parse_qs(url.query).items() if v[0].isdigit()}
            make, total = lists.get(url.path, (node_at, 0))
            start = query.get("continue", 0)
            end = min(start + query["limit"], total)
            metadata = {"continue": str(end)} if end < total else {}
            page = {"metadata": metadata, "items": list(map(make, range(start, end)))}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())

        def log_message(self, *_: object) -> None:
            pass

    return HTTPServer(("127.0.0.1", 0), Handler)


def write_kubeconfig(path: Path, server: HTTPServer) -> None:
    config = {
        "current-context": "large",
        "clusters": [
            {"name": "large", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}
        ],
        "contexts": [{"name": "large", "context": {"cluster": "large"}}],
    }
    path.write_text(json.dumps(config))

"""What `mpikit fit` costs on large clusters.

    python -m benchmarks.fit [jobs | reading]

`jobs` judges jobs of 512 workers on 1,000 nodes with 30,000 pods, from a saved snapshot.
`reading` reads clusters up to Kubernetes' ceiling, from JSON and live.
"""

import json
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from benchmarks.fit_clusters import (
    PODS_PER_NODE,
    RACK,
    paging_server,
    write_dump,
    write_kubeconfig,
)
from benchmarks.timing import MPIKIT, Command, measure, median, print_header, print_row
from tests.fitting.objects import (
    GPU_TAINT,
    HOST,
    JOB_NAME,
    REQUIRED,
    ROLE,
    ZONE,
    job,
    pod_spec,
    spread,
    term,
)


def _job(cpu: int = 32, gpus: int = 8, launcher: dict | None = None, **spec: object) -> dict:
    return job(512, pod_spec(cpu, gpus, tolerations=[GPU_TAINT], **spec), launcher or pod_spec())


_WORKERS = {ROLE: "worker"}
_ONE_ZONE = {"podAffinity": {REQUIRED: [term(ZONE, {JOB_NAME: "train"})]}}
JOBS = {
    "8 GPUs each": _job(),
    "one to a node": _job(4, 1, affinity={"podAntiAffinity": {REQUIRED: [term(HOST, _WORKERS)]}}),
    "spread over zones": _job(topologySpreadConstraints=[spread(ZONE, _WORKERS)]),
    "in one zone, with the launcher": _job(4, 2, pod_spec(affinity=_ONE_ZONE), affinity=_ONE_ZONE),
    "more CPUs than are free": _job(80),
    "more CPUs than a node has": _job(97),
    "in one rack": _job(affinity={"podAffinity": {REQUIRED: [term(RACK, _WORKERS)]}}),
    "spread over zones and nodes": _job(
        topologySpreadConstraints=[spread(ZONE, _WORKERS), spread(HOST, _WORKERS)]
    ),
}


def judge_jobs(folder: Path) -> None:
    dump, saved, file = folder / "dump.json", folder / "saved.json", folder / "job.json"
    write_dump(dump, 1000)
    measure(Command([MPIKIT, "fit", "--cluster", dump, "--save", saved]))
    print(f"The snapshot has {saved.stat().st_size / 1e6:.0f} MB.\n")
    print_header("512 workers", "Verdict", "Placed", "CPU s", "Wall s", "MB")
    for name, manifest in JOBS.items():
        file.write_text(json.dumps(manifest))
        words = [MPIKIT, "fit", file, "--cluster", saved, "--format", "json"]
        (fit,) = json.loads(subprocess.run(words, capture_output=True).stdout)["jobs"]
        wall, cpu, megabytes = median(measure(Command(words)) for _ in range(3))
        costs = (f"{cpu:.2f}", f"{wall:.2f}", f"{megabytes:.0f}")
        print_row(name, fit["verdict"], fit["placedWorkers"], *costs)


def read_clusters(folder: Path) -> None:
    dump, kubeconfig, file = folder / "dump.json", folder / "kubeconfig", folder / "job.json"
    file.write_text(json.dumps(_job()))
    print_header("Nodes", "Pods", "From", "CPU s", "MB")
    for nodes in (1000, 2500, 5000):
        write_dump(dump, nodes)
        with paging_server(nodes) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            write_kubeconfig(kubeconfig, server)
            sources = {
                f"JSON, {dump.stat().st_size / 1e6:,.0f} MB": ["--cluster", dump],
                "live, from a stand-in": ["--live"],
            }
            for name, flags in sources.items():
                cost = measure(
                    Command([MPIKIT, "fit", file, *flags], {"KUBECONFIG": str(kubeconfig)})
                )
                size = (f"{nodes:,}", f"{nodes * PODS_PER_NODE:,}")
                print_row(*size, name, f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}")
            server.shutdown()


if __name__ == "__main__":
    parts = {"jobs": judge_jobs, "reading": read_clusters}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))

"""Time `mpikit lint`, all rules on, against each peer that is on PATH.

python -m benchmarks.lint [--rounds N] [--only WORKLOAD ...] [--skip PEER ...] [--earlier PROGRAM]
"""

import argparse
import json
import os
import random
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import MPIKIT, Command, interleaved, measure, median, print_header, print_row
from benchmarks.workloads import ROOT, write_folder
from mpikit.model.shape import VERSIONS
from mpikit.schemas.structural import structural_schema


class Workload(NamedTuple):
    jobs: int
    others: int = 0
    """Files with other kinds of object."""
    hosts: int = 0
    """Scripts and pages."""
    version: str = ""


WORKLOADS = {
    "1": Workload(1),
    "100": Workload(100),
    "100-v2beta1": Workload(100, version="v2beta1"),
    "10000": Workload(10_000),
    "mixed": Workload(100, 6_667, 3_333),
}

_LAYOUT = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
_REGO = """\
package main

deny contains "the launcher holds GPUs" if {
	input.kind == "MPIJob"
	some container in input.spec.mpiReplicaSpecs.Launcher.template.spec.containers
	container.resources.limits["nvidia.com/gpu"]
}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="small workloads get 5 times more")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--skip", nargs="+", default=[], metavar="PEER")
    parser.add_argument("--earlier", metavar="PROGRAM", help="another mpikit to time")
    arguments = parser.parse_args()
    print_header("Workload", "Tool", "Wall ms", "CPU ms", "Peak MB", "Wall ratio", "CPU ratio")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _write_peer_files(scratch)
        for title in arguments.only:
            workload = WORKLOADS[title]
            folder = write_folder(scratch / title, *workload)
            commands = _ours(scratch, folder, workload.jobs)
            if arguments.earlier:
                commands["earlier mpikit"] = Command([arguments.earlier, "lint", folder])
            commands |= _peers(scratch, folder, arguments.skip)
            is_small = workload.jobs + workload.others <= 100
            _compare(title, commands, arguments.rounds * (5 if is_small else 1))


def _compare(workload: str, commands: dict[str, Command], rounds: int) -> None:
    """A ratio is the median over the rounds of kubeconform's time to the tool's."""
    costs = interleaved(commands, rounds)
    yardstick = costs.get("kubeconform") or costs["mpikit, no cache"]
    for name, own in costs.items():
        pairs = list(zip(yardstick, own, strict=True))
        wall_ratio = statistics.median(their.wall / our.wall for their, our in pairs)
        cpu_ratio = statistics.median(their.cpu / our.cpu for their, our in pairs)
        wall, cpu, megabytes = median(own)
        figures = (f"{figure:,.0f}" for figure in (wall * 1000, cpu * 1000, megabytes))
        print_row(workload, name, *figures, f"{wall_ratio:.2f}", f"{cpu_ratio:.2f}")


def _ours(scratch: Path, folder: Path, jobs: int) -> dict[str, Command]:
    """Before each warm run, a hundredth of the jobs is edited, and at least one."""
    plain, cold = Command([MPIKIT, "lint", folder], folder=scratch), scratch / "cold"
    files = sorted(folder.rglob("*.yaml"), key=lambda file: int(file.stem.rpartition("-")[2]))

    def edit() -> None:
        for file in random.sample(files[:jobs], max(jobs // 100, 1)):
            file.write_text(f"# Edit {random.random()}\n{file.read_text()}")

    def cached_in(cache: Path, prepare: Callable[[], object]) -> Command:
        environment = {"MPIKIT_NO_CACHE": "", "MPIKIT_CACHE_DIR": str(cache)}
        return plain._replace(environment=environment, prepare=prepare)

    warm = {"mpikit, warm": cached_in(scratch / "warm", edit)}
    if jobs == 1:
        configured = warm["mpikit, warm"]._replace(folder=_configured(scratch))
        warm["mpikit, warm, policy and configuration"] = configured
    for command in warm.values():
        measure(command)
    empty = cached_in(cold, partial(shutil.rmtree, cold, ignore_errors=True))
    return {"mpikit, no cache": plain, "mpikit, cold": empty, **warm}


def _configured(scratch: Path) -> Path:
    repository = scratch / "configured"
    repository.mkdir()
    shutil.copy(ROOT / "examples" / "policy.yaml", repository)
    (repository / ".mpikit.yaml").write_text("version: 1\npolicy: policy.yaml\n")
    return repository


def _peers(scratch: Path, folder: Path, skipped: list[str]) -> dict[str, Command]:
    kubeconform = ["kubeconform", "-strict", "-ignore-missing-schemas", "-schema-location"]
    files = [str(file.relative_to(folder)) for file in sorted(folder.rglob("*.yaml"))]
    shared_definitions = ROOT / "schemas"
    peers = {
        "kubeconform": Command([*kubeconform, scratch / "schemas" / _LAYOUT, folder]),
        "kubeconform, tuned": Command(
            [*kubeconform, shared_definitions / _LAYOUT, "-n", str(os.cpu_count()), folder],
            {"GOGC": "800"},
        ),
        "check-jsonschema": Command(
            ["check-jsonschema", "--schemafile", shared_definitions / "v2beta1.json", *files],
            folder=folder,
        ),
        "conftest": Command(["conftest", "test", "--policy", scratch / "rego", folder]),
    }
    return {
        name: peer
        for name, peer in peers.items()
        if shutil.which(peer.words[0]) and peer.words[0] not in skipped
    }


def _write_peer_files(scratch: Path) -> None:
    """Give kubeconform what its users derive from a CRD: no references, no unknown fields."""
    (scratch / "schemas" / "kubeflow.org").mkdir(parents=True)
    for version in VERSIONS:
        schema = json.loads(json.dumps(structural_schema(version)), object_hook=_closed)
        file = scratch / "schemas" / "kubeflow.org" / f"mpijob_{version}.json"
        file.write_text(json.dumps(schema))
    (scratch / "rego").mkdir()
    (scratch / "rego" / "mpijob.rego").write_text(_REGO)


def _closed(schema: dict) -> dict:
    is_struct = schema.get("type") == "object" and "properties" in schema
    return {**schema, "additionalProperties": False} if is_struct else schema


if __name__ == "__main__":
    main()

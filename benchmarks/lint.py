"""Time `mpikit lint`, all rules on, against each peer that is on PATH.

python -m benchmarks.lint [--rounds N] [--only WORKLOAD ...] [--skip PEER ...]
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.timing import MPIKIT, Command, interleaved, median, print_header, print_row
from benchmarks.workloads import ROOT, write_folder
from mpikit.model.shape import VERSIONS
from mpikit.schemas.structural import structural_schema

WORKLOADS = {
    "1": (1, 0, 0),
    "100": (100, 0, 0),
    "10000": (10_000, 0, 0),
    "gitops": (100, 10_000, 0),
    "mixed": (100, 6_667, 3_333),
}
"""By name, the number of files with an MPIJob, with other kinds, and of scripts and pages."""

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
    arguments = parser.parse_args()
    print_header("Workload", "Tool", "Wall ms", "CPU ms", "Peak MB", "Wall ratio", "CPU ratio")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _write_peer_files(scratch)
        for workload in arguments.only:
            jobs, others, hosts = WORKLOADS[workload]
            folder = write_folder(scratch / workload, jobs, others, hosts)
            commands = {"mpikit": Command([MPIKIT, "lint", folder], folder=scratch)}
            if jobs == 1:
                commands["mpikit, policy and configuration"] = _configured(scratch, folder)
            commands |= _peers(scratch, folder, arguments.skip)
            _compare(workload, commands, arguments.rounds * (5 if jobs + others <= 100 else 1))


def _compare(workload: str, commands: dict[str, Command], rounds: int) -> None:
    """A ratio is the median over the rounds of a tool's time to mpikit's."""
    costs = interleaved(commands, rounds)
    for name, theirs in costs.items():
        pairs = list(zip(theirs, costs["mpikit"], strict=True))
        wall_ratio = statistics.median(their.wall / our.wall for their, our in pairs)
        cpu_ratio = statistics.median(their.cpu / our.cpu for their, our in pairs)
        wall, cpu, megabytes = median(theirs)
        figures = (f"{figure:,.0f}" for figure in (wall * 1000, cpu * 1000, megabytes))
        print_row(workload, name, *figures, f"{wall_ratio:.2f}", f"{cpu_ratio:.2f}")


def _configured(scratch: Path, folder: Path) -> Command:
    repository = scratch / "configured"
    repository.mkdir()
    shutil.copy(ROOT / "examples" / "policy.yaml", repository)
    (repository / ".mpikit.yaml").write_text("version: 1\npolicy: policy.yaml\n")
    return Command([MPIKIT, "lint", folder], folder=repository)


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

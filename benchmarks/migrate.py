"""Time `mpikit migrate` on v1alpha1 files against ruamel.yaml, which only loads and dumps them.

python -m benchmarks.migrate [--files N] [--rounds N] [--earlier PROGRAM]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import MPIKIT, Command, Cost, measure, median, print_header, print_row

_RUAMEL = """
import pathlib, sys, ruamel.yaml
yaml = ruamel.yaml.YAML()
for path in pathlib.Path(sys.argv[1]).iterdir():
    yaml.dump(yaml.load(path), path)
"""
_JOB = """\
# Trains model {number} on the shared data set.
apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata:
  name: train-{number}
  namespace: team-{team}
  labels:
    example.com/run: "{number}"
spec:
  {size}
  backoffLimit: {team}
  template:
    spec:
      containers:
      - name: trainer
        image: example.com/trainer:1.{number}  # pinned
        command:
        - mpirun
        - --allow-run-as-root
        - --bind-to
        - none
        - -x
        - NCCL_DEBUG
        - python
        - train.py
        - --batch-size={batch}
        - --seed={number}
        - --output=/data/runs/{number}
        env:
        - name: NCCL_DEBUG
          value: WARN
        resources:
          limits:
            memory: {batch}Gi
            nvidia.com/gpu: 8
        volumeMounts:
        - name: data
          mountPath: /data
      volumes:
      # Read by every rank.
      - name: data
        persistentVolumeClaim:
          claimName: data-{team}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--earlier", metavar="PROGRAM", help="another mpikit to time")
    arguments = parser.parse_args()
    words = ["migrate", "--to", "v2beta1", "--units-per-node", "8"]
    tools = {"mpikit migrate": ([MPIKIT, *words], "v2beta1")}
    if arguments.earlier:
        tools["earlier mpikit"] = ([arguments.earlier, *words], "v2beta1")
    tools["ruamel.yaml, load and dump"] = ([sys.executable, "-c", _RUAMEL], "v1alpha1")
    rounds: dict[str, list[Cost]] = {name: [] for name in tools}
    for _ in range(arguments.rounds):
        for name, (command, version) in tools.items():
            rounds[name].append(_cost(command, arguments.files, version))
    print_header("Tool", "Wall s", "CPU s", "Wall ratio", "CPU ratio")
    for name, costs in rounds.items():
        pairs = list(zip(costs, rounds["mpikit migrate"], strict=True))
        wall_ratio = statistics.median(their.wall / our.wall for their, our in pairs)
        cpu_ratio = statistics.median(their.cpu / our.cpu for their, our in pairs)
        wall, cpu, _ = median(costs)
        print_row(name, *(f"{figure:.2f}" for figure in (wall, cpu, wall_ratio, cpu_ratio)))


def _cost(words: list[str], files: int, version_afterwards: str) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = write_jobs(Path(name), files)
        cost = measure(Command([*words, folder], folder=folder))
        if not all(f"/{version_afterwards}\n" in file.read_text() for file in folder.iterdir()):
            sys.exit(f"{words[0]} did not leave every file at {version_afterwards}")
    return cost


def write_jobs(folder: Path, files: int) -> Path:
    for number in range(files):
        nodes = number % 7 + 1
        size = f"gpus: {nodes * 8}  # whole nodes" if number % 2 else f"replicas: {nodes}"
        text = _JOB.format(number=number, team=number % 9, size=size, batch=32 << number % 4)
        (folder / f"job-{number}.yaml").write_text(text)
    return folder


if __name__ == "__main__":
    main()

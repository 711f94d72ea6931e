"""What a policy adds to `mpikit lint` or `resolve`: loading it, and applying it to each job.

Run: python -m benchmarks.policy [--command resolve] [--files 2000] [--rounds 5]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import MPIKIT, Command, interleaved, median, print_header, print_row
from benchmarks.workloads import ROOT, job

POLICIES = {"none": None, "defaults and bounds": "flyte-like", "scopes and rules": "multi-team"}


def under_policy(command: str, folder: Path, policy: str | None) -> Command:
    flags = ["--policy", ROOT / "policies" / f"{policy}.yaml"] if policy else []
    return Command([MPIKIT, command, "--namespace", "research-vision", *flags, folder])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", choices=("lint", "resolve"), default="lint")
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print_header("Files", "Policy", "Wall ms", "CPU ms", "Peak MB")
    for files in (1, arguments.files):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for number in range(files):
                (folder / f"job-{number}.yaml").write_text(job(number), encoding="utf-8")
            commands = {
                title: under_policy(arguments.command, folder, policy)
                for title, policy in POLICIES.items()
            }
            for title, costs in interleaved(commands, arguments.rounds).items():
                wall, cpu, peak = median(costs)
                figures = (f"{each:,.0f}" for each in (wall * 1000, cpu * 1000, peak))
                print_row(f"{files:,}", title, *figures)


if __name__ == "__main__":
    main()

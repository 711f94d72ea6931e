"""Show how the time of lint, resolve and migrate grows with the input.

python -m benchmarks.scaling [--files N ...] [--stream N ...]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import MPIKIT, Command, measure, print_header, print_row
from benchmarks.workloads import write_folder, write_stream

# migrate comes last, as it rewrites the input.
COMMANDS = (["lint"], ["resolve"], ["migrate", "--to", "v2beta1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--stream", type=int, nargs="*", default=[1_000, 10_000])
    arguments = parser.parse_args()
    print_header("Input", "Command", "Wall s", "CPU s", "Peak MB", "Wall ms a job")
    for label, write, sizes in (
        ("files", write_folder, arguments.files),
        ("jobs in one stream", write_stream, arguments.stream),
    ):
        for size in sizes:
            with tempfile.TemporaryDirectory() as scratch:
                path = write(Path(scratch) / "jobs.yaml", size)
                for words in COMMANDS:
                    command = [MPIKIT, *words, "--units-per-node", "8", path]
                    wall, cpu, megabytes = measure(Command(command, folder=Path(scratch)))
                    figures = f"{wall:.1f}", f"{cpu:.1f}", f"{megabytes:.0f}"
                    print_row(f"{size:,} {label}", words[0], *figures, f"{wall / size * 1000:.2f}")


if __name__ == "__main__":
    main()

"""Hold generated conversions with edits to the six laws, over all pairs and chains of shapes.

python -m benchmarks.laws [CONVERSIONS] [--seed N] [--processes N]

A round takes one job along each of the 300 chains and 15 along each of the 20 pairs, as files and
in a cluster. The totals are printed after each, so a run that is cut short still says what it did.
"""

import argparse
import gc
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count

from mpikit.model.shape import Shape
from tests.conversion.laws import CHAINS, PAIRS, Journey

_JOBS_A_PAIR = len(CHAINS) // len(PAIRS)

Task = tuple[tuple[Shape, ...], int]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversions", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first round")
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    totals: Counter[str] = Counter()
    with ProcessPoolExecutor(arguments.processes, None, gc.set_threshold, (50_000,)) as pool:
        for seed in count(arguments.seed):
            for counts in pool.map(_travel, _round(seed), chunksize=20):
                totals.update(counts)
            print(", ".join(f"{number:,} {name}" for name, number in totals.items()), flush=True)
            if totals["conversions"] >= arguments.conversions:
                sys.exit(totals["breaches"] > 0)


def _round(seed: int) -> Iterator[Task]:
    yield from ((route, seed) for route in CHAINS)
    yield from ((pair, seed * _JOBS_A_PAIR + n) for pair in PAIRS for n in range(_JOBS_A_PAIR))


def _travel(task: Task) -> Counter[str]:
    counts, started = Counter(breaches=0), time.process_time()
    for way in (Journey.as_files, Journey.in_a_cluster):
        journey = Journey(*task)
        try:
            way(journey)
        except Exception as error:
            print(f"{way.__name__} {' '.join(task[0])}, seed {task[1]}: {error!r}", flush=True)
            counts["breaches"] += 1
        counts.update(journey.counts)
    counts["ms of CPU"] = round((time.process_time() - started) * 1000)
    return counts


if __name__ == "__main__":
    main()

"""How often `mpikit fit` and the real kube-scheduler disagree, on generated clusters and jobs.

    python -m benchmarks.fit_agreement [CASES]

One control plane serves all cases. Each is placed once, and a `never` once more without the other
pods. The number of workers placed must be one that some order allows.
"""

import sys
from collections import Counter

from tests.fitting.real_scheduler import SchedulingCluster, compare


def main(cases: int = 1000) -> int:
    tally: Counter[tuple[str, bool]] = Counter()
    disagreements = other_counts = 0
    with SchedulingCluster() as cluster:
        for seed in range(cases):
            comparison = compare(cluster, seed)
            tally[comparison.fit.verdict, comparison.is_complete] += 1
            other_counts += comparison.placed != comparison.fit.placed_workers
            if not comparison.agrees:
                disagreements += 1
                print(f"seed {seed}: {comparison}", flush=True)
            print(f"{seed + 1} of {cases}, {disagreements} wrong", end="\r", file=sys.stderr)
    print("| Verdict | Placed whole | Stuck |\n|---|---|---|")
    for verdict in sorted({verdict for verdict, _ in tally}):
        print(f"| {verdict} | {tally[verdict, True]} | {tally[verdict, False]} |")
    print(f"\nDisagreements: {disagreements}. Another of the possible counts: {other_counts}.")
    return bool(disagreements)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

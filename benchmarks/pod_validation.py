"""How often lint agrees with a real API server on mutated pod templates.

Usage: python -m benchmarks.pod_validation [--count 20000] [--seed 1] [--show]

Needs etcd and kube-apiserver on PATH, and upstream's CRD in ../shared/crds.
"""

import argparse
import json
from collections import Counter

from tests.support.cluster import Cluster
from tests.support.pod_trial import trials
from tests.support.shared import SHARED


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each disagreement as JSON")
    arguments = parser.parse_args()

    tally = Counter()
    with Cluster(crds=[SHARED / "crds" / "v2beta1.yaml"]) as cluster:
        for template, refusal, errors in trials(cluster, arguments.seed, arguments.count):
            tally[bool(refusal), bool(errors)] += 1
            if arguments.show and bool(refusal) != bool(errors):
                words = {"server": refusal, "lint": list(map(str, errors))}
                print(json.dumps({**words, "template": template}), flush=True)

    caught, missed = tally[True, True], tally[True, False]
    agreed, false = tally[False, False], tally[False, True]
    print(f"refused: {caught + missed}, with an error: {caught} ({caught / (caught + missed):.2%})")
    print(f"accepted: {agreed + false}, with an error: {false}")
    print(f"left out, as the cluster's objects decide: {arguments.count - tally.total()}")


if __name__ == "__main__":
    main()

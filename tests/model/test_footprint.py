"""A pod's total beside what a real API server makes of its pod-level resources."""

import pytest

from mpikit.model import footprint
from tests.resolver.jobs import pod

PAGES = "hugepages-2Mi"


@pytest.mark.parametrize(
    "shared",
    [
        {"limits": {"memory": "2Gi", PAGES: "1Gi"}},
        {"limits": {"memory": "2Gi"}},
        {"requests": {"memory": "2Gi"}},
        {"limits": {"cpu": "2", PAGES: "1Gi"}, "requests": {PAGES: "1Gi"}},
    ],
)
def test_a_pod_requests_what_the_api_server_fills_in(cluster, shared):
    spec = pod({"cpu": "1"}, {"memory": "1Gi", PAGES: "256Mi"}, resources=shared)
    header = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pages"}}

    status, stored = cluster.dry_run({**header, "spec": spec})

    assert status == 201, stored
    filled_in = footprint.written(stored["spec"]).requests
    assert PAGES in filled_in
    assert filled_in.items() <= footprint.of_pod(spec).requests.items()

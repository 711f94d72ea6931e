"""An API server with upstream's CRD for v2beta1, as the judge of migrated jobs."""

import pytest

from tests.support.cluster import Cluster, skip_without_control_plane
from tests.support.shared import SHARED


@pytest.fixture(scope="session")
def upstream():
    skip_without_control_plane()
    if not (crd := SHARED / "crds" / "v2beta1.yaml").exists():
        pytest.skip("the reference files are not in ../shared")
    with Cluster(crds=[crd]) as cluster:
        yield cluster


@pytest.fixture
def assert_accepted(request):
    """Call it last: without a server it skips the rest of the test."""

    def check(objects):
        for job in (each for each in objects if each["kind"] == "MPIJob"):
            status, answer = request.getfixturevalue("upstream").dry_run(job)
            assert status == 201, answer["message"]

    return check

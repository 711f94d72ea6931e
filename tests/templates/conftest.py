import pytest

from tests.support.cluster import Cluster, skip_without_control_plane
from tests.support.shared import SHARED


@pytest.fixture(scope="session")
def server():
    """An API server with upstream's CRD for v2beta1."""
    skip_without_control_plane()
    if not (crd := SHARED / "crds" / "v2beta1.yaml").exists():
        pytest.skip("the reference files are not in ../shared")
    with Cluster(crds=[crd]) as cluster:
        yield cluster

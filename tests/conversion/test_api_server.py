"""A real API server, with upstream's CRDs, has the last word on whether a result is valid."""

from itertools import product
from random import Random

import pytest

from mpikit.conversion import convert
from mpikit.model.fields import with_value
from mpikit.model.shape import Shape
from tests.support.cluster import Cluster, skip_without_control_plane
from tests.support.shared import SHARED, needs_shared
from tests.support.strategies import SETTINGS, random_manifest

pytestmark = needs_shared


@pytest.mark.parametrize(
    ("target", "crd"), [(Shape.V1, "training-operator-v1.yaml"), (Shape.V2BETA1, "v2beta1.yaml")]
)
def test_converted_jobs_pass_a_strict_dry_run(target, crd):
    skip_without_control_plane()
    with Cluster(crds=[SHARED / "crds" / crd]) as cluster:  # The two CRDs have one name.
        for source, seed in product(Shape, range(25)):
            job = random_manifest(Random(seed), source, richness=0.5)
            job = with_value(job, ("metadata", "namespace"), "default")
            status, answer = cluster.dry_run(convert(job, target, SETTINGS).manifest)
            assert status == 201, (source, seed, answer["message"])

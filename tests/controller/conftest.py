import secrets
from contextlib import ExitStack

import pytest

from tests.support.cluster import Cluster, skip_without_control_plane
from tests.support.controller import MpikitProcess, grant_controller, mpijob_crd, schemaless_crd


@pytest.fixture(scope="session")
def plane():
    """A full control plane, apart from `cluster`, whose CRD other tests replace."""
    skip_without_control_plane(full=True)
    crds = [mpijob_crd(), schemaless_crd("scheduling.volcano.sh", "v1beta1", "PodGroup")]
    with Cluster(full=True, crds=crds) as running:
        yield running


@pytest.fixture(scope="session")
def new_namespace(plane):
    """Make a namespace with the controller's account, which has rights in it alone."""

    def create(gang_scheduler=None):
        name = plane.create_namespace(f"test-{secrets.token_hex(3)}")
        grant_controller(plane, name, gang_scheduler)
        return name

    return create


@pytest.fixture
def namespace(new_namespace):
    return new_namespace()


@pytest.fixture
def start_controller(plane):
    """Start a controller for one namespace. None outlives the test."""
    with ExitStack() as stack:

        def start(namespace, *flags, server=None):
            kubeconfig = plane.kubeconfig_for(namespace, "controller", server)
            process = MpikitProcess(kubeconfig, "controller", f"--namespace={namespace}", *flags)
            return stack.enter_context(process)

        yield start

"""fit's sums in integers, against those of `model.footprint` that resolve shows."""

from hypothesis import example, given
from hypothesis import strategies as st

from mpikit.fitting.amounts import amounts_of, limits_of, requests_of
from mpikit.fitting.objects import from_json
from mpikit.fitting.objects.pods import PodSpec
from mpikit.model import footprint

PAGES = "hugepages-2Mi"

amounts = st.dictionaries(
    st.sampled_from(["cpu", "memory", PAGES]), st.sampled_from(["250m", "1", "3", "2Gi"])
)
resources = st.fixed_dictionaries({}, optional={"requests": amounts, "limits": amounts})
containers = st.fixed_dictionaries(
    {"resources": resources}, optional={"restartPolicy": st.just("Always")}
)
pods = st.fixed_dictionaries(
    {"containers": st.lists(containers, min_size=1, max_size=3)},
    optional={
        "initContainers": st.lists(containers, max_size=3),
        "resources": resources,
        "overhead": amounts,
    },
)


@given(pods)
@example(
    {
        "containers": [{"resources": {"limits": {PAGES: "256Mi"}}}],
        "resources": {"limits": {PAGES: "1Gi"}},
    }
)
def test_fit_and_resolve_count_a_pod_alike(pod):
    spec, (requests, limits) = from_json(pod, PodSpec), footprint.of_pod(pod)

    assert requests_of(spec) == amounts_of(requests)
    assert limits_of(spec) == amounts_of(limits)

import pytest

from mpikit.model.edit import Set, apply_edits
from mpikit.resolver.overrides import Override, OverrideError
from tests.resolver.jobs import (
    GPU,
    container,
    errors,
    manifest,
    pod,
    policy,
    resolved,
    v1alpha1,
    values,
)

SMALL = {"max": {"memory": "8Gi"}}


def annotated(text):
    return {"annotations": {"mpikit/overrides": text}}


def test_an_explicit_zero_is_not_defaulted():
    under = policy(defaults={"requests": {GPU: 8}})
    worker = resolved(manifest(pod(limits={GPU: 0})), under).job.worker
    assert values(worker) == {"requests": {GPU: "0"}, "limits": {GPU: "0"}}


@pytest.mark.parametrize(("runs_ranks", "limits"), [(False, {}), (True, {GPU: "8"})])
def test_a_launcher_gets_a_device_default_only_if_it_runs_ranks(runs_ranks, limits):
    job = manifest(spec={"runLauncherAsWorker": runs_ranks})
    resolution = resolved(job, policy(containerDefaults={"limits": {GPU: 8}}))
    assert values(resolution.job.launcher)["limits"] == limits


def test_an_inherited_default_is_fitted_to_a_scopes_max_without_a_finding():
    scope = {"match": {"roles": ["Launcher"]}, "max": {"memory": "1Gi"}}
    resolution = resolved(
        manifest(), policy(defaults={"requests": {"memory": "8Gi"}}, scopes=[scope])
    )
    assert values(resolution.job.launcher)["limits"] == {"memory": "1Gi"}
    assert resolution.findings == ()


def test_one_value_above_the_max_gives_one_finding_although_the_limit_copies_it():
    under = policy(defaults={"requests": {"memory": "1Gi"}}, **SMALL)
    (finding,) = resolved(manifest(pod({"memory": "9Gi"})), under).findings
    assert finding.path[-2:] == ("requests", "memory")


def test_cpu_is_not_clamped_where_it_is_the_processing_unit():
    job = v1alpha1(processingUnits=32, processingUnitsPerNode=16, processingResourceType="cpu")
    assert errors(resolved(job, policy(onExceed="clamp", max={"cpu": 8}))) == ["policy-max"]


def test_clamp_raises_to_the_min_and_lowers_to_the_ratio():
    scope = {"match": {"roles": ["Worker"]}, "min": {"cpu": 1}, "maxRatio": {"cpu": 2.5}}
    under = policy(onExceed="clamp", scopes=[scope])
    worker = resolved(manifest(pod({"cpu": "100m"}, {"cpu": 8})), under).job.worker
    assert values(worker) == {"requests": {"cpu": "1"}, "limits": {"cpu": "2500m"}}


def test_scopes_that_leave_no_allowed_value_reject_even_under_clamp():
    scopes = [
        {"match": {"namespaces": ["dev"]}, "max": {"cpu": 2}},
        {"match": {"names": ["train"]}, "min": {"cpu": 4}},
    ]
    job = manifest(pod(limits={"cpu": 3}), namespace="dev")
    assert resolved(job, policy(onExceed="clamp", scopes=scopes)).rejected


def test_two_billion_workers_are_a_product():
    job = manifest(pod(limits={GPU: 8}), workers=2_000_000_000)
    (finding,) = resolved(job, policy(jobMax={GPU: 64})).findings
    assert "requests 16G nvidia.com/gpu" in finding.message


@pytest.mark.parametrize(
    ("key", "expected"),
    [("cpu", ["policy-job-max"]), ("limits.cpu", ["policy-job-max"]), ("requests.cpu", [])],
)
def test_job_max_judges_both_sections_unless_it_names_one(key, expected):
    job = manifest(pod({"cpu": 1}, {"cpu": 8}))
    assert errors(resolved(job, policy(jobMax={key: 10}))) == expected


@pytest.mark.parametrize(
    "job",
    [
        manifest(**annotated("Worker.limits.memory=9Gi")),
        manifest(**annotated("Launcher.requests.memory=9Gi")),
        manifest(pod(limits={"memory": "9Gi"}), annotations={"mpikit/ignore": "policy-max"}),
        manifest(pod(limits={"memory": "8589934593"})),
        manifest(pod(resources={"limits": {"memory": "9Gi"}})),
        manifest(pod(initContainers=[container("early", limits={"memory": "9Gi"})])),
        v1alpha1(pod(limits={"memory": "9Gi"}), replicas=1),
    ],
    ids=["override", "launcher", "ignore", "one-byte", "pod-level", "init", "old-shape"],
)
def test_nothing_in_a_job_gets_it_past_a_max(job):
    assert errors(resolved(job, policy(**SMALL))) == ["policy-max"]


@pytest.mark.parametrize(
    "more",
    [
        {"overhead": {GPU: -8}},
        {"initContainers": [container("less", limits={GPU: -8}, restartPolicy="Always")]},
        {"resources": {"limits": {GPU: 0}, "requests": {GPU: 0}}},
    ],
)
def test_nothing_offsets_a_jobs_total(more):
    assert resolved(manifest(pod(limits={GPU: 8}, **more)), policy(jobMax={GPU: 8})).rejected


def test_set_beats_the_annotation_and_updates_it():
    job = manifest(**annotated("Worker.limits.memory=2Gi\nWorker.limits.cpu=3"))
    first = resolved(job, None, "Worker.limits.memory=4Gi")
    again = resolved(apply_edits(job, first.edits).data)
    assert values(first.job.worker)["limits"] == {"cpu": "3", "memory": "4Gi"}
    assert values(again.job.worker) == values(first.job.worker)


def test_overriding_a_device_moves_request_and_limit():
    worker = resolved(manifest(pod({GPU: 8}, {GPU: 8})), None, f"Worker.limits.{GPU}=4").job.worker
    assert values(worker) == {"requests": {GPU: "4"}, "limits": {GPU: "4"}}


@pytest.mark.parametrize(
    "job", [v1alpha1(gpus=16, gpusPerNode=8), manifest(workers=None)], ids=["counted", "no-worker"]
)
def test_an_override_that_cannot_apply_is_an_error(job):
    assert errors(resolved(job, None, f"Worker.limits.{GPU}=4")) == ["invalid-override"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("memory=1Gi", "write it like Worker.limits.memory=64Gi"),
        ("worker.limits.cpu=1", "use Worker"),
        ("Worker.limit.cpu=1", "use limits"),
        ("Worker.limits.gpu=1", "did you mean nvidia.com/gpu"),
        ("Worker.limits.memory=8GB", "did you mean 8Gi"),
        ("Worker.limits.cpu=-1", "is negative"),
    ],
)
def test_a_malformed_override_says_what_to_write(text, advice):
    with pytest.raises(OverrideError, match=advice):
        Override.parse(text)


def test_an_annotation_of_a_later_version_is_refused():
    assert errors(resolved(manifest(**annotated("version = 1")))) == []
    later = resolved(manifest(**annotated("Worker.limits.cpu=1, version=2, a new syntax")))
    assert (errors(later), later.decisions) == (["invalid-override"], ())


def test_an_annotation_in_json_is_one_mistake():
    job = manifest(**annotated('{"Worker": {"cpu": 1, "memory": "1Gi"}}'))
    assert errors(resolved(job)) == ["invalid-override"]


def test_an_override_that_is_not_filled_in_is_not_passed_over():
    job = manifest(**annotated("Worker.limits.memory=${MEMORY}"))
    assert errors(resolved(job, placeholders=True)) == ["unknown-value"]
    assert errors(resolved(job)) == ["invalid-override"]


def test_a_clamped_override_is_written_down_so_that_the_next_run_is_silent():
    job, under = (
        manifest(**annotated("Worker.limits.memory=1Ti")),
        policy(onExceed="clamp", **SMALL),
    )
    again = resolved(apply_edits(job, resolved(job, under).edits).data, under)
    assert (again.decisions, again.edits) == ((), ())


@pytest.mark.parametrize("key", [GPU, f"requests.{GPU}", f"limits.{GPU}"])
def test_a_total_is_bounded_although_the_size_of_a_node_is_not_known(key):
    under = policy(jobMax={key: 64})
    assert errors(resolved(v1alpha1(gpus=64), under)) == ["units-per-node-unknown"]
    assert errors(resolved(v1alpha1(gpus=72), under))[1:] == ["policy-job-max"]


def test_one_worker_is_singular():
    (finding,) = resolved(manifest(workers=2), policy(jobMax={"workers": 1})).findings
    assert finding.hint == "use at most 1 worker"


def test_idle_sidecars_do_not_buy_a_container_a_pod_level_limit_above_the_max():
    idle = [container(name, limits={"memory": "16Mi"}) for name in "ab"]
    launcher = {"containers": [container(), *idle], "resources": {"limits": {"memory": "24Gi"}}}
    under = policy(required={"limits": ["memory"]}, **SMALL)
    assert errors(resolved(manifest(launcher=launcher, workers=None), under)) == ["policy-required"]


def test_slots_are_pinned_where_a_default_would_move_them():
    resolution = resolved(v1alpha1(replicas=2), policy(defaults={"limits": {GPU: 4}}))
    assert Set(("spec", "slotsPerWorker"), 1) in resolution.edits


def test_a_sidecar_that_the_roles_resolve_differently_cannot_be_written_to_v1alpha1():
    template = {"containers": [container(), container("logs", limits={"memory": "9Gi"})]}
    under = policy(onExceed="clamp", scopes=[{"match": {"roles": ["Launcher"]}, **SMALL}])
    resolution = resolved(v1alpha1(template, replicas=1), under)
    assert resolution.edits == ()
    assert [(each.rule, each.severity) for each in resolution.unwritable] == [
        ("unwritable-value", "error")
    ]


def test_a_placeholder_is_neither_judged_nor_replaced():
    under = policy(
        defaults={"requests": {"memory": "1Gi"}}, required={"limits": ["memory"]}, **SMALL
    )
    resolution = resolved(manifest(pod(limits={"memory": "${MEMORY}"})), under, placeholders=True)
    assert resolution.job.worker.main["resources"] == {"limits": {"memory": "${MEMORY}"}}
    assert resolution.findings == ()


@pytest.mark.parametrize(
    ("shared", "expected"),
    [
        ({"limits": {"memory": "1Gi"}}, []),
        ({"limits": {"memory": 0}}, ["policy-required"]),
        ({"requests": {"memory": "1Gi"}}, ["policy-required"]),
    ],
)
def test_only_a_real_pod_level_limit_stands_in_for_a_required_one(shared, expected):
    job = manifest(launcher=pod(resources=shared), workers=None)
    assert errors(resolved(job, policy(required={"limits": ["memory"]}))) == expected

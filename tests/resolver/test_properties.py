"""What holds for every job under every policy."""

import copy

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mpikit.conversion import convert
from mpikit.model import footprint
from mpikit.model.edit import apply_edits
from mpikit.model.errors import MpikitError
from mpikit.model.quantity import Quantity
from mpikit.model.shape import Shape
from tests.resolver.jobs import GPU, container, manifest, policy, resolved, v1alpha1

LADDERS = {
    "cpu": ["0", "250m", "1", "3", "8", "64"],
    "memory": ["0", "100M", "1Gi", "1.5Gi", "64Gi", "1Ti"],
    "ephemeral-storage": ["0", "1Gi", "10G", "1Ti"],
    "hugepages-2Mi": ["0", "2Mi", "1Gi", "8Gi"],
    GPU: ["0", "1", "4", "8"],
}
more_examples = settings(max_examples=2 * settings().max_examples)


def rungs(draw, count, names):
    """Return `count` mappings whose values for each resource ascend, with some left out."""
    mappings = [{} for _ in range(count)]
    for name in sorted(draw(names)):
        values = draw(st.lists(st.sampled_from(LADDERS[name]), min_size=count, max_size=count))
        for mapping, value in zip(mappings, sorted(values, key=Quantity.parse), strict=True):
            if draw(st.booleans()):
                mapping[name] = value
    return mappings


some_names = st.sets(st.sampled_from(sorted(LADDERS)), max_size=3)


@st.composite
def containers(draw, name, **more):
    requests, limits = rungs(draw, 2, some_names)
    if draw(st.integers(0, 9)) == 9:
        requests, limits = limits, requests
    return container(name, requests, limits, **more)


@st.composite
def pods(draw):
    spec = {"containers": [draw(containers("main"))]}
    if draw(st.booleans()):
        spec["containers"].append(draw(containers("logs")))
    if draw(st.booleans()):
        kind = draw(st.sampled_from([{}, {"restartPolicy": "Always"}]))
        spec["initContainers"] = [draw(containers("prepare", **kind))]
    if draw(st.integers(0, 5)) == 5:
        requests, limits = rungs(draw, 2, st.just({"cpu", "memory"}))
        spec["resources"] = {"requests": requests, "limits": limits}
    return spec


@st.composite
def jobs(draw):
    notes = draw(st.sampled_from(["", "Worker.limits.memory=1Ti", f"Worker.limits.{GPU}=4"]))
    metadata = {"annotations": {"mpikit/overrides": notes}} if notes else {}
    if draw(st.booleans()):
        return manifest(draw(pods()), draw(pods()), draw(st.integers(1, 4)), **metadata)
    sizes = [{"replicas": 2}, {"gpus": 8, "gpusPerNode": 4}, {"processingUnits": 1}]
    return v1alpha1(draw(pods()), metadata, **draw(st.sampled_from(sizes)))


@st.composite
def documents(draw):
    lowest, requests, limits, highest = rungs(draw, 4, some_names)
    document = {
        "onExceed": draw(st.sampled_from(["clamp", "clamp", "reject"])),
        "missingLimit": draw(st.sampled_from(["request", "unset"])),
        draw(st.sampled_from(["defaults", "containerDefaults"])): {
            "requests": requests,
            "limits": limits,
        },
        "min": lowest,
        "max": highest,
        "maxRatio": draw(st.sampled_from([{}, {}, {}, {"memory": 1.7}])),
        "jobMax": draw(st.sampled_from([{}, {"cpu": 64, GPU: 16}])),
    }
    try:
        policy(**document)
    except MpikitError:
        assume(False)
    return document


def accepted(job, document):
    resolution = resolved(job, policy(**document))
    assume(not resolution.rejected)
    return resolution


def summary(resolution):
    workers, _, slots, _ = resolution.allocation
    amounts = [
        [footprint.written(each) for _, each in role.containers()] for role in resolution.job.roles
    ]
    return workers, slots, amounts


@more_examples
@given(jobs(), documents())
def test_resolving_twice_changes_nothing(job, document):
    before = copy.deepcopy(job)
    first = accepted(job, document)
    assert job == before
    second = resolved(apply_edits(job, first.edits).data, policy(**document))
    assert not second.rejected
    assert second.edits == ()
    assert summary(second) == summary(first)


@more_examples
@given(jobs(), documents())
def test_no_result_breaks_a_bound(job, document):
    resolution = accepted(job, document)
    for role in resolution.job.roles:
        for _, each in role.containers():
            amounts = footprint.of_container(each)
            for name, amount in (*amounts.requests.items(), *amounts.limits.items()):
                assert amount <= Quantity.parse(document["max"].get(name, "1E"))
                assert amount >= Quantity.parse(document["min"].get(name, 0))
            for name, limit in amounts.limits.items():
                assert amounts.requests[name] <= limit
            for name, ratio in document["maxRatio"].items():
                shared = footprint.written(role.pod)
                limit = (shared.limits | amounts.limits)[name]
                request = (shared.limits | shared.requests | amounts.requests)[name]
                assert limit.nanos / request.nanos <= ratio
    for total in footprint.of_job(resolution.job, resolution.allocation.workers):
        for name, most in document["jobMax"].items():
            assert name not in total or total[name] <= Quantity.parse(most)


@given(jobs(), documents())
def test_every_changed_value_has_a_decision_and_every_clamp_a_finding(job, document):
    after = accepted(job, document)
    before = resolved({**job, "metadata": {"name": "train"}})
    final = {(each.role, each.path): each.value for each in after.decisions}
    for old, new in zip(before.job.roles, after.job.roles, strict=True):
        for (at, was), (_, now) in zip(old.containers(), new.containers(), strict=True):
            for section in footprint.SECTIONS:
                earlier = footprint.written(was).section(section)
                later = footprint.written(now).section(section)
                assert earlier.keys() <= later.keys()
                for name, amount in later.items():
                    if amount != earlier.get(name):
                        assert final[new.name, (*at, "resources", section, name)] == str(amount)
    clamps = [each for each in after.decisions if each.step == "clamp"]
    assert len(clamps) == [each.rule for each in after.findings].count("policy-clamped")


@given(pods(), st.sampled_from([{"replicas": 2}, {"gpus": 8, "gpusPerNode": 4}]), documents())
def test_the_same_job_resolves_alike_in_every_shape(template, size, document):
    job, under = v1alpha1(template, **size), policy(**document)
    original = resolved(job, under)
    for shape in Shape:
        other = resolved(convert(job, shape, leftovers=False).manifest, under)
        if other.job.launcher_is_worker:
            continue  # In v1, a sidecar's GPU puts ranks on the launcher: that is another job.
        assert other.rejected == original.rejected
        assert summary(other) == summary(original)


@given(jobs())
def test_a_policy_that_says_nothing_changes_nothing(job):
    job = {**job, "metadata": {"name": "train"}}
    assert resolved(job, policy()).job == resolved(job).job


@more_examples
@given(jobs(), documents())
def test_the_api_server_accepts_every_resolved_pod(cluster, job, document):
    for role in accepted(job, document).job.roles:
        metadata = {"name": "resolved", "namespace": "default"}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": role.pod}
        status, answer = cluster.dry_run(pod)
        assert status == 201, answer["message"]

import pytest

from tests.resolver.jobs import GPU, container, manifest, pod, policy, resolved, v1alpha1

JOB = manifest(
    pod({"cpu": "100m"}, {"memory": "1Gi", GPU: 8}, initContainers=[container("fetch")]),
    namespace="research",
    labels={"team": "vision"},
)
WORKER = ("spec", "mpiReplicaSpecs", "Worker", "template", "spec")


def findings(require, job=JOB, placeholders=False, **rule):
    rules = [{"name": "check", "require": require, **rule}]
    under = policy(defaults={"requests": {"memory": "2Gi"}}, rules=rules)
    return resolved(job, under, placeholders=placeholders).findings


@pytest.mark.parametrize(
    "require",
    [
        "job.name == 'train' && job.namespace == 'research' && job.labels.team == 'vision'",
        "job.annotations == {} && job.shape == 'v2beta1' && job.implementation == 'OpenMPI'",
        "job.workers * job.slotsPerWorker == 2",
        "job.runPolicy.backoffLimit == 6 && !has(job.runPolicy.activeDeadlineSeconds)",
        "job.roles.Launcher.main.limits.memory == quantity('2048Mi')",
        "job.roles.Worker.requests.cpu == quantity('0.1') && job.roles.Worker.requests.cpu < 1",
        "job.total.limits['nvidia.com/gpu'] == 16 && job.total.requests.memory == quantity('4Gi')",
        "job.containers.map(c, c.role + c.name).join(' ') == 'Launchermain Workermain Workerfetch'",
        "job.roles.all (role, role in ['Launcher', 'Worker'])",
        "!job.roles.Worker.pod.?hostNetwork.orValue(false)",
        "quantity(job.roles.Worker.main.resources.requests.cpu) <= 4 && 1 < double(job.workers)",
        "3.0 * job.roles.Worker.requests.cpu == quantity('300m') && 0.1 + 0.2 in [0.3]",
        "3.0 * quantity('700m') >= 2.1 && !(3.0 * quantity('700m') < 2.1) && 2.1 / 3.0 <= 0.7",
        "cel.bind(sum, 0.1 + 0.2, sum <= 0.3) && [0.7].map(x, 3.0 * x).all(x, 2.1 == x)",
        "type(job.workers) == int && job.?name.hasValue() == true && job.name != null",
        "0.7 * quantity('10Ti') == quantity('7Ti') && quantity('1Pi') + 1.0 > quantity('1Pi')",
        "quantity('1') + quantity('1n') > 1 && 1.0 / quantity('1Ti') > 1.0 / quantity('2Ti')",
        "job.name + '<(' == r'train<(' && [1] + [2] == [1, 2] && 1u + 1u == 2u && -7 / 2 == -3",
        "(job.workers + 1 > 2 ? {'a': 1 + 1 == 2} : {}).?a.orValue(false) // 1 + 1 > (\n",
        "job['annotations'] == {} && 'roles' in job",
        "job.name != 'job.nothing' && job.name != \"quantity('none')\"",
    ],
)
def test_a_rule_sees_the_resolved_job(require):
    assert findings(require) == ()
    assert [each.rule for each in findings(f"!({require})")] == ["policy-rule"]


def test_a_rule_sees_an_old_job_as_it_sees_a_new_one():
    job = v1alpha1(gpus=16, gpusPerNode=8)
    assert findings(f"job.workers == 2 && job.roles.Worker.limits['{GPU}'] == 8", job) == ()


@pytest.mark.parametrize(
    ("require", "path"),
    [
        ("job.labels.team == 'speech'", ("metadata", "labels", "team")),
        ("job.workers > 2", ("spec", "mpiReplicaSpecs", "Worker", "replicas")),
        ("job.runPolicy.cleanPodPolicy == 'All'", ("spec", "runPolicy", "cleanPodPolicy")),
        ("job.slotsPerWorker > 1", ("spec", "slotsPerWorker")),
        ("job.containers.all(c, c.name != 'fetch')", (*WORKER, "initContainers", 0, "name")),
        (
            "job.containers.all(c, c.name == 'main' || c.image == 'ours')",
            (*WORKER, "initContainers", 0, "image"),
        ),
        (
            f"job.containers.all(c, !('{GPU}' in c.limits))",
            (*WORKER, "containers", 0, "resources", "limits"),
        ),
        ("job.containers.exists(c, c.name == 'logs')", ("spec",)),
        ("false", ("metadata", "name")),
    ],
)
def test_a_finding_stands_at_what_the_rule_reads(require, path):
    (finding,) = findings(require, severity="warning", message="no")
    assert (finding.path, finding.severity, finding.message) == (path, "warning", "check: no")


@pytest.mark.parametrize(
    ("require", "cause"),
    [
        ("job.labels.cost == 'a'", "Key not found"),
        ("job.name", "not true or false"),
        ("job.total.limits.memory * 2 > 1", "No matching overloads"),
        ("quantity(job.name) > 1.0", "'train' is not a quantity"),
        ("job.name.split('').all(a, " * 6 + "true" + ")" * 6, "Iteration budget exceeded"),
    ],
)
def test_a_rule_that_cannot_be_evaluated_is_an_error_whatever_its_severity(require, cause):
    (finding,) = findings(require, severity="hint")
    assert (finding.rule, finding.severity) == ("policy-rule-error", "error")
    assert cause in finding.message


def test_a_placeholder_leaves_a_rule_open_except_in_a_cluster():
    job, require = manifest(annotations={"team": "${TEAM}"}), "job.annotations.team == 'vision'"
    assert [each.severity for each in findings(require, job, placeholders=True)] == ["warning"]
    assert [each.severity for each in findings(require, job)] == ["error"]


def test_a_placeholder_that_a_rule_does_not_read_does_not_excuse_the_job():
    job = manifest({"containers": [container(image="${IMAGE}")]})
    (finding,) = findings("job.containers.all(c, c.name == 'x')", job, placeholders=True)
    assert finding.rule == "policy-rule"


def test_a_placeholder_under_a_key_that_is_only_part_of_a_word_does_not_excuse_the_job():
    job = manifest(labels={"a": "${A}", "tea": "${B}", "in": "${C}"})
    (finding,) = findings("'team' in job.labels", job, placeholders=True)
    assert finding.rule == "policy-rule"


def test_a_total_that_lacks_an_unfilled_amount_leaves_a_rule_open():
    job = manifest(pod(limits={"cpu": "${CPU}"}))
    (finding,) = findings("job.total.limits.cpu <= 64", job, placeholders=True)
    assert (finding.rule, finding.severity) == ("policy-rule-error", "warning")


def test_an_unknown_namespace_leaves_a_rule_open():
    (finding,) = findings("job.namespace == 'research'", manifest())
    assert (finding.rule, finding.severity) == ("policy-rule-error", "warning")


def test_extreme_values_reach_a_rule():
    job = manifest(pod(limits={"cpu": "1e900"}), annotations={"note": "\ud800"})
    assert findings("job.total.limits.cpu > 1 && size(job.annotations.note) == 1", job) == ()

"""What the pod rules say, and how the operator's own changes to a pod bear on them."""

import pytest

from mpikit.model.fields import format_path, with_value
from mpikit.model.finding import Severity
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from tests.support.pod_trial import pod_errors
from tests.support.templates import job_with, template_with

MAIN = ("spec", "containers", 0)
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NODE_TERM = ("spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", 0)
POD_TERM = ("spec", "affinity", "podAntiAffinity", REQUIRED, 0)
CLAIM = ("spec", "volumes", 1, "ephemeral", "volumeClaimTemplate", "spec")

FAULTS = [
    ("metadata", ("metadata", "labels", "my team"), "a"),
    ("containers", ("spec", "initContainers", 0, "name"), "main"),
    ("containers", ("spec", "initContainers", 0, "livenessProbe"), {"grpc": {"port": 1}}),
    ("containers", ("spec", "initContainers", 1, "restartPolicy"), "always"),
    ("containers", (*MAIN, "image"), None),
    ("containers", (*MAIN, "resizePolicy", 0, "restartPolicy"), "RestartContainer"),
    ("claims", (*MAIN, "resources", "claims", 1, "name"), "gpus"),
    ("claims", ("spec", "resourceClaims", 0, "resourceClaimName"), "also"),
    ("env", (*MAIN, "env", 1, "value"), "also"),
    ("env", (*MAIN, "env", 1, "valueFrom"), {}),
    ("env", (*MAIN, "env", 1, "valueFrom", "fieldRef", "fieldPath"), "spec.nodename"),
    ("env", (*MAIN, "env", 3, "valueFrom", "resourceFieldRef", "divisor"), "1Mi"),
    ("env", (*MAIN, "env", 5, "name"), "NODE"),
    ("ports", (*MAIN, "ports", 1), {"containerPort": 22, "hostPort": 2222}),
    ("host", (*MAIN, "ports"), [{"containerPort": 22, "hostPort": 2222}]),
    ("host", ("spec", "securityContext", "sysctls"), [{"name": "kernel.shmmax", "value": "1"}]),
    ("host", ("spec", "shareProcessNamespace"), True),
    ("probes", (*MAIN, "livenessProbe", "successThreshold"), 2),
    ("probes", (*MAIN, "lifecycle", "preStop", "sleep", "seconds"), 60),
    ("security", (*MAIN, "securityContext", "seccompProfile", "localhostProfile"), None),
    ("security", ("spec", "securityContext", "fsGroup"), -1),
    ("user-namespace", ("spec", "hostUsers"), True),
    ("mounts", (*MAIN, "volumeMounts", 0, "mountPath"), "/data"),
    ("mounts", (*MAIN, "volumeMounts", 1, "subPath"), "../up"),
    ("mounts", (*MAIN, "securityContext", "privileged"), False),
    ("mounts", ("spec", "volumes", 3), {"name": "disk", "emptyDir": {}}),
    ("mounts", ("spec", "volumes", 0, "hostPath"), {"path": "/dev/shm"}),
    (
        "files",
        ("spec", "volumes", 3, "projected", "sources", 1, "configMap", "items", 0, "path"),
        "a",
    ),
    ("storage", (*CLAIM, "resources"), None),
    ("tolerations", ("spec", "tolerations", 1, "effect"), "NoSchedule"),
    ("tolerations", ("spec", "tolerations", 1, "key"), None),
    ("node-affinity", (*NODE_TERM, "matchExpressions", 0, "values"), None),
    ("node-affinity", (*NODE_TERM, "matchExpressions", 1, "values"), ["1", "2"]),
    ("pod-affinity", (*POD_TERM, "labelSelector"), None),
    ("spread", ("spec", "topologySpreadConstraints", 0, "whenUnsatisfiable"), "ScheduleAnyway"),
    ("dns", ("spec", "dnsConfig", "nameservers"), None),
    ("dns", ("spec", "dnsConfig", "searches"), ["example.com"] * 32),
    ("settings", ("spec", "overhead"), {"cpu": 1}),
]


def template(path, value):
    return with_value(template_with(), path, value)


def rules_of(manifest):
    return [finding.rule for finding in pod_errors(manifest)]


def mount(name, path):
    return template((*MAIN, "volumeMounts"), [{"name": name, "mountPath": path}])


def test_each_fault_gives_one_error(snapshot):
    lines = []
    for feature, path, value in FAULTS:
        [error] = pod_errors(job_with(with_value(template_with(feature), path, value)))
        lines.append(f"{format_path(error.path[-4:])}\n  {error}")
    assert "\n".join(lines) == snapshot


@pytest.mark.parametrize(
    ("version", "volume", "on_launcher", "on_worker"),
    [
        ("v2beta1", "ssh-auth", True, True),
        ("v2beta1", "mpi-job-config", True, False),
        ("v2beta1", "mpi-job-kubectl", False, False),
        ("v1", "ssh-auth", False, False),
        ("v1", "mpi-job-config", True, True),
        ("v1", "mpi-job-kubectl", True, False),
    ],
)
def test_the_operators_volumes_can_be_mounted_but_not_declared(
    version, volume, on_launcher, on_worker
):
    plain, mounted = template_with(), mount(volume, "/elsewhere")
    declared = template(("spec", "volumes"), [{"name": volume}])
    for is_injected, job in (
        (on_launcher, lambda pod: job_with(plain, pod, version)),
        (on_worker, lambda pod: job_with(pod, plain, version)),
    ):
        assert rules_of(job(mounted)) == ([] if is_injected else ["invalid-mount"])
        assert rules_of(job(declared)) == (["operator-clash"] if is_injected else [])


def test_the_keys_path_follows_ssh_auth_mount_path():
    job = job_with(mount("ssh-auth", "/root/.ssh"))
    assert rules_of(job) == ["operator-clash"]
    assert rules_of(with_value(job, ("spec", "sshAuthMountPath"), "/home/mpi/.ssh")) == []


@pytest.mark.parametrize(
    "fields", [{"hostname": "Not_A_Name"}, {"hostNetwork": True, "dnsPolicy": "Host"}]
)
def test_what_only_v2beta1_overwrites_is_judged_only_elsewhere(fields):
    worker = {"spec": template_with()["spec"] | fields}
    assert rules_of(job_with(worker)) == []
    assert rules_of(job_with(worker, version="v1")) == ["invalid-dns"]


def test_a_batch_jobs_labels_are_reserved_on_the_launcher_alone():
    labelled = template(("metadata", "labels"), {"job-name": "mine"})
    assert rules_of(job_with(template_with(), labelled)) == ["invalid-metadata"]
    assert rules_of(job_with(labelled)) == []
    assert rules_of(job_with(template_with(), labelled, "v1")) == []


def test_a_stateful_sets_workers_have_no_deadline():
    worker = template(("spec", "activeDeadlineSeconds"), 60)
    assert rules_of(job_with(worker, version="v1alpha2")) == ["invalid-pod-setting"]
    assert rules_of(job_with(worker, version="v1")) == []


def test_a_repeated_variable_is_only_a_hint_where_the_crd_is_loose():
    worker = template((*MAIN, "env"), [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}])
    findings = Analysis(job_with(worker, version="v1alpha2"), Configuration()).findings
    [finding] = (finding for finding in findings if finding.rule == "duplicate-entry")
    assert (finding.severity, finding.fix) == (Severity.HINT, None)


def test_a_fault_in_a_shared_template_is_reported_once_where_it_stands():
    spec = {"replicas": 2, "template": template((*MAIN, "name"), "Main")}
    [error] = pod_errors({**job_with(None, version="v1alpha1"), "spec": spec})
    assert error.path == ("spec", "template", *MAIN, "name")


def test_the_jobs_own_metadata_is_checked():
    job = with_value(job_with(template_with()), ("metadata", "namespace"), "Research")
    assert rules_of(job) == ["invalid-metadata"]


@pytest.mark.parametrize(
    ("path", "value", "rules"),
    [
        (("spec", "volumes"), [{"name": "${VOLUME}"}], []),
        (("spec", "volumes"), "${VOLUMES}", []),
        (("spec", "volume"), [{"name": "data"}], ["unknown-field"]),
        ((*MAIN, "volumes"), [{"name": "data"}], ["unknown-field"]),
        (("spec", "volumes"), {"name": "data"}, ["wrong-type"]),
    ],
)
def test_a_mount_is_not_blamed_for_volumes_that_cannot_be_read(path, value, rules):
    manifest = job_with(with_value(mount("data", "/data"), path, value))
    findings = Analysis(manifest, Configuration()).findings
    assert [finding.rule for finding in findings if finding.severity is Severity.ERROR] == rules


def test_the_grounds_of_a_dangling_mount_do_not_grow_with_the_volumes():
    def grounds(count):
        template = mount("data", "/data")
        volumes = [{"name": f"other-{number}", "emptyDir": {}} for number in range(count)]
        manifest = job_with(with_value(template, ("spec", "volumes"), volumes))
        findings = Analysis(manifest, Configuration()).findings
        return [len(each.because) for each in findings if each.rule == "invalid-mount"]

    assert grounds(800) == grounds(2) == [1]


def test_a_volume_of_the_operators_can_be_mounted_but_is_no_device():
    def rules(**use):
        container = {"name": "main", "image": "mpi:1", **use}
        return [each.rule for each in pod_errors(job_with({"spec": {"containers": [container]}}))]

    assert rules(volumeMounts=[{"name": "ssh-auth", "mountPath": "/keys"}]) == []
    assert rules(volumeDevices=[{"name": "ssh-auth", "devicePath": "/keys"}]) == ["invalid-mount"]

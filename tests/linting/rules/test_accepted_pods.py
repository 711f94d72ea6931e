"""The rules on pods that Kubernetes accepts. Each row gives every finding that its job gets."""

import pytest

from tests.support.jobs import MPIRUN, env, job, script, user, verdict

CANNOT_START = "warning container-cannot-start"
UNREACHABLE = "warning workers-unreachable"
ISTIO = {"annotations": {"sidecar.istio.io/inject": "false"}}


def mounted(path, **source):
    return {
        "volumeMounts": [{"name": "files", "mountPath": path}],
        "pod": {"volumes": [{"name": "files", **source}]},
    }


@pytest.mark.parametrize(
    ("worker", "expected"),
    [
        ({"image": "https://example.com/train:1"}, CANNOT_START),
        ({"image": "example.com/MyTeam/train:1"}, CANNOT_START),
        ({"image": "other:"}, CANNOT_START),
        ({"image": "Example.com:5000/team/train:RC1a"}, ""),
        ({"image": "example.com/PROJECT_ID/train:1"}, ""),
        ({"image": "example.com/${Team}/train:1"}, "hint unknown-value"),
        (mounted("/x", emptyDir={"medium": "memory"}), CANNOT_START),
        (mounted("/x", emptyDir={"medium": "HugePages-2Mi"}), ""),
        (user(0) | {"pod": {"securityContext": {"runAsNonRoot": True}}}, CANNOT_START),
        ({"securityContext": {"runAsUser": 0, "runAsNonRoot": False}}, ""),
    ],
)
def test_what_only_the_node_refuses(worker, expected):
    assert verdict(job(worker=worker)) == expected


SCRIPTS = mounted("/app", configMap={"name": "scripts"})


@pytest.mark.parametrize(
    ("manifest", "is_refused"),
    [
        (job("/app/run.sh", launcher=SCRIPTS), True),
        (job(script("cd /; /app/run.sh"), launcher=SCRIPTS), True),
        (job(f"{MPIRUN} /app/rank.sh", worker=SCRIPTS), True),
        (job(f"{MPIRUN} /app/rank.sh", launcher=SCRIPTS), False),
        (job("bash /app/run.sh", launcher=SCRIPTS), False),
        (job("", launcher=SCRIPTS | {"args": ["/app/run.sh"]}), False),
        (
            job(
                "/app/run.sh",
                launcher=mounted("/app", secret={"secretName": "s", "defaultMode": 0o555}),
            ),
            False,
        ),
    ],
)
def test_mounted_scripts(manifest, is_refused):
    said = set(verdict(manifest).split(", ")) - {"", "hint launch-not-read"}
    assert said == ({"warning script-not-executable"} if is_refused else set())


def dropping(*added):
    return {"securityContext": {"capabilities": {"drop": ["ALL"], "add": list(added)}}}


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(launcher={"pod": {"dnsPolicy": "Default"}}), UNREACHABLE),
        (job(launcher={"pod": {"dnsPolicy": "Default", "hostNetwork": True}}), ""),
        (job(launcher={"pod": {"automountServiceAccountToken": False}}, version="v1"), UNREACHABLE),
        (job(launcher={"pod": {"automountServiceAccountToken": False}}), ""),
        (job(worker=dropping("SETUID")), UNREACHABLE),
        (job(worker=dropping("SETUID", "SETGID", "SYS_CHROOT")), ""),
        (job(worker=dropping(), version="v1"), ""),
    ],
)
def test_reaching_the_workers(manifest, expected):
    assert verdict(manifest) == expected


@pytest.mark.parametrize(
    ("own", "expected"), [(None, "warning metadata-not-inherited"), (ISTIO, "")]
)
def test_an_annotation_for_pods_on_the_job(own, expected):
    manifest = job(worker={"metadata": own})
    manifest["metadata"] |= ISTIO
    assert verdict(manifest) == expected


def apart(selector, **more):
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": selector}
    rules = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return {"pod": {"affinity": rules}, **more}


OLD_ROLE = {"mpi-job-role": "worker"}
OLD_NAME = {"fieldRef": {"fieldPath": "metadata.labels['mpi_job_name']"}}


@pytest.mark.parametrize(
    ("manifest", "is_stale"),
    [
        (job(worker=apart({"matchLabels": OLD_ROLE})), True),
        (
            job(
                worker=apart({"matchExpressions": [{"key": "mpi_job_name", "operator": "Exists"}]})
            ),
            True,
        ),
        (job(launcher={"env": [{"name": "JOB", "valueFrom": OLD_NAME}]}, version="v1"), True),
        (job(worker=apart({"matchLabels": OLD_ROLE}), version="v1"), False),
        (job(worker=apart({"matchLabels": OLD_ROLE}, metadata={"labels": OLD_ROLE})), False),
    ],
)
def test_labels_of_older_operators(manifest, is_stale):
    assert verdict(manifest) == ("warning stale-pod-label" if is_stale else "")


def test_a_stale_label_in_a_mere_preference_is_a_hint():
    term = {"topologyKey": "zone", "labelSelector": {"matchLabels": OLD_ROLE}}
    wishes = {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]
    }
    assert (
        verdict(job(worker={"pod": {"affinity": {"podAffinity": wishes}}}))
        == "hint stale-pod-label"
    )


def test_a_launcher_that_needs_no_ssh_may_do_without_the_path():
    manifest = job(f"/opt/bin/{MPIRUN} ./p", launcher=env(PATH="/opt/bin:$PATH"), version="v1")
    assert verdict(manifest) == "hint unexpanded-variable"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (env(PATH="/opt/bin:$PATH"), "warning unexpanded-variable"),
        (env(PATH="$(PATH):/opt/bin"), "warning unexpanded-variable"),
        (env(PATH="/usr/bin:$PATH"), "hint unexpanded-variable"),
        (env(LD_LIBRARY_PATH="/opt/lib:${LD_LIBRARY_PATH}"), "warning unexpanded-variable"),
        (env(PATH="$PATH"), ""),
    ],
)
def test_a_variable_that_refers_to_itself(variables, expected):
    assert verdict(job(launcher=variables)) == expected


@pytest.mark.parametrize(
    ("version", "expected"),
    [("v1", "warning launcher-never-ends"), ("v2beta1", "error invalid-value")],
)
def test_a_launcher_that_always_restarts(version, expected):
    manifest = job(version=version)
    manifest["spec"]["mpiReplicaSpecs"]["Launcher"]["restartPolicy"] = "Always"
    assert verdict(manifest) == expected

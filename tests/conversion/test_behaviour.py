"""What renaming fields would silently change is kept, or raised in a note."""

import pytest

from mpikit.conversion import convert
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import value_at, with_value
from tests.conversion.samples import (
    A1,
    EIGHT,
    LAUNCHER,
    MAIN,
    MPI_OPERATOR,
    POD,
    PROPOSAL,
    RELEASED,
    TRAINING_OPERATOR,
    V1,
    V2,
    WORKER,
    Converted,
    env,
    limits,
    proposal,
    template,
    v1alpha1,
    with_roles,
)

GPU_LAUNCHER = template(command=["mpirun"], resources=limits(gpu=1))
WITH_ACCOUNT = template({"serviceAccountName": "runner"})


def test_the_launcher_gets_the_command_and_the_workers_get_the_resources():
    shared = template(command=["mpirun"], args=["solve"], resources=limits(gpu=4))
    sidecar = {"name": "logs", "image": "logs:1", "command": ["ship"], "resources": limits(cpu=1)}
    shared["spec"]["containers"].append(sidecar)
    spec = Converted(v1alpha1(shared, replicas=2), PROPOSAL).spec
    launcher, worker = (spec[key]["spec"]["containers"] for key in ("launcherSpec", "workerSpec"))
    assert launcher == [
        *template(command=["mpirun"], args=["solve"])["spec"]["containers"],
        sidecar,
    ]
    assert worker == [*template(resources=limits(gpu=4))["spec"]["containers"], sidecar]


def test_two_templates_that_differ_do_not_fit_v1alpha1():
    assert Converted(proposal(replicas=2), A1).losses == []
    launcher = template(command=["mpirun"], resources=limits(cpu=1), env=env(A="1"))
    note = Converted(proposal(launcher, replicas=2), A1).note("pod-template")
    assert note.grade == "lossy"
    assert "containers[0].resources, spec.containers[0].env" in note.message


@pytest.mark.parametrize(
    ("target", "settings", "path", "policy"),
    [
        (RELEASED, EIGHT, ["cleanPodPolicy"], "Running"),
        (V1, MPI_OPERATOR, ["cleanPodPolicy"], "All"),
        (V1, TRAINING_OPERATOR, ["cleanPodPolicy"], "Running"),
        (V2, EIGHT, ["runPolicy", "cleanPodPolicy"], "All"),
    ],
)
def test_workers_are_still_removed_at_the_end(target, settings, path, policy):
    spec = Converted(v1alpha1(replicas=2), target, settings).spec
    assert with_value(spec, tuple(path), policy) == spec


def test_keeping_workers_is_lost_only_if_the_author_chose_it():
    chosen = with_roles(V2, runPolicy={"cleanPodPolicy": "None"})
    assert Converted(chosen, PROPOSAL).grades("clean-up") == ["lossy"]
    assert Converted(with_roles(V2), PROPOSAL).grades("clean-up") == ["review"]


@pytest.mark.parametrize(("settings", "policy"), [(MPI_OPERATOR, "Running"), (EIGHT, "All")])
def test_the_clean_pod_policy_that_took_effect_moves_into_the_run_policy(settings, policy):
    job = with_roles(V1, cleanPodPolicy="Running", runPolicy={"cleanPodPolicy": "All"})
    spec = Converted(job, V2, settings).spec
    assert (spec["runPolicy"]["cleanPodPolicy"], spec.get("cleanPodPolicy")) == (policy, None)


def test_the_templates_restart_policy_moves_to_the_launcher():
    converted = Converted(v1alpha1(template({"restartPolicy": "Never"}), replicas=1), RELEASED)
    assert converted.launcher("restartPolicy") == "Never"
    assert "restartPolicy" not in converted.launcher(*POD) | converted.worker(*POD)


@pytest.mark.parametrize(
    ("source", "written", "target", "expected"),
    [
        (RELEASED, (None, None), V1, ("OnFailure", "Always")),
        (RELEASED, ("Never", "Never"), V1, ("Never", "Always")),
        (RELEASED, (None, None), V2, (None, "OnFailure")),
        (RELEASED, ("ExitCode", "ExitCode"), V2, ("OnFailure", "OnFailure")),
        (RELEASED, ("Always", "Always"), V2, ("OnFailure", "OnFailure")),
        (V1, ("Always", "Always"), V2, ("OnFailure", "OnFailure")),
        (V1, ("ExitCode", "ExitCode"), V2, ("Never", "Never")),
        (V1, (None, None), V2, ("Never", None)),
        (V2, (None, None), V1, ("OnFailure", None)),
    ],
)
def test_restart_policies_keep_their_effect(source, written, target, expected):
    converted = Converted(with_roles(source, restarts=written), target)
    assert (converted.launcher("restartPolicy"), converted.worker("restartPolicy")) == expected


@pytest.mark.parametrize("policy", [None, "Never", "ExitCode"])
def test_a_launcher_that_ran_once_is_not_retried(policy):
    job = with_roles(V1, restarts=(policy, None), runPolicy={"backoffLimit": 3})
    assert Converted(job, V2).spec["runPolicy"] == {"backoffLimit": 0}


def test_retries_without_end_are_pointed_out():
    job = with_roles(V1, restarts=("OnFailure", None), runPolicy={"backoffLimit": 3})
    assert Converted(job, V2, TRAINING_OPERATOR).spec["runPolicy"] == {"backoffLimit": 3}
    assert Converted(job, V2, MPI_OPERATOR).grades("retries") == ["review"]


def test_retries_and_deadline_move_into_the_run_policy_which_mpi_operator_ignores():
    job = with_roles(
        RELEASED, backoffLimit=1, activeDeadlineSeconds=9, runPolicy={"backoffLimit": 2}
    )
    converted = Converted(job, V1, TRAINING_OPERATOR)
    assert converted.spec["runPolicy"] == {"backoffLimit": 2, "activeDeadlineSeconds": 9}
    assert converted.losses == []
    assert Converted(job, V1, MPI_OPERATOR).losses == ["run-policy", "run-policy"]
    assert Converted(with_roles(RELEASED), V1).spec["runPolicy"] == {"backoffLimit": 6}


@pytest.mark.parametrize(("source", "settings"), [(RELEASED, EIGHT), (V1, MPI_OPERATOR)])
def test_inert_fields_do_not_wake_up(source, settings):
    job = with_roles(source, runPolicy={"ttlSecondsAfterFinished": 60})
    converted = Converted(job, V2, settings)
    assert "ttlSecondsAfterFinished" not in converted.spec.get("runPolicy", {})
    note = converted.note("no-effect")
    assert (note.grade, note.path) == ("review", ("spec", "runPolicy", "ttlSecondsAfterFinished"))


def test_what_training_operator_alone_did_is_pointed_out():
    job = with_roles(V1, runPolicy={"ttlSecondsAfterFinished": 60})
    converted = Converted(job, V2, TRAINING_OPERATOR)
    assert converted.grades("time-to-live") == converted.grades("worker-failure") == ["review"]
    assert Converted(job, V2, MPI_OPERATOR).grades("worker-failure") == []


def test_a_cap_on_the_workers_restarts_is_lost():
    job = with_roles(V1, restarts=("Never", "OnFailure"), runPolicy={"backoffLimit": 3})
    assert Converted(job, V2).losses == ["worker-failure"]


def test_the_assumed_operator_is_named_unless_it_is_given_or_proven():
    disputed = with_roles(V1, runPolicy={"activeDeadlineSeconds": 60})
    proven = with_value(disputed, ("spec", "runPolicy", "suspend"), False)
    assert "training-operator is assumed" in Converted(disputed, V2).note("v1-operator").message
    intel = with_roles(V1, template(env=env(I_MPI_DEBUG="5")))
    assert "Open MPI only" in Converted(intel, V2).note("v1-operator").message
    assert Converted(with_roles(RELEASED), V1).grades("v1-operator") == ["review"]
    assert Converted(disputed, V2, TRAINING_OPERATOR).grades("v1-operator") == []
    assert Converted(proven, V2).grades("v1-operator") == []
    assert Converted(with_roles(V1, cleanPodPolicy="Running"), V2).grades("v1-operator") == [
        "review"
    ]


@pytest.mark.parametrize(
    ("manager", "kept"),
    [("kubeflow.org/training-operator", False), ("kueue.x-k8s.io/multikueue", True)],
)
def test_the_old_operator_is_no_longer_named_as_manager(manager, kept):
    converted = Converted(with_roles(V1, runPolicy={"managedBy": manager}), V2)
    assert converted.spec["runPolicy"].get("managedBy") == (manager if kept else None)


def test_the_launcher_still_waits_for_its_workers():
    converted = Converted(with_roles(V1), V2)
    assert converted.spec["launcherCreationPolicy"] == "WaitForWorkersReady"
    suspended = Converted(with_roles(V1, runPolicy={"suspend": True}), V2)
    assert suspended.grades("launcher-start") == ["review"]


def test_suspension_is_lost_on_a_version_without_it():
    assert Converted(with_roles(V2, runPolicy={"suspend": True}), RELEASED).losses == ["run-policy"]


def test_launcher_on_master_replaces_the_launchers_placement_and_comes_back():
    placed = template({"tolerations": [{"operator": "Exists"}], "nodeSelector": {"pool": "a"}})
    converted = Converted(v1alpha1(placed, replicas=1, launcherOnMaster=True), V2)
    master = "node-role.kubernetes.io/master"
    assert converted.launcher(*POD, "tolerations") == [{"key": master, "effect": "NoSchedule"}]
    assert master in str(converted.launcher(*POD, "affinity"))
    assert converted.launcher(*POD, "nodeSelector") == {"pool": "a"}
    assert converted.worker(*POD) == placed["spec"]
    assert "control-plane" in converted.note("launcher-on-master").hint
    assert Converted(converted.manifest, A1).spec["launcherOnMaster"] is True


def test_a_gpu_launcher_runs_ranks_only_if_it_did():
    assert Converted(with_roles(V1, GPU_LAUNCHER), V2).spec["runLauncherAsWorker"] is True
    released = with_roles(RELEASED, GPU_LAUNCHER)
    assert "runLauncherAsWorker" not in Converted(released, V2).spec
    assert Converted(released, V1).grades("launcher-as-worker") == ["review"]


def test_v1_can_make_a_launcher_run_ranks_only_by_a_gpu_limit():
    assert Converted(with_roles(V2, GPU_LAUNCHER, runLauncherAsWorker=True), V1).losses == []
    assert Converted(with_roles(V2, runLauncherAsWorker=True), V1).losses == ["launcher-as-worker"]


@pytest.mark.parametrize(
    ("old", "new"), [("IntelMPI", "Intel"), ("MPICH",) * 2, ("Intel", "OpenMPI")]
)
def test_the_mpi_distribution_returns_in_v2beta1(old, new):
    converted = Converted(with_roles(RELEASED, mpiDistribution=old), V2)
    assert converted.spec["mpiImplementation"] == new


def test_the_mpi_distribution_has_no_place_in_v1():
    intel, mpich = (with_roles(RELEASED, mpiDistribution=name) for name in ("IntelMPI", "MPICH"))
    assert Converted(mpich, V1, TRAINING_OPERATOR).grades("implementation") == ["lossy"]
    assert Converted(intel, V1, MPI_OPERATOR).grades("implementation") == ["lossy"]
    assert Converted(intel, V1, TRAINING_OPERATOR).grades("implementation") == ["review"]


def test_intel_mpi_under_training_operator_is_named_and_loses_its_bootstrap():
    variables = env(
        I_MPI_HYDRA_BOOTSTRAP="rsh",
        I_MPI_HYDRA_BOOTSTRAP_EXEC="/etc/mpi/kubexec.sh",
        I_MPI_DEBUG="5",
    )
    converted = Converted(with_roles(V1, template(command=["mpirun"], env=variables)), V2)
    assert converted.spec["mpiImplementation"] == "Intel"
    assert converted.launcher(*MAIN, "env") == env(I_MPI_DEBUG="5")
    assert converted.grades("exec-remnant") == ["exact", "exact"]


def test_a_launchers_service_account_that_wakes_up_or_dies_is_pointed_out():
    note = Converted(with_roles(RELEASED, WITH_ACCOUNT), V2).note("service-account")
    assert (note.grade, note.path) == ("review", (*LAUNCHER, *POD, "serviceAccountName"))
    assert Converted(with_roles(V1, WITH_ACCOUNT), V2).grades("service-account") == []
    assert Converted(with_roles(V2, WITH_ACCOUNT), RELEASED).losses == ["service-account"]


def test_v1alpha1s_service_account_stays_with_the_workers():
    converted = Converted(v1alpha1(WITH_ACCOUNT, replicas=1), V2)
    assert converted.launcher(*POD, "serviceAccountName") is None
    assert converted.worker(*POD, "serviceAccountName") == "runner"


def test_the_main_container_moves_first_and_the_former_first_keeps_sleeping():
    first, main = {"name": "shell", "image": "shell:1"}, {"name": "mpi", "image": "solver:1"}
    job = with_roles(V1, worker={"spec": {"containers": [first, main]}}, mainContainer="mpi")
    sleeping = first | {"command": ["sleep"], "args": ["365d"]}
    assert Converted(job, V2).worker(*POD, "containers") == [main, sleeping]
    assert Converted(job, RELEASED).spec["mainContainer"] == "mpi"


@pytest.mark.parametrize("target", [V1, V2])
def test_what_only_a_loose_crd_took_is_respelled(target):
    twice = [*env(A="1", B="2"), *env(A="3")]
    worker = template(resources=limits(cpu=0.5), env=twice) | {"metadata": {"generateName": "x"}}
    converted = Converted(with_roles(RELEASED, worker=worker), target)
    assert converted.worker(*MAIN, "resources") == limits(cpu="0.5")
    assert converted.worker(*MAIN, "env") == env(B="2", A="3")
    assert converted.worker("template", "metadata") is None
    assert converted.grades("strict-crd") == ["exact"] * 3


def test_keyed_lists_get_one_item_for_each_key_and_the_way_back_has_all():
    aliases = [
        {"ip": ip, "hostnames": [name]} for ip, name in (("::1", "a"), ("::2", "b"), ("::1", "c"))
    ]
    conditions = [{"type": "Running", "status": word} for word in ("True", "False")]
    job = with_roles(RELEASED, worker=template({"hostAliases": aliases}))
    job["status"] = {"conditions": conditions}

    converted = convert(job, V2).manifest

    merged = [{"ip": "::1", "hostnames": ["a", "c"]}, aliases[1]]
    assert value_at(converted, (*WORKER, *POD, "hostAliases")) == merged
    assert converted["status"] == {"conditions": conditions[1:]}
    assert convert(converted, RELEASED).manifest == job


def test_a_repeated_variable_that_builds_on_itself_is_for_review():
    worker = template(env=[*env(PATH="/a"), *env(PATH="$(PATH):/b")])
    note = Converted(with_roles(RELEASED, worker=worker), V2).note("strict-crd")
    assert (note.grade, note.path) == ("review", (*WORKER, *MAIN, "env", 0))


@pytest.mark.parametrize("name", ["1st", "v1.2", "a" * 55])
def test_a_name_that_v2beta1_would_never_start_is_refused(name):
    with pytest.raises(InvalidJobError) as refusal:
        Converted(with_roles(V1) | {"metadata": {"name": name}}, V2)
    (finding,) = refusal.value.findings
    assert (finding.rule, finding.path) == ("invalid-job-name", ("metadata", "name"))


def test_a_value_that_only_the_target_refuses_is_blamed_on_its_place_in_the_source():
    with pytest.raises(InvalidJobError) as refusal:
        Converted(with_roles(RELEASED, cleanPodPolicy="running"), V2)
    assert [finding.path for finding in refusal.value.findings] == [("spec", "cleanPodPolicy")]

"""What an edit to a converted job does on the way back."""

import json

import pytest

from mpikit.conversion import convert, refusals
from mpikit.conversion.leftovers.annotation import ANNOTATION, without_annotation
from mpikit.model.fields import value_at, with_value, without
from tests.conversion.samples import (
    A1,
    EIGHT,
    LAUNCHER,
    MAIN,
    MPI_OPERATOR,
    POD,
    PROPOSAL,
    RELEASED,
    V1,
    V2,
    WORKER,
    env,
    limits,
    proposal,
    template,
    v1alpha1,
    with_roles,
)

RUN_POLICY = ("spec", "runPolicy")
ONE = ("spec", *MAIN)
MPIRUN = ["mpirun", "solve"]
IGNORED_IN_V1 = with_roles(
    V2,
    worker=template(args=["sshd", "-De"]),
    restarts=("Never", None),
    runPolicy={"backoffLimit": 3},
)
SUSPENDED = with_roles(
    V2,
    template(name="launcher", image="launcher:7", command=MPIRUN, env=env(OWN="1")),
    template(name="worker"),
    runPolicy={"suspend": True},
)

as_file_or_stored = pytest.mark.parametrize("strict", [True, False])


def edited(job, through, path, value, strict=True, settings=EIGHT):
    """Return the conversion back, and why a cluster would refuse the edit."""
    view = convert(job, through, settings, strict=strict).manifest
    after = without(view, path) if value is None else with_value(view, path, value)
    home = V1 if job["apiVersion"] == V1.api_version else V2
    back = convert(after, home, settings, strict=strict)
    return back._replace(manifest=without_annotation(back.manifest)), refusals(back, view, after)


@as_file_or_stored
@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((*RUN_POLICY, "cleanPodPolicy"), "All"),
        ((*RUN_POLICY, "suspend"), True),
        ((*RUN_POLICY, "backoffLimit"), 10),
        ((*RUN_POLICY, "backoffLimit"), 0),
        ((*WORKER, *MAIN, "args"), ["sshd", "-D"]),
        ((*WORKER, *MAIN, "args"), None),
        ((*WORKER, "replicas"), 5),
        ((*LAUNCHER, "restartPolicy"), "OnFailure"),
    ],
)
def test_an_edit_changes_one_field_beside_or_among_those_that_v1_ignores(path, value, strict):
    back, refused = edited(IGNORED_IN_V1, V1, path, value, strict)
    changed = with_value(IGNORED_IN_V1, path, value)
    assert back.manifest == (without(changed, path) if value is None else changed)
    assert refused == []


def test_an_edit_that_makes_a_field_inert_keeps_it():
    job = with_roles(V2, restarts=("OnFailure", None), runPolicy={"backoffLimit": 3})
    back, _ = edited(job, V1, (*LAUNCHER, "restartPolicy"), "Never")
    assert back.manifest == with_value(job, (*LAUNCHER, "restartPolicy"), "Never")


@as_file_or_stored
@pytest.mark.parametrize(
    ("stated", "field", "before", "after"),
    [
        ({"mpiImplementation": "Intel"}, "env", env(I_MPI_DEBUG="5"), env(OTHER="1")),
        ({}, "env", env(OTHER="1"), env(I_MPI_DEBUG="5")),
        ({"runLauncherAsWorker": True}, "resources", limits(gpu=1), limits(cpu=1)),
        ({}, "resources", limits(cpu=1), limits(gpu=1)),
    ],
)
def test_an_edit_to_the_launcher_keeps_what_v1_infers_from_it(stated, field, before, after, strict):
    job = with_roles(V2, template(command=MPIRUN, **{field: before}), **stated)
    back, refused = edited(job, V1, (*LAUNCHER, *MAIN, field), after, strict)
    assert (back.manifest, refused) == (with_value(job, (*LAUNCHER, *MAIN, field), after), [])


@as_file_or_stored
@pytest.mark.parametrize("through", [RELEASED, V1])
@pytest.mark.parametrize(
    "path",
    [(*WORKER, *MAIN, "command"), (*WORKER, *MAIN, "volumeMounts"), (*LAUNCHER, *MAIN, "env")],
)
def test_a_value_that_a_plain_conversion_drops_stays_removed(path, through, strict):
    job = with_roles(
        V2,
        template(command=MPIRUN, env=env(OMPI_MCA_plm_rsh_agent="/etc/mpi/kubexec.sh")),
        template(
            {"volumes": [{"name": "keys", "emptyDir": {}}]},
            command=["sleep", "infinity"],
            volumeMounts=[{"name": "keys", "mountPath": "/root/.ssh"}],
        ),
        sshAuthMountPath="/home/mpi/.ssh",
    )
    back, refused = edited(job, through, path, None, strict)
    assert (back.manifest, refused) == (without(job, path), [])


def test_spelling_out_the_views_default_is_an_edit():
    job = with_roles(V2, restarts=(None, "Never"))
    back, _ = edited(job, RELEASED, (*WORKER, "restartPolicy"), "Always")
    assert value_at(back.manifest, (*WORKER, "restartPolicy")) == "OnFailure"


def test_a_job_can_be_suspended_through_a_v1_that_ignores_it():
    job = with_roles(V2, launcherCreationPolicy="WaitForWorkersReady")
    back, refused = edited(job, V1, (*RUN_POLICY, "suspend"), True, False, MPI_OPERATOR)
    assert (back.manifest, refused) == (with_value(job, (*RUN_POLICY, "suspend"), True), [])


@as_file_or_stored
def test_an_edit_that_cannot_take_effect_is_lossy_and_refused(strict):
    back, (refusal,) = edited(SUSPENDED, A1, ("spec", "gpusPerNode"), 4, strict)
    assert back.manifest == SUSPENDED
    assert (refusal.grade, refusal.topic) == ("lossy", "edit")
    assert "no gpus" in refusal.message or "only gpus" in refusal.message


def test_an_edit_that_would_destroy_a_hidden_value_is_lossy_and_refused():
    job = with_roles(V2, template({"tolerations": [{"operator": "Exists"}]}, command=MPIRUN))
    _, (refusal,) = edited(job, A1, ("spec", "launcherOnMaster"), True)
    assert (refusal.grade, refusal.path) == ("lossy", ANNOTATION)
    assert refusal.message.endswith("Launcher.template.spec.tolerations")


@as_file_or_stored
def test_what_the_roles_had_in_common_is_edited_in_both(strict):
    job = with_roles(V2, template(name="launcher", command=MPIRUN), template(name="worker"))
    back, _ = edited(job, A1, (*ONE, "image"), "solver:2", strict)
    for role in (LAUNCHER, WORKER):
        job = with_value(job, (*role, *MAIN, "image"), "solver:2")
    assert back.manifest == job
    assert [note.message for note in back.notes] == [
        "the job is as it was in v2beta1, but for any edits since"
    ]


def test_roles_that_differ_in_nothing_share_even_their_resources():
    small, large = limits(cpu=1), limits(cpu=2)
    job = with_roles(V2, template(command=MPIRUN, resources=small), template(resources=small))
    back, _ = edited(job, A1, (*ONE, "resources"), large)
    assert back.manifest == with_roles(
        V2, template(command=MPIRUN, resources=large), template(resources=large)
    )


def test_where_the_roles_differed_a_note_says_what_the_edit_did_not_reach():
    back, refused = edited(SUSPENDED, A1, (*ONE, "image"), "solver:2")
    assert back.manifest == with_value(SUSPENDED, (*WORKER, *MAIN, "image"), "solver:2")
    ((grade, topic, message, *_),) = back.notes
    assert (grade, topic, refused) == ("review", "edit", [])
    assert message.endswith("the launcher, which differed in spec.containers[0].image")


def test_removing_what_the_launcher_never_had_needs_no_note():
    job = with_roles(V2, worker=template(env=env(OWN="1")))
    back, _ = edited(job, A1, (*ONE, "env"), None)
    assert back.manifest == without(job, (*WORKER, *MAIN, "env"))
    assert [note for note in back.notes if note.grade != "exact"] == []


def test_the_one_command_is_the_launchers():
    back, _ = edited(SUSPENDED, A1, (*ONE, "command"), ["mpirun", "other"])
    assert back.manifest == with_value(
        SUSPENDED, (*LAUNCHER, *MAIN, "command"), ["mpirun", "other"]
    )


def test_a_new_variable_joins_the_launchers_own():
    back, _ = edited(SUSPENDED, A1, (*ONE, "env"), env(NEW="2"))
    assert value_at(back.manifest, (*LAUNCHER, *MAIN, "env")) == env(NEW="2", OWN="1")
    assert value_at(back.manifest, (*WORKER, *MAIN, "env")) == env(NEW="2")


def test_the_launcher_gets_no_half_of_a_probe():
    probe = {"exec": {"command": ["true"]}}
    job = with_roles(V2, worker=template(livenessProbe=probe))
    back, _ = edited(job, A1, (*ONE, "livenessProbe", "periodSeconds"), 5)
    assert value_at(back.manifest, LAUNCHER) == value_at(job, LAUNCHER)


def test_an_edit_to_a_reordered_container_changes_only_itself():
    containers = [{"name": "proxy", "image": "proxy:1"}, {"name": "mpi", "image": "solver:1"}]
    job = with_roles(V1, worker={"spec": {"containers": containers}}, mainContainer="mpi")
    back, _ = edited(job, V2, (*WORKER, *POD, "containers", 1, "image"), "proxy:2")
    assert back.manifest == with_value(job, (*WORKER, *MAIN, "image"), "proxy:2")


def travelled(job, *route, **options):
    for shape in route:
        job = convert(job, shape, EIGHT, **options).manifest
    return job


@pytest.mark.parametrize(
    "route", [(A1, V1), (A1, PROPOSAL, RELEASED, V1), (V1, A1), (PROPOSAL, A1)]
)
def test_a_value_comes_back_by_any_route(route):
    assert without_annotation(travelled(SUSPENDED, *route, V2)) == SUSPENDED


def test_a_workers_limit_of_zero_comes_back_by_any_route():
    job = travelled = proposal(worker=template(resources=limits(gpu=0)), processingUnits=0)
    for shape in (A1, V1, PROPOSAL):
        travelled = convert(travelled, shape, EIGHT).manifest
    assert without_annotation(travelled) == job


def test_a_job_that_comes_home_with_nothing_left_over_has_no_annotation():
    assert travelled(SUSPENDED, A1, V1, V2) == SUSPENDED


def test_a_value_shows_in_the_first_shape_that_can_hold_it_and_can_be_edited_there():
    in_v1 = travelled(SUSPENDED, A1, V1)
    assert value_at(in_v1, (*RUN_POLICY, "suspend")) is True
    resumed = without(in_v1, (*RUN_POLICY, "suspend"))
    assert without_annotation(travelled(resumed, A1, V2)) == without(SUSPENDED, RUN_POLICY)


def test_dropping_the_annotation_says_what_it_alone_still_held():
    conversion = convert(travelled(SUSPENDED, A1), PROPOSAL, EIGHT, leftovers=False)
    losses = [note.message for note in conversion.notes if note.grade == "lossy"]
    assert "this job's suspend has no effect in v1alpha2" in losses


@pytest.mark.parametrize("shape", [A1, PROPOSAL, RELEASED, V1])
@pytest.mark.parametrize("status", [{"startTime": 1, "replicaStatuses": 2, "a": 3}, "text", None])
@pytest.mark.parametrize(
    "job",
    [SUSPENDED, with_value(SUSPENDED, (*WORKER, "replicas"), -1), without(SUSPENDED, LAUNCHER)],
    ids=["valid", "faulty", "unreadable"],
)
def test_no_status_changes_a_spec(job, shape, status):
    view = travelled(job, shape, strict=False)
    assert travelled(view | {"status": status}, V2, strict=False)["spec"] == job["spec"]


def test_leftovers_cannot_show_a_job_with_a_role_that_would_not_come_back():
    difference = {"path": ["spec", "mpiReplicaSpecs", "Foo"], "value": {"template": template()}}
    text = json.dumps({"version": 1, "shapes": {"v1": {"differences": [difference]}}})
    view = travelled(with_value(SUSPENDED, ANNOTATION, text), V1, strict=False)
    assert list(view["spec"]["mpiReplicaSpecs"]) == ["Launcher", "Worker"]
    assert travelled(view, V2, strict=False) == SUSPENDED


def test_leftovers_cannot_mix_two_spellings_of_the_size_into_a_job_without_gpus():
    job = v1alpha1(gpus=16)
    place = [*WORKER, *POD, "containers", "main", "resources", "limits", "nvidia.com/gpu"]
    entry = {"view": "v1alpha2", "differences": [{"place": place}], "digest": "", "stated": {}}
    forged = with_value(job, ANNOTATION, json.dumps({"version": 2, "shapes": {"v2beta1": entry}}))
    assert travelled(forged, V2) == travelled(job, V2)


def test_a_status_that_does_not_fit_leaves_the_order_of_hidden_containers_alone():
    launcher = template(command=MPIRUN)
    launcher["spec"]["containers"] += [
        {"name": "a", "image": "a:1", "args": ["1"]},
        {"name": "b", "image": "b:1"},
        {"name": "c", "image": "c:1", "args": ["3"]},
    ]
    job = with_roles(V2, launcher)
    view = travelled(job, A1, strict=False)
    annotation = json.loads(value_at(view, ANNOTATION))
    annotation["shapes"]["v2beta1"]["differences"] += [{"place": ["status", "a"], "value": 1}]
    assert travelled(with_value(view, ANNOTATION, json.dumps(annotation)), V2, strict=False) == job

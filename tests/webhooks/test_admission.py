import json
import re
from collections import Counter

import pytest
import yaml

from mpikit.conversion import convert, validation
from mpikit.model.fields import value_at, with_value, without
from mpikit.model.settings import Settings
from mpikit.model.shape import VERSIONS, Shape, shape_of
from mpikit.operations import analysis
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.objects import render
from mpikit.webhooks import reviews
from tests.support.command import mpikit
from tests.support.shared import FIXTURES, ROOT, needs_shared
from tests.webhooks.conversation import (
    admission_review,
    admit,
    admitted,
    ask,
    configured,
    review,
    shown_as,
)
from tests.webhooks.samples import GPU, POLICY, corpus_jobs, job, less_defaults, resources_of

CLUSTER = configured()
ROLES = ("spec", "mpiReplicaSpecs")
WORKERS = (*ROLES, "Worker", "replicas")
LAUNCHER = (*ROLES, "Launcher", "template", "spec", "containers", 0)
WORKER = (*ROLES, "Worker", "template", "spec", "containers", 0)
SELECTOR = (*ROLES, "Worker", "template", "spec", "nodeSelector")
SUSPEND = ("spec", "runPolicy", "suspend")
STRICTER = configured(POLICY.replace("workers: 4", "workers: 1").replace("500m", "700m"))


def annotated(manifest, name, text):
    return with_value(manifest, ("metadata", "annotations", f"mpikit/{name}"), text)


def labelled(manifest, **labels):
    return with_value(manifest, ("metadata", "labels"), labels)


def stored(manifest, configuration=CLUSTER):
    return shown_as(manifest, "v2beta1", configuration)


def with_greedy_launcher(namespace):
    """v1alpha1 cannot state a launcher's resources, so they ride in the leftovers."""
    limits = {"limits": {"memory": "1Ti"}}
    greedy = with_value(job("v2beta1", namespace=namespace), (*LAUNCHER, "resources"), limits)
    hidden = convert(greedy, Shape.V1ALPHA1, Settings(units_per_node=2)).manifest
    assert "1Ti" not in str(hidden["spec"])
    return hidden


@pytest.mark.parametrize("shape", Shape)
def test_an_admitted_job_runs_as_its_file_would_have_been_resolved(shape):
    manifest = job(shape, memory="4Gi")

    result = stored(admitted(manifest, CLUSTER))

    def pods(source, policy):
        objects = render(
            Analysis(source, Configuration(policy=policy)).resolved().job, RenderOptions()
        )
        specs = [
            o["spec"].get("template", o)["spec"] for o in objects if o["kind"] in ("Pod", "Job")
        ]
        amounts = [spec["containers"][0]["resources"] for spec in specs]
        return json.loads(json.dumps(amounts), parse_int=str)

    assert pods(result, None) == pods(result, CLUSTER.policy) == pods(manifest, CLUSTER.policy)


@pytest.mark.parametrize("shape", Shape)
def test_only_the_policys_values_are_added_and_only_once(shape):
    once = admitted(job(shape), CLUSTER)

    assert less_defaults(once["spec"]) == job(shape)["spec"] != once["spec"]
    assert admitted(once, CLUSTER) == once


@pytest.mark.parametrize("shape", Shape)
def test_without_a_policy_nothing_is_added(shape):
    assert admitted(job(shape), configured(None, units_per_node=2)) == job(shape)


def test_without_conversion_the_units_that_were_judged_are_spelled_out():
    assert admitted(job("v1alpha1"), configured(converts=False))["spec"]["gpusPerNode"] == 2


def test_an_override_is_written_into_the_spec_even_without_a_policy():
    manifest = annotated(job("v2beta1"), "overrides", "Worker.limits.memory=3Gi")

    result = admitted(manifest, configured(None, converts=False))

    assert resources_of(result, "Worker")["limits"]["memory"] == "3Gi"


def test_the_answer_has_lints_words(snapshot):
    manifest = yaml.safe_load((ROOT / "examples" / "jobs" / "pi.yaml").read_text())
    manifest = with_value(manifest, (*WORKER, "env"), [{"name": "A=\n\x1b[2J", "value": ""}])
    body = admission_review("validate", with_value(manifest, WORKERS, 5))

    assert ask("validate", body, CLUSTER) == snapshot


def test_the_author_of_an_old_job_learns_that_it_needs_sshd():
    assert any("warning[ssh-image]" in each for each in admit(job("v1alpha1"), CLUSTER).warnings)


@pytest.mark.parametrize("memory", ["8GB", "${MEMORY}"])
@pytest.mark.parametrize("shape", Shape)
def test_no_default_replaces_an_invalid_value(shape, memory):
    admission = admit(job(shape, memory=memory), CLUSTER)

    assert admission.manifest == job(shape, memory=memory)
    assert memory in admission.refusal


@pytest.mark.parametrize("spec", [None, 3, [], {"mpiReplicaSpecs": {"Worker": {"template": []}}}])
@pytest.mark.parametrize("shape", Shape)
def test_wrong_types_pass_the_mutator_untouched_and_are_refused(shape, spec):
    broken = {**job(shape), "spec": spec}
    for old in (None, admitted(job(shape), CLUSTER)):
        admission = admit(broken, CLUSTER, old)
        assert (admission.manifest["spec"], "error[" in admission.refusal) == (spec, True)


class TestBounds:
    @pytest.mark.parametrize("shape", Shape)
    def test_an_ignore_does_not_silence_the_policy(self, shape):
        manifest = annotated(job(shape, workers=8), "ignore", "policy-job-max")
        assert "error[policy-job-max]" in admit(manifest, CLUSTER).refusal

    def test_an_ignore_silences_lint(self):
        manifest = with_value(job("v2beta1"), (*LAUNCHER, "command"), ["mpirun", "-np", "9", "a"])
        assert "error[ranks-exceed-slots]" in admit(manifest, CLUSTER).refusal
        admitted(annotated(manifest, "ignore", "ranks-exceed-slots"), CLUSTER)

    def test_a_job_cannot_hide_from_the_policy_behind_an_ignored_fault(self):
        manifest = without(job("v1", workers=99), (*ROLES, "Launcher"))
        unguarded = configured(None, converts=False)
        rule = admit(manifest, unguarded).refusal.partition("error[")[2].partition("]")[0]
        manifest = annotated(manifest, "ignore", rule)
        admitted(manifest, unguarded)
        assert f"error[{rule}]" in admit(manifest, configured(converts=False)).refusal

    def test_a_job_of_unknown_size_is_refused_under_a_policy(self):
        policy = "version: 1\njobMax: {workers: 1}"
        refusal = admit(job("v1alpha1", workers=8), configured(policy, converts=False)).refusal
        assert "error[units-per-node-unknown]" in refusal

    def test_an_override_is_bounded_when_made_and_when_added(self):
        old = admitted(job("v2beta1"), CLUSTER)
        new = annotated(old, "overrides", "Worker.limits.memory=1Ti")
        assert "1Ti" in admit(new, CLUSTER).refusal
        assert "1Ti" in admit(new, CLUSTER, old).refusal

    def test_an_override_cannot_make_a_large_spec_look_small(self):
        manifest = annotated(job("v2beta1", memory="1Ti"), "overrides", "Worker.limits.memory=1Gi")
        assert resources_of(admitted(manifest, CLUSTER), "Worker")["limits"]["memory"] == "1Gi"
        assert "makes this 1Gi, and it is 1Ti" in admit(manifest, CLUSTER, mutating=False).refusal

    def test_what_leftovers_restore_is_bounded(self):
        hidden = with_greedy_launcher("default")
        old = admitted(without(hidden, ("metadata", "annotations")), CLUSTER)
        new = with_value(old, ("metadata", "annotations"), hidden["metadata"]["annotations"])

        assert "stored as v2beta1" in admit(hidden, CLUSTER).refusal
        assert "1Ti" in admit(new, CLUSTER, old).refusal

    def test_what_leftovers_restore_is_clamped(self):
        admission = admit(with_greedy_launcher("sandbox"), CLUSTER)
        assert resources_of(stored(admission.manifest), "Launcher")["limits"]["memory"] == "1Gi"
        assert any("from 1Ti to 1Gi" in warning for warning in admission.warnings)

    def test_leftovers_cannot_choose_the_units_per_node(self):
        entry = {"differences": [], "unitsPerNode": 1}
        text = json.dumps({"version": 1, "shapes": {"v2beta1": entry}})
        manifest = annotated(job("v1alpha1", workers=4), "leftovers", text)
        assert "the job has 8 workers" in admit(manifest, CLUSTER).refusal

    def test_leftovers_cannot_make_a_job_grow_on_its_way_through_another_version(self):
        """Served as so many units of memory, it would come back as so many GPUs."""
        entry = {"differences": [], "processingResource": "memory"}
        text = json.dumps({"version": 1, "shapes": {"v2beta1": entry}})
        small = stored(admitted(annotated(job("v1alpha2"), "leftovers", text), CLUSTER))
        assert GPU not in str(small["spec"])

        for version in ("v1alpha1", "v1alpha2", "v1"):
            assert stored(shown_as(small, version, CLUSTER))["spec"] == small["spec"]

    def test_a_forged_receipt_changes_nothing(self):
        receipt = admitted(job("v2beta1"), CLUSTER)["metadata"]["annotations"]["mpikit/resolved"]
        forged = annotated(job("v2beta1", memory="1Ti"), "resolved", receipt)
        assert "1Ti" in admit(forged, CLUSTER, admitted(job("v2beta1"), CLUSTER)).refusal

    def test_the_namespace_is_the_requests(self):
        manifest = job("v2beta1", namespace="large", workers=8)
        assert admit(manifest, CLUSTER).refusal == ""
        assert "jobMax" in admit(manifest, CLUSTER, namespace="default").refusal

    def test_a_job_that_cannot_be_stored_is_refused_whatever_it_ignores(self):
        manifest = job("v1alpha1", gpus=3)
        refusal = admit(annotated(manifest, "ignore", "units-not-divisible"), CLUSTER).refusal
        unbounded = admit(
            annotated(manifest, "ignore", "units-not-divisible"), configured(None, units_per_node=2)
        )
        assert "error[units-not-divisible]" in refusal
        assert "error[not-converted]" in unbounded.refusal


class TestUpdates:
    @pytest.fixture
    def old(self):
        return admitted(job("v2beta1"), CLUSTER)

    @pytest.mark.parametrize("version", ["v1alpha1", "v1alpha2", "v1", "v2beta1"])
    def test_a_label_passes_a_stricter_policy_untouched(self, old, version):
        view = shown_as(old, version, STRICTER)
        assert admit(labelled(view, a="b"), STRICTER, view) == (labelled(view, a="b"), "", [])

    def test_a_label_that_itself_breaks_the_policy_is_refused(self, old):
        assert "scope debug" in admit(labelled(old, purpose="debug"), CLUSTER, old).refusal

    def test_a_label_cannot_enter_a_scope_whose_clamp_it_would_miss(self):
        scope = "- {match: {labels: {size: small}}, max: {memory: 1Gi}, onExceed: clamp}"
        cluster = configured(POLICY + scope)
        old = admitted(job("v2beta1", memory="4Gi"), cluster)

        refusal = admit(labelled(old, size="small"), cluster, old).refusal

        assert "makes this 1Gi, and it is 4Gi" in refusal

    def test_a_label_cannot_be_dropped_to_keep_what_only_its_scope_allows(self):
        cluster = configured(POLICY + "- {match: {labels: {cpu: free}}, missingLimit: unset}")
        old = admitted(labelled(job("v2beta1"), cpu="free"), cluster)

        assert "makes this 500m, and it is absent" in admit(labelled(old), cluster, old).refusal

    def test_a_label_passes_a_new_default_and_a_new_clamp(self):
        old = admitted(job("v2beta1", memory="4Gi"), configured(None, units_per_node=2))
        newer = configured(POLICY.replace("8Gi", "2Gi") + "onExceed: clamp")

        assert admitted(labelled(old, a="b"), newer, old) == labelled(old, a="b")

    @pytest.mark.parametrize("version", ["v1alpha1", "v1alpha2"])
    @pytest.mark.parametrize("claims", [{}, {"lastReconcileTime": "2099-01-01T00:00:00Z"}])
    def test_leftovers_neither_write_nor_erase_the_status(self, old, version, claims):
        status = {"conditions": [{"type": "Running", "status": "True", "reason": "MPIJobRunning"}]}
        view = shown_as({**old, "status": status}, version, CLUSTER)
        leftovers = json.loads(view["metadata"]["annotations"]["mpikit/leftovers"])
        entry = leftovers["shapes"]["v2beta1"]
        entry["differences"] = [d for d in entry["differences"] if d["place"][0] != "status"]
        entry["differences"] += [{"place": ["status", k], "value": v} for k, v in claims.items()]
        new = annotated(view, "leftovers", json.dumps(leftovers))

        assert stored(admitted(new, CLUSTER, view)) == stored(view)

    def test_an_edit_that_cannot_take_effect_is_refused_with_the_reason(self, old):
        view = shown_as(old, "v1alpha1", CLUSTER)
        ignored = with_value(
            view, ("spec", "template", "spec", "containers", 0, "resources", "limits", GPU), 1
        )
        ignored = with_value(without(ignored, ("spec", "replicas")), ("spec", "gpus"), 4)
        assert re.search(
            r"error\[not-converted\] .*overwrit", admit(ignored, CLUSTER, view).refusal
        )

    def test_damaging_the_leftovers_does_not_erase_what_they_keep(self, old):
        view = shown_as(with_value(old, SUSPEND, True), "v1alpha1", CLUSTER)
        assert "would be lost" in admit(annotated(view, "leftovers", "{"), CLUSTER, view).refusal

    def test_an_edit_that_misses_the_launcher_says_so(self):
        old = admitted(with_value(job("v2beta1"), (*LAUNCHER, "image"), "launcher:1"), CLUSTER)
        view = shown_as(old, "v1alpha1", CLUSTER)
        new = with_value(view, ("spec", "template", "spec", "containers", 0, "image"), "mpi:2")
        assert "does not reach the launcher" in str(admit(new, CLUSTER, view).warnings)

    def test_an_edit_of_the_resources_is_resolved_afresh_and_can_be_undone(self, old):
        def reapplied(manifest, current):
            return admitted({**manifest, "metadata": current["metadata"]}, CLUSTER, current)

        larger = reapplied(job("v2beta1", memory="4Gi"), old)
        assert resources_of(larger, "Worker")["requests"]["memory"] == "4Gi"
        assert reapplied(job("v2beta1"), larger) == old

    def test_a_patch_does_not_make_the_next_apply_resolve_again(self, old):
        newer = configured(POLICY.replace("500m", "700m"))
        scaled = admitted(with_value(old, WORKERS, 3), newer, old)
        assert admitted({**job("v2beta1"), "metadata": scaled["metadata"]}, newer, scaled) == old

    def test_a_default_that_no_longer_fits_gives_way(self, old):
        lower = configured(POLICY.replace("500m", "300m").replace("8Gi}", "8Gi, cpu: 300m}"))
        scaled = admitted({**job("v2beta1", workers=3), "metadata": old["metadata"]}, lower, old)
        assert resources_of(scaled, "Worker")["limits"]["cpu"] == "300m"

    def test_a_job_is_not_refused_for_how_it_looks_in_another_version(self):
        rule = "rules: [{name: new, require: job.shape == 'v2beta1', message: migrate}]"
        modern = configured(POLICY + rule)
        view = shown_as(admitted(job("v2beta1"), modern), "v1", modern)

        admitted(with_value(view, WORKERS, 3), modern, view)
        assert "migrate" in admit(job("v1"), modern).refusal

    @pytest.mark.parametrize("extra", [{"operation": "DELETE"}, {"subResource": "status"}])
    @pytest.mark.parametrize("webhook", ["mutate", "validate"])
    def test_deletions_and_status_writes_pass(self, webhook, extra):
        assert ask(webhook, review(webhook, **extra), STRICTER) == {"uid": "1", "allowed": True}


@pytest.mark.parametrize("version", ["v1", "v2beta1"])
class TestStopping:
    @pytest.fixture
    def running(self, version):
        placed = with_value(job("v2beta1"), SELECTOR, {"flavor": "a100"})
        return shown_as(admitted(placed, CLUSTER), version, STRICTER)

    def test_a_queue_may_restore_what_it_set_under_a_stricter_policy(self, running):
        def preempted(manifest):
            return with_value(without(manifest, SELECTOR), SUSPEND, True)

        admission = admit(preempted(running), STRICTER, running)

        assert admission.refusal == ""
        assert stored(admission.manifest)["spec"] == preempted(stored(running))["spec"]
        assert re.search("before it resumes: .*the job has 2 workers", admission.warnings[0])

    @pytest.mark.parametrize(
        ("path", "value", "rule"),
        [
            (WORKERS, 64, "policy-job-max"),
            ((*WORKER, "resources", "limits", "memory"), "1Ti", "policy-max"),
            (("metadata", "labels", "purpose"), "debug", "policy-job-max"),
            (("metadata", "annotations", "mpikit/overrides"), "Worker.limits.memory=1Ti", "max"),
        ],
    )
    def test_what_comes_in_with_the_stop_is_judged_on_resuming(self, running, path, value, rule):
        larger = with_value(with_value(running, path, value), SUSPEND, True)
        stopped = stored(admitted(larger, CLUSTER, running))

        for version in ("v1", "v2beta1"):
            view = shown_as(stopped, version, CLUSTER)
            for resumed in (with_value(view, SUSPEND, False), without(view, SUSPEND)):
                assert f"{rule}]" in admit(resumed, CLUSTER, view).refusal
        view = shown_as(stopped, "v1alpha1", CLUSTER)
        emptied = annotated(view, "leftovers", '{"version": 1, "shapes": {}}')
        assert f"{rule}]" in admit(emptied, CLUSTER, view).refusal

    def test_an_edit_that_cannot_be_stored_does_not_keep_a_job_running(self, running, version):
        broken = with_value(without(running, (*ROLES, "Launcher")), SUSPEND, True)

        spec = stored(admitted(broken, CLUSTER, running))["spec"]

        kept = broken if version == "v2beta1" else with_value(stored(running), SUSPEND, True)
        assert spec == kept["spec"]


@pytest.mark.parametrize(
    ("path", "value", "topics"),
    [
        (("spec", "runPolicy", "backoffLimit"), 10, []),
        ((*WORKER, "command"), ["sleep", "1d"], ["worker-command"]),
        ((*ROLES, "Worker", "restartPolicy"), "Always", ["worker-restarts"]),
        (WORKERS, 0, ["no-workers"]),
    ],
)
def test_an_edit_through_v1_is_told_only_what_is_stored_otherwise(path, value, topics):
    manifest = with_value(job("v2beta1"), (*ROLES, "Launcher", "restartPolicy"), "Never")
    view = shown_as(admitted(manifest, CLUSTER), "v1", CLUSTER)

    admission = admit(with_value(view, path, value), CLUSTER, view)

    assert admission.refusal == ""
    assert re.findall(r"\[([\w-]+)\] stored as", str(admission.warnings)) == topics
    assert "ignored-field" not in str(admission.warnings)


def test_a_pod_that_only_v2beta1s_operator_would_break_gets_a_warning():
    volumes = [{"name": "ssh-auth", "emptyDir": {}}]
    admission = admit(with_value(job("v1"), (*WORKER[:-2], "volumes"), volumes), CLUSTER)

    assert admission.refusal == ""
    assert "warning[operator-clash] stored as v2beta1" in str(admission.warnings)


def test_a_suspend_that_the_operator_ignores_stops_nothing():
    cluster = configured(converts=False)
    old = admitted(job("v1alpha1"), cluster)
    larger = with_value(with_value(old, ("spec", "gpus"), 64), SUSPEND, True)

    assert "policy-job-max" in admit(larger, cluster, old).refusal


class TestReceipt:
    def explained(self, manifest):
        text = mpikit(
            "resolve", "--explain", "--units-per-node=2", "-", stdin=json.dumps(manifest)
        ).stdout
        return re.sub(r"<stdin>:\d+", "FILE", text.partition("Worker container")[2])

    @pytest.mark.parametrize("version", VERSIONS)
    @pytest.mark.parametrize("shape", [Shape.V1ALPHA1, Shape.V2BETA1])
    def test_explain_tells_admissions_values_from_the_authors(self, shape, version):
        manifest = admitted(job(shape, namespace="sandbox", memory="64Gi"), CLUSTER)
        view = shown_as(stored(manifest), version, CLUSTER)

        assert "cpu request 500m: set by admission, at FILE" in self.explained(view)
        assert "memory limit 8Gi: changed from 64Gi by admission" in self.explained(view)

    def test_a_value_that_was_edited_since_is_the_authors(self):
        old = admitted(job("v2beta1"), CLUSTER)
        edited = admitted(with_value(old, (*WORKER, "resources", "limits", "cpu"), 2), CLUSTER, old)

        assert "cpu request 500m: set by admission" in self.explained(edited)
        assert "cpu limit 2: written at FILE" in self.explained(edited)

    def test_a_receipt_of_the_first_version_still_keeps_a_jobs_values(self):
        old = json.loads((FIXTURES / "released" / "admitted-job.json").read_text())
        newer = configured(POLICY.replace("500m", "700m"))

        assert admitted({**job("v2beta1"), "metadata": old["metadata"]}, newer, old) == old
        assert "cpu request 500m: set by its author or by admission" in self.explained(old)


@needs_shared
def test_real_jobs_read_back_as_written_and_take_edits_through_kubectls_version():
    cluster = configured("version: 1\ndefaults: {requests: {cpu: 1}}", units_per_node=8)
    admissions = [(each, admit(each, cluster)) for each in corpus_jobs(*Shape)]
    jobs = [(each, admission.manifest) for each, admission in admissions if not admission.refusal]
    assert len(jobs) > 40

    for written, manifest in jobs:
        before = stored(manifest, cluster)
        assert shown_as(before, shape_of(written).version, cluster)["spec"] == manifest["spec"]
        view = shown_as(before, "v1", cluster)
        edits = {("spec", "runPolicy", "suspend"): True}
        edits |= {WORKERS: value_at(view, WORKERS) + 1} if value_at(view, WORKERS) else {}
        for path, value in edits.items():
            after = stored(admitted(with_value(view, path, value), cluster, view), cluster)
            assert after["spec"] == with_value(before, path, value)["spec"]


def test_no_api_server_sends_annotations_that_are_no_mapping():
    manifest = with_value(job("v1"), ("metadata", "annotations"), "text")
    with pytest.raises(reviews.BadReviewError):
        admit(job("v1"), CLUSTER, manifest)


def test_a_fault_of_our_own_refuses_the_job(monkeypatch):
    monkeypatch.setattr(reviews, "judge", lambda *_: 1 / 0)

    body = admission_review("validate", job("v1"))
    result, answer = reviews.WEBHOOKS["validate"].review(body, CLUSTER)

    assert (result, answer["response"]["allowed"]) == ("error", False)


@pytest.mark.parametrize("shape", Shape)
def test_no_manifest_is_validated_or_resolved_twice_in_a_request(shape, monkeypatch):
    calls = Counter()

    def count(module, name):
        function = getattr(module, name)

        def counted(subject, *rest):
            calls[name, json.dumps(subject, sort_keys=True, default=repr)] += 1
            return function(subject, *rest)

        monkeypatch.setattr(module, name, counted)

    created = admitted(job(shape), CLUSTER)
    old = shown_as(stored(created), shape.version, CLUSTER)
    larger = {**job(shape, workers=3), "metadata": old["metadata"]}
    requests = [
        ("mutate", job(shape)),
        ("validate", created),
        ("mutate", larger, old),
        ("validate", admitted(larger, CLUSTER, old), old),
        ("validate", labelled(old, purpose="debug"), old),
    ]
    count(validation, "check")
    count(analysis, "enforce")
    for webhook, *manifests in requests:
        calls.clear()
        ask(webhook, admission_review(webhook, *manifests), CLUSTER)
        assert {name for name, _ in calls} == {"check", "enforce"}
        assert set(calls.values()) == {1}, webhook

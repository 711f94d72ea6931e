"""Against what upstream's operators were recorded doing, and against real manifests."""

from collections import Counter

import pytest

from mpikit.conversion import convert, validate
from mpikit.conversion.plain import as_v2beta1
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import same, value_at
from mpikit.model.quantity import Quantity
from mpikit.model.settings import Settings, V1Operator
from mpikit.model.shape import shape_of
from mpikit.model.sizing import allocate, lower
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.sources import read_file
from tests.conversion.laws import resources, size
from tests.conversion.samples import A1, EIGHT, GPU, V2, manifest
from tests.support.loading import load_job
from tests.support.shared import corpus_index, needs_shared, vectors

pytestmark = needs_shared


def errors(findings):
    return [finding for finding in findings if finding.severity == "error"]


def test_v2beta1_is_refused_where_the_operator_or_the_api_server_refuses_it():
    for case in vectors("v2beta1-validation")["cases"]:
        if case["errors"] != [] or not case["apiServer"]["accepted"]:
            assert errors(Analysis(case["job"], Configuration()).findings), case["name"]
        elif found := errors(validate(case["job"], Settings()).findings):
            # The operator takes a role that it does not know, and never runs its pods.
            assert [finding.rule for finding in found] == ["unknown-role"], case["name"]


def test_each_of_the_operators_errors_is_reported_at_its_field():
    (case,) = (case for case in vectors("v2beta1-validation")["cases"] if case["name"] == "many")
    theirs = [error["field"].replace("[", ".").replace("]", "") for error in case["errors"]]
    ours = [".".join(finding.path) for finding in validate(case["job"], Settings()).findings]
    assert sorted(ours) == sorted(theirs)


def amounts(container):
    """Upstream writes a limit of 0 for a resource that the job does not use."""
    return {
        (section, name): Quantity.parse(amount)
        for section, stated in container.get("resources", {}).items()
        for name, amount in stated.items()
        if Quantity.parse(amount)
    }


def departure(case):
    """Name the fault of upstream's, if any, for which mpikit's answer differs from the record."""
    spec, expected = case["spec"], case["expected"]
    resource = spec.get("processingResourceType", case["flags"]["processingResourceType"])
    if any(isinstance(value, int) and value < 0 for value in spec.values()):
        return "takes a negative number"
    if expected.get("error") == "panic":
        return "panics"
    if resource not in (GPU, "cpu"):
        return "ignores the resource type"
    limit = value_at(spec, ("template", "spec", "containers", 0, "resources", "limits", resource))
    if limit and expected.get("unitsPerWorker") == 0:
        return "forces a limit to 0"
    return None


def allocation(case):
    flags = case["flags"]
    per_node = flags["gpusPerNode" if "gpus" in case["spec"] else "processingUnitsPerNode"]
    settings = Settings(per_node, flags["processingResourceType"])
    job = load_job(manifest(A1, case["spec"]), settings)
    return allocate(job), amounts(lower(job).worker.main)


def test_v1alpha1_is_sized_as_its_operator_sized_it():
    for case in vectors("v1alpha1-allocation")["cases"]:
        expected = case["expected"]
        if departure(case):
            continue
        if "error" in expected:
            with pytest.raises(InvalidJobError) as refusal:
                allocation(case)
            rule = {"both": "conflicting-sizing", "not-multiple": "units-not-divisible"}
            assert refusal.value.findings[0].rule == rule[expected["error"]], case
            continue
        got, worker = allocation(case)
        assert got[:3] == (expected["workers"], expected["unitsPerWorker"], expected["slots"]), case
        assert worker == amounts({"resources": expected["workerResources"]}), case


def test_where_upstream_is_at_fault_there_is_an_error_or_the_answer_that_was_asked_for():
    outcomes = Counter()
    for case in vectors("v1alpha1-allocation")["cases"]:
        if not (fault := departure(case)):
            continue
        try:
            got, worker = allocation(case)
        except InvalidJobError as error:
            outcomes[fault, error.findings[0].rule] += 1
            continue
        outcomes[fault, "as written"] += 1
        spec = case["spec"]
        written = amounts(spec["template"]["spec"]["containers"][0])
        if "replicas" in spec:
            assert (got.workers, worker) == (spec["replicas"], written)
        else:
            assert (got.workers, worker) == (2, {("limits", got.resource): Quantity.parse(4)})
    assert outcomes == {
        ("forces a limit to 0", "as written"): 12,
        ("ignores the resource type", "as written"): 36,
        ("ignores the resource type", "uncountable-resource"): 2,
        ("panics", "invalid-sizing"): 4,
        ("takes a negative number", "invalid-sizing"): 4,
    }


def recorded_jobs():
    settings = Settings(v1_operator=V1Operator.MPI_OPERATOR)
    for case in vectors("legacy-render")["cases"]:
        if "panic" in case["expected"]:
            with pytest.raises(InvalidJobError, match="crashes"):
                load_job(case["job"], settings)
        elif case["name"] != "v1/run-policy":  # It has fields that v1 never had.
            migrated = convert(case["job"], V2, settings, leftovers=False).manifest
            yield case, load_job(case["job"], settings), load_job(migrated, settings)


def pod_of(created):
    return value_at(created, ("spec", "template", "spec")) or created["spec"]


def test_a_migrated_job_has_the_hosts_and_slots_that_the_old_operator_wrote():
    for case, *jobs in recorded_jobs():
        for job in jobs:
            workers, _, slots, _ = allocate(job)
            hosts = ["launcher"] * job.launcher_is_worker + [f"worker-{n}" for n in range(workers)]
            separator = " slots=" if job.implementation == "OpenMPI" else ":"
            hostfile = "".join(f"demo-{host}{separator}{slots}\n" for host in hosts)
            assert hostfile == case["expected"]["hostfile"], case["name"]


def test_a_migrated_job_has_the_pods_that_the_old_operator_created():
    for case, old, new in recorded_jobs():
        assert as_v2beta1(old) == new
        for role in new.roles:
            created = pod_of(case["expected"][role.name.lower()])
            theirs = {container["name"]: container for container in created["containers"]}
            assert len(role.pod["containers"]) == len(theirs)
            for container in role.pod["containers"]:
                original = theirs[container["name"]]
                assert amounts(container) == amounts(original), case["name"]
                if role is new.launcher or container is not role.main:
                    for key in ("command", "args"):
                        assert container.get(key) == original.get(key), case["name"]
            for key in ("nodeSelector", "tolerations", "affinity"):
                assert role.pod.get(key) == created.get(key), case["name"]
            policy = created["restartPolicy"].replace("Always", "OnFailure")
            assert role.restart_policy == policy, case["name"]


def test_a_migrated_launcher_has_the_retries_and_deadline_that_it_had():
    for case, _, new in recorded_jobs():
        created = case["expected"]["launcher"]["spec"]
        if "template" in created or created["restartPolicy"] == "Never":
            assert new.run_policy.backoff_limit == created.get("backoffLimit", 0), case["name"]
        assert new.run_policy.active_deadline_seconds == created.get("activeDeadlineSeconds")


def test_every_valid_old_job_of_the_corpus_reaches_v2beta1_without_loss_and_comes_back():
    migrated, refusals = 0, set()
    for entry in corpus_index():
        if entry["form"] not in ("plain", "multi-doc"):
            continue
        for found in read_file(str(entry["location"])).sources:
            if (shape := shape_of(found.manifest)) in (None, V2):
                continue
            try:
                there = convert(found.manifest, V2, EIGHT)
            except InvalidJobError as error:
                refusals |= {finding.rule for finding in error.findings}
                continue
            migrated += 1
            before, after = load_job(found.manifest, EIGHT), load_job(there.manifest, EIGHT)
            assert [note for note in there.notes if note.grade == "lossy"] == [], entry["file"]
            assert (size(after), resources(after)) == (size(before), resources(before))
            assert same(convert(there.manifest, shape).manifest, found.manifest), entry["file"]
    assert migrated > 20
    assert refusals == {"unknown-field", "header-body-mismatch"}

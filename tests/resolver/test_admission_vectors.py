"""Imported LimitRanges and ResourceQuotas beside the verdicts of a real API server."""

import json

from mpikit.model import footprint
from mpikit.model.quantity import Quantity
from mpikit.policies import parse_policy
from mpikit.policies.importers import import_policy
from mpikit.text import decode_text
from tests.resolver.jobs import manifest, resolved
from tests.support.shared import needs_shared, vectors

pytestmark = needs_shared

ABOVE_DEFAULT = "mpikit lets what the author wrote stand"
EXCEPTIONS = {
    "limitrange-default request=3 limit=None": ABOVE_DEFAULT,
    "limitrange-both request=3 limit=None": ABOVE_DEFAULT,
    "limitrange-all request=3 limit=None": ABOVE_DEFAULT,
    "limitrange-with-pod-level": ABOVE_DEFAULT,
    "limitrange-gpu-max-becomes-default": "hands every container 8 nvidia.com/gpu",
    "quota-overhead": "RuntimeClass's overhead",
}
"""The cases that come out otherwise, each with the words by which the import warns of it."""


def test_an_import_gives_the_api_servers_verdict_and_values():
    differing = {}
    for case in vectors("kubernetes-admission")["cases"]:
        under, warnings = _imported(case, "limitRange")
        if _outcome(case, under) != _recorded(case["expected"]):
            differing[case["name"]] = warnings
    assert differing.keys() == EXCEPTIONS.keys()
    for name, words in EXCEPTIONS.items():
        assert words in differing[name]


def test_a_stored_limit_range_imports_as_the_written_one():
    cases = [case for case in vectors("kubernetes-admission")["cases"] if "limitRange" in case]
    assert cases
    for case in cases:
        written, stored = (_imported(case, key)[0] for key in ("limitRange", "storedLimitRange"))
        assert _outcome(case, stored) == _outcome(case, written), case["name"]


def test_a_pods_total_is_the_schedulers():
    recorded = vectors("kubernetes-admission")
    cases = [c for c in recorded["cases"] if c["expected"]["admitted"] and "limitRange" not in c]
    assert cases
    for case in cases:
        pod = case["pod"] | recorded["runtimeClasses"].get(case["pod"].get("runtimeClassName"), {})
        assert footprint.of_pod(pod) == _amounts(case["expected"]["effective"]), case["name"]


def _imported(case, key):
    objects = [{"kind": "LimitRange", "spec": {"limits": case.get(key, [])}}]
    if "quotaHard" in case:
        objects.append({"kind": "ResourceQuota", "spec": {"hard": case["quotaHard"]}})
    text = json.dumps({"kind": "List", "items": objects})
    document, notes = import_policy([decode_text("limits.json", text.encode())])
    under = parse_policy("policy.json", json.dumps(document).encode())
    return under, "\n".join(note.message for note in notes)


def _outcome(case, under):
    """The pod is a job's only one. Return what its containers get, or None for a refusal."""
    resolution = resolved(manifest(launcher=case["pod"], workers=None), under)
    if resolution.rejected:
        return None
    return [footprint.of_container(each) for _, each in resolution.job.launcher.containers()]


def _recorded(expected):
    if not expected["admitted"]:
        return None
    return [_amounts(each) for each in expected["containers"] + expected.get("initContainers", [])]


def _amounts(resources):
    return tuple(
        {name: Quantity.parse(value) for name, value in resources.get(section, {}).items()}
        for section in footprint.SECTIONS
    )

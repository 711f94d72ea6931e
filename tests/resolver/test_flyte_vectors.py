"""The resolver beside answers that were recorded from Flyte's own code."""

from collections import Counter

from mpikit.model.footprint import SECTIONS, of_container
from mpikit.model.quantity import Quantity
from tests.resolver.jobs import GPU, container, manifest, policy, resolved
from tests.support.shared import needs_shared, vectors

pytestmark = needs_shared

HANDLED_BY_FLYTE = ("cpu", "memory", "ephemeral-storage", GPU)

AGREEMENTS = 442
DIFFERENCES = {
    "an explicit 0 stands": 55,
    "a device's request equals its limit": 18,
    "a device above the max is rejected": 16,
    "a name that Kubernetes refuses": 6,
    "a resource without a default is left alone": 5,
    "a device default applies": 2,
    "an ephemeral-storage default applies": 2,
    "other resources are bounded too": 2,
}
"""docs/resolve.md gives the reason for each."""


def test_agrees_with_flyte_but_for_the_deliberate_differences():
    recorded = vectors("flyte-resolution")
    verdicts = Counter()
    for case in recorded["cases"]:
        ours = _resolve(case, recorded["config"]["fallbackDefaults"])
        if ours == _comparable(case["expected"]):
            verdicts["agrees"] += 1
        else:
            kind = _deliberate_difference(case, ours)
            assert kind, (case, ours)
            verdicts[kind] += 1
    assert verdicts == {"agrees": AGREEMENTS, **DIFFERENCES}


def _resolve(case, fallback):
    """Return what the container gets, or None if the job is rejected."""
    mode = case["mode"]
    stated = {} if mode == "assign" else case["container"]
    ours = container("subject", stated.get("requests"), stated.get("limits"))
    containers = [container(), ours] if mode == "secondary" else [ours]
    given = {} if mode == "secondary" else case.get("override", {})
    if "storage" in given.get("limits", {}):
        return None  # Override.parse refuses the name.
    overrides = [f"Worker.{s}.{name}={value}" for s in given for name, value in given[s].items()]

    # To Flyte a max of 0 is none. A policy refuses a default above the max, so it is lowered here.
    highest = {name: value for name, value in case["max"].items() if Quantity.parse(value)}
    defaults = {
        name: min(value, highest.get(name, value), key=Quantity.parse)
        for name, value in (fallback | case["defaults"]).items()
    }
    terms = {"onExceed": "clamp", "defaults": {"requests": defaults}, "max": highest}
    under = None if mode == "merge-only" else policy(**terms)
    resolution = resolved(manifest({"containers": containers}), under, *overrides)
    if resolution.rejected:
        return None
    return _comparable(resolution.job.worker.pod["containers"][-1].get("resources", {}))


def _comparable(resources):
    """Flyte writes 0 for "not set", and Kubernetes takes the limit for a missing request."""
    stated = {
        section: {n: v for n, v in resources.get(section, {}).items() if Quantity.parse(v)}
        for section in SECTIONS
    }
    return of_container({"resources": stated})


def _deliberate_difference(case, ours):
    """Name the kind of a difference, but only if our answer is the one that this kind implies."""
    given = [
        source.get(s, {})
        for source in (case["container"], case.get("override", {}))
        for s in SECTIONS
    ]
    stated = [(name, Quantity.parse(value)) for part in given for name, value in part.items()]
    names = {name for name, _ in stated}
    requests, limits = given[:2]
    theirs = _comparable(case["expected"])

    if names & {"gpu", "storage"}:
        return "a name that Kubernetes refuses" if ours is None else None
    if names - set(HANDLED_BY_FLYTE):
        return "other resources are bounded too" if ours is None else None
    if ours is None:
        most = Quantity.parse(case["max"].get(GPU, 0))
        wanted = Quantity.parse(limits.get(GPU, requests.get(GPU, 0)))
        return "a device above the max is rejected" if most and wanted > most else None

    (name,) = {n for a, b in zip(ours, theirs, strict=True) for n in a | b if a.get(n) != b.get(n)}
    pair = (ours.requests.get(name), ours.limits.get(name))
    if zeros := [s for s, part in zip(SECTIONS, given, strict=False) if part.get(name) == "0"]:
        if all(name not in ours.section(s) for s in zeros if s == "limits"):
            return "an explicit 0 stands"
        return None
    if name == GPU and pair[0] == pair[1]:
        return "a device's request equals its limit" if GPU in names else "a device default applies"
    if name == "ephemeral-storage" and name not in names:
        is_default = pair[0] == pair[1] and name in case["defaults"]
        return "an ephemeral-storage default applies" if is_default else None
    if name == "ephemeral-storage" and name not in case["defaults"] and pair[1] is None:
        return "a resource without a default is left alone"
    return None

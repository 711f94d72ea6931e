"""Kueue's labels and annotations. What it refuses is from its webhook's source."""

import pytest

from tests.support.jobs import findings, job, verdict

MISSPELT, MISPLACED = "warning kueue-key-misspelt", "warning kueue-key-misplaced"
INVALID = "warning kueue-request-invalid"
QUEUE = {"queue-name": "research"}
RACK = {"podset-required-topology": "rack"}
GROUP = RACK | {"podset-group-name": "ranks"}
SLICES = {"podset-slice-required-topology": "rack", "podset-slice-size": "2"}


def metadata(**sections):
    return {
        section: {
            key if "/" in key else f"kueue.x-k8s.io/{key}": value for key, value in keys.items()
        }
        for section, keys in sections.items()
    }


def queued(launcher=(), worker=(), worker_labels=(), **own):
    manifest = job(
        launcher={"metadata": metadata(annotations=dict(launcher))},
        worker={"metadata": metadata(annotations=dict(worker), labels=dict(worker_labels))},
    )
    manifest["metadata"] |= metadata(**own)
    return manifest


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        *((key, "queue-name") for key in ("queuename", "queue_name", "queue", "qeue-name")),
        *((f"{domain}/queue-name", "queue-name") for domain in ("kueue.k8s.io", "keue.x-k8s.io")),
        *((key, "queue-name") for key in ("local-queue-name", "local-queue", "cluster-queue-name")),
        ("workload-priority-class", "priority-class"),
        ("max-exec-time", "max-exec-time-seconds"),
        ("required-topology", "podset-required-topology"),
    ],
)
def test_a_near_miss_is_told_what_was_meant(key, meant):
    [finding] = findings(queued(labels={key: "1"}))
    assert (finding.rule, finding.hint) == ("kueue-key-misspelt", f"write kueue.x-k8s.io/{meant}")


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (queued(labels=QUEUE | {"priority-class": "high", "job-uid": "1"}), ""),
        (queued(labels={"scheduling.x-k8s.io/pod-group": "a"}), ""),
        (queued(annotations={"provreq.kueue.x-k8s.io/maxRunDurationSeconds": "9"}), ""),
        (queued(annotations={"brand-new": "a"}), "hint kueue-key-misspelt"),
        (queued(worker={"podset-prefered-topology": "rack"}), MISSPELT),
        (queued(annotations=QUEUE), MISPLACED),
        (queued(worker_labels=QUEUE), MISPLACED),
        (queued(worker_labels=QUEUE, labels=QUEUE), ""),
        (queued(worker_labels=QUEUE, labels={"queue-name": "other"}), MISPLACED),
        (queued(annotations=RACK), MISPLACED),
        (queued(worker_labels=RACK), MISPLACED),
        (queued(labels={"queue-name": "Team_A"}), INVALID),
        (queued(labels={"queue-name": "${QUEUE}"}), "hint unknown-value"),
        (queued(labels={"max-exec-time-seconds": "2h"}), INVALID),
        (queued(worker=RACK | SLICES | {"pod-index-offset": "1"}), ""),
        (queued(worker=RACK | {"podset-unconstrained-topology": "true"}), INVALID),
        (queued(worker={"podset-unconstrained-topology": "yes"}), INVALID),
        (queued(worker={"podset-slice-size": "2"}), INVALID),
        (queued(worker=SLICES | {"podset-slice-size": "3"}), INVALID),
        (queued(launcher=GROUP, worker=GROUP), ""),
        (queued(launcher=GROUP, worker=GROUP | {"pod-index-offset": "1"}), INVALID),
        (queued(launcher=GROUP, worker=GROUP | SLICES), INVALID),
        (queued(launcher=GROUP, worker=GROUP | {"podset-required-topology": "block"}), INVALID),
        (queued(launcher=GROUP, worker=RACK), INVALID),
        (queued(worker={"podset-group-name": "ranks"}), INVALID),
    ],
)
def test_names_places_and_values(manifest, expected):
    assert verdict(manifest) == expected


def test_a_key_without_its_slash():
    manifest = job()
    manifest["metadata"]["labels"] = {"kueue.x-k8s.io.queue-name": "research"}
    [finding] = findings(manifest)
    assert finding.hint == "write kueue.x-k8s.io/queue-name"

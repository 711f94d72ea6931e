"""Identities for findings that survive moved lines, shared by baselines and CI reports."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable

from mpikit.model.finding import Finding


def fingerprints(findings: Iterable[Finding]) -> list[str]:
    """Return one distinct fingerprint for each finding, in order.

    Review tools remember these, so the recipe must never change.
    """
    seen: Counter[str] = Counter()
    result = []
    for finding in findings:
        file = finding.location.file if finding.location else ""
        identity = json.dumps([finding.rule, file, finding.job, finding.path])
        result.append(hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32])
        seen[identity] += 1
    return result

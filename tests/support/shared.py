"""The public reference files that stand beside the checkout: corpus, CRDs, vectors and cases."""

import json
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(
    not (SHARED / "vectors").is_dir(), reason="the reference files are not in ../shared"
)


@cache
def vectors(name):
    """Return a file of recorded answers. Call it inside a test that is marked `needs_shared`."""
    return json.loads((SHARED / "vectors" / f"{name}.json").read_text(encoding="utf-8"))


def corpus_index():
    """Return one mapping for each file of the corpus, with `location` added."""
    header, *rows = (SHARED / "corpus" / "INDEX.tsv").read_text(encoding="utf-8").splitlines()
    entries = [dict(zip(header.split("\t"), row.split("\t"), strict=False)) for row in rows]
    return [{**entry, "location": SHARED / "corpus" / entry["file"]} for entry in entries]

import pytest
import yaml

from tests.support.command import mpikit
from tests.support.shared import FIXTURES

SOURCES = FIXTURES / "policy-import"
LIMIT_RANGE = "kind: LimitRange\nspec:\n  limits:\n  - type: Container\n    "


@pytest.mark.parametrize("name", sorted(path.name for path in SOURCES.iterdir()))
def test_import_prints_the_policy_and_lists_what_it_does_not_carry(name, snapshot):
    outcome = mpikit("policy", "import", name, cwd=SOURCES)
    assert outcome.status == 0
    assert outcome.stdout + outcome.stderr == snapshot


def test_of_two_limit_ranges_the_tightest_bound_stands():
    text = "---\n".join(LIMIT_RANGE + f"max: {{cpu: {most}}}\n" for most in (8, 4))
    outcome = mpikit("policy", "import", "-", stdin=text)
    assert "8" not in outcome.stdout
    assert "carried as 4" in outcome.stderr


def test_a_default_request_is_raised_to_meet_the_ratio():
    keys = ("default: {cpu: 2}", "defaultRequest: {cpu: 100m}", "maxLimitRequestRatio: {cpu: 1.5}")
    outcome = mpikit("policy", "import", "-", stdin=LIMIT_RANGE + "\n    ".join(keys))
    imported = yaml.safe_load(outcome.stdout)
    assert imported["containerDefaults"]["requests"] == {"cpu": "1334m"}
    assert imported["maxRatio"] == {"cpu": 1.5}
    assert "carried as 1334m" in outcome.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no LimitRange"),
        ("kind: Pod\n", "found no LimitRange"),
        ("kind: LimitRange\nspec: [\n", "<stdin>:"),
        ("kind: LimitRange\nspec: {limits: 3}\n", "<stdin>:2:16: spec.limits: expected a list"),
        (LIMIT_RANGE + "max: {memory: 8GB}\n", "did you mean 8Gi?"),
        ("kind: LimitRange\nspec: {limits: [{max: {cpu: 1}}]}\n", "no type"),
        (LIMIT_RANGE + "maximum: {cpu: 1}\n", "unknown field"),
        (LIMIT_RANGE + "max: {cpu: 1}\n    min: {cpu: 2}\n", "contradict each other"),
    ],
)
def test_a_bad_source_gives_no_policy(text, message):
    outcome = mpikit("policy", "import", "-", stdin=text)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr

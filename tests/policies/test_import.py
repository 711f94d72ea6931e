import pytest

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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found no LimitRange"),
        ("kind: Pod\n", "found no LimitRange"),
        ("kind: LimitRange\nspec: [\n", "<stdin>:"),
        ("kind: LimitRange\nspec: {limits: 3}\n", "<stdin>:2:16: spec.limits: expected a list"),
        (LIMIT_RANGE + "max: {memory: 8GB}\n", "did you mean 8Gi?"),
        (LIMIT_RANGE + "maximum: {cpu: 1}\n", "unknown field"),
        (LIMIT_RANGE + "max: {cpu: 1}\n    min: {cpu: 2}\n", "contradict each other"),
    ],
)
def test_a_bad_source_gives_no_policy(text, message):
    outcome = mpikit("policy", "import", "-", stdin=text)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr

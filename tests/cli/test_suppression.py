import pytest

from tests.support.command import mpikit
from tests.support.texts import CLEAN, TOO_MANY_RANKS, changed, write

IGNORE = "# mpikit: ignore[ranks-exceed-slots]"
COMMAND = 'command: [mpirun, --allow-run-as-root, -np, "8", /opt/pi]'
INDENT = "\n" + " " * 12


def rules(text, *flags, cwd="."):
    findings = mpikit("lint", "--format", "json", *flags, "-", stdin=text, cwd=cwd).json["findings"]
    return [finding["rule"] for finding in findings]


def with_command(command):
    return changed((COMMAND, command), text=TOO_MANY_RANKS)


def annotated(names):
    annotations = f"  annotations:\n    mpikit/ignore: {names}\nspec:\n"
    return changed(("spec:\n", annotations), text=TOO_MANY_RANKS)


@pytest.mark.parametrize(
    "command",
    [
        f"{COMMAND}  {IGNORE}",
        f"{COMMAND}  # mpikit: ignore[unknown-field, ranks-exceed-slots] the image oversubscribes",
        f"{IGNORE}{INDENT}# The image oversubscribes.{INDENT}{COMMAND}",
        INDENT.join(["command:", "- sh", "- -c", f"- |  {IGNORE}", "  date", "  mpirun -np 8 pi"]),
    ],
)
def test_a_comment_silences_its_line(command):
    assert "ranks-exceed-slots" in rules(with_command(command.replace("mpikit:", "")))
    assert "ranks-exceed-slots" not in rules(with_command(command))


@pytest.mark.parametrize(
    "command",
    [
        f"{COMMAND}  # mpikit: ignore[unknown-field]",
        f"workingDir: /opt  {IGNORE}{INDENT}{COMMAND}",
        COMMAND.replace("/opt/pi", f'"/opt/pi {IGNORE}"'),
    ],
)
def test_it_silences_no_other_rule_or_line_and_must_be_a_real_comment(command):
    assert "ranks-exceed-slots" in rules(with_command(command))


def test_a_comment_speaks_for_its_own_document_only():
    text = with_command(f"{COMMAND}  {IGNORE}") + "---\n" + TOO_MANY_RANKS
    assert rules(text) == ["ranks-exceed-slots"]


def test_an_annotation_silences_the_whole_job():
    assert rules(annotated("unknown-field, ranks-exceed-slots")) == []


@pytest.mark.parametrize(
    "text",
    [
        with_command(f"{COMMAND}  # mpikit: ignore[ranks-excede-slots]"),
        with_command(f"{COMMAND}  # mpikit: ignore"),
        annotated("ranks-excede-slots"),
    ],
)
def test_a_misspelt_or_missing_name_is_an_error(text):
    assert sorted(rules(text)) == ["invalid-ignore", "ranks-exceed-slots"]


def test_nothing_in_a_job_silences_the_policy(tmp_path):
    write(tmp_path, {"policy.yaml": "version: 1\nmax: {cpu: 1}\n"})
    flags = ["--policy", "policy.yaml", "--ignore", "ranks-exceed-slots"]
    (rule,) = rules(TOO_MANY_RANKS, *flags, cwd=tmp_path)
    commented = changed(("cpu: 2", f"cpu: 2  # mpikit: ignore[{rule}]"), text=annotated(rule))
    assert rules(commented, *flags, cwd=tmp_path) == [rule]
    # Nor does a mistake beside the value, which would put it in doubt.
    beside = changed(
        ("cpu: 2", "cpu: 2\n              request: {}"), text=annotated("unknown-field")
    )
    assert rules(beside, *flags, cwd=tmp_path) == [rule]


@pytest.mark.parametrize(
    ("rule", "mistake"),
    [
        ("invalid-quantity", ("cpu: 2", 'cpu: "200 "')),
        ("wrong-type", ("replicas: 2", 'replicas: "100"')),
        ("unknown-role", ("Worker:\n", "worker:\n")),
    ],
)
def test_under_a_policy_a_value_that_it_cannot_judge_stays_an_error(tmp_path, rule, mistake):
    write(tmp_path, {"policy.yaml": "version: 1\nmax: {cpu: 64}\n"})
    text = changed(mistake, text=annotated(rule))
    assert rule not in rules(text)
    assert rule in rules(text, "--policy", "policy.yaml", cwd=tmp_path)


def test_a_flood_of_unknown_names_is_summed_up():
    names = ", ".join(f"no-rule-{number}" for number in range(1000))
    text = CLEAN.replace(
        "metadata:\n", f"metadata:\n  annotations:\n    mpikit/ignore: {names}\n", 1
    )
    findings = mpikit("lint", "--format=json", "-", stdin=text).json["findings"]
    assert len(findings) == 20
    assert findings[-1]["message"].endswith("no-rule-19, nor by 980 more of these names")

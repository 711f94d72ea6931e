"""Each rule has fixtures: bad.yaml breaks it, good.yaml does not, fixed.yaml is bad.yaml fixed.

A rule that `fit` raises has a cluster.yaml as well, and nothing to fix.
"""

import shlex
import shutil

import pytest

from mpikit.fitting.verdicts import RULES as FIT_RULES
from mpikit.operations.catalog import MANUALS
from scripts.rule_reference import reference
from tests.support.command import mpikit as run
from tests.support.shared import FIXTURES, ROOT

RULES = FIXTURES / "rules"
each_rule = pytest.mark.parametrize("rule", sorted(set(MANUALS) - {*FIT_RULES.values()}))


def lint(folder, *arguments):
    extra = folder / "arguments"
    flags = shlex.split(extra.read_text()) if extra.exists() else []
    return run("lint", *flags, *arguments, cwd=folder)


def findings(folder, file):
    return lint(folder, "--hints", "--format", "json", file).json["findings"]


@each_rule
def test_bad_breaks_the_rule_and_is_told_what_to_do(rule, snapshot):
    fired = [found for found in findings(RULES / rule, "bad.yaml") if found["rule"] == rule]
    assert fired
    assert all(found["hint"] for found in fired)
    assert lint(RULES / rule, "--select", rule, "bad.yaml").stdout == snapshot


@each_rule
def test_good_breaks_neither_this_rule_nor_one_that_is_an_error(rule):
    found = findings(RULES / rule, "good.yaml")
    assert [each for each in found if each["rule"] == rule or each["severity"] == "error"] == []


@each_rule
def test_fixing_bad_gives_fixed_and_a_second_run_changes_nothing(rule, tmp_path):
    folder = shutil.copytree(RULES / rule, tmp_path / rule)
    fixed = folder / "fixed.yaml"
    expected = (fixed if fixed.exists() else folder / "bad.yaml").read_bytes()
    for _ in range(2):
        lint(folder, "--unsafe-fixes", "--select", rule, "bad.yaml")
        assert (folder / "bad.yaml").read_bytes() == expected


@pytest.mark.parametrize("rule", FIT_RULES.values())
def test_fit_raises_its_rule_for_bad_and_none_for_good(rule, snapshot):
    def fit(*arguments):
        return run("fit", "--cluster", "cluster.yaml", *arguments, cwd=RULES / rule)

    (found,) = fit("--format", "json", "bad.yaml").json["findings"]
    assert (found["rule"], found["severity"]) == (rule, MANUALS[rule].severity)
    assert found["hint"]
    assert fit("bad.yaml").stdout == snapshot
    assert fit("--format", "json", "good.yaml").json["findings"] == []


def test_every_folder_of_fixtures_belongs_to_a_rule():
    assert {folder.name for folder in RULES.iterdir()} == set(MANUALS)


def test_the_reference_is_current():
    assert (ROOT / "docs" / "rules.md").read_text(encoding="utf-8") == reference(), "run make docs"


def test_rules_lists_every_rule_and_explains_one(snapshot):
    assert [line.split()[0] for line in run("rules").stdout.splitlines()] == sorted(MANUALS)
    assert run("rules", "unserved-version").stdout == snapshot


def test_rules_suggests_the_name_that_was_meant():
    outcome = run("rules", "unserved-versoin")
    assert outcome.status == 2
    assert "did you mean unserved-version?" in outcome.stderr

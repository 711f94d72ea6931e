"""Generated templates under generated values, against real Helm and real Jinja2."""

import os
from random import Random

import pytest

import mpikit as api
from tests.support.command import mpikit
from tests.text.templates.engines import ENGINES, objects
from tests.text.templates.generating import FILE_NAMES, Writer, value_sets
from tests.text.templates.judging import MIGRATE, migrated, pruned

SEEDS = range(300 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 6)
OLD_VERSIONS = ("v1alpha1", "v1alpha2", "v1")
FAULTS = [
    ("mountPath: /dev/shm", "mountPat: /dev/shm", "unknown-field"),
    ("memory: 1Gi", "memory: 1GB", "invalid-quantity"),
    ("value: INFO", "value: 1", "unquoted-value"),
    ("- name: main", "- name: Main", "invalid-container"),
    ("image: example.com/other:2", "image: [a]", "wrong-type"),
]


def errors(path):
    return [each for each in api.lint(path) if each.severity == "error"]


@pytest.mark.parametrize(("language", "print_all"), ENGINES)
def test_a_planted_fault_is_found_on_its_line_and_in_what_is_printed(tmp_path, language, print_all):
    file, cases, expected = tmp_path / FILE_NAMES[language], [], []
    for seed in SEEDS:
        random = Random(seed)
        lines = Writer(language, random).job("v2beta1").split("\n")
        file.write_text("\n".join(lines))
        assert errors(file) == [], file.read_text()

        places = [
            (n, *fault) for n, line in enumerate(lines) for fault in FAULTS if fault[0] in line
        ]
        number, sound, faulty, rule = random.choice(places)
        lines[number] = lines[number].replace(sound, faulty)
        file.write_text("\n".join(lines))
        assert [(each.rule, each.line) for each in errors(file)] == [(rule, number + 1)]
        for values in value_sets(random):
            cases.append((file.read_text(), values))
            expected.append((faulty, rule))

    for text, (faulty, rule) in zip(print_all(cases, tmp_path), expected, strict=True):
        found = [each.rule for each in errors(objects(text)[0])]
        assert found == [rule] * (faulty in text), text


@pytest.mark.parametrize(("language", "print_all"), ENGINES)
def test_the_migrated_template_prints_the_migrated_job(tmp_path, upstream, language, print_all):
    file, before, after, finishes = tmp_path / FILE_NAMES[language], [], [], []
    for seed in SEEDS:
        random = Random(seed)
        old = Writer(language, random).job(OLD_VERSIONS[seed % 3])
        file.write_text(old)
        outcome = mpikit(*MIGRATE, file)
        assert outcome.status == 0, outcome.stdout + outcome.stderr + old
        new = file.read_text()
        assert mpikit(*MIGRATE, "--check", file).status == 0
        assert all(comment in new for comment in ("# The pod.", "# each") if comment in old)
        for values in value_sets(random):
            before.append((old, values))
            after.append((new, values))
            finishes.append("unfinished" not in outcome.stdout + outcome.stderr)

    printed = print_all(before + after, tmp_path)
    pairs = zip(printed[: len(before)], printed[len(before) :], finishes, after, strict=True)
    for old, new, finish, (template, _) in pairs:
        assert pruned(objects(new)[0]) == pruned(migrated(objects(old)[0], finish)), template
        status, answer = upstream.dry_run(objects(new)[0])
        assert status == 201, answer["message"]

"""Faults planted in public charts, against what real Helm prints under generated values."""

import os
import re
import shutil
from random import Random

import pytest
import yaml

import mpikit as api
from tests.support.shared import SHARED, needs_shared
from tests.text.templates.engines import needs_helm
from tests.text.templates.test_charts import VALUES, job_template, printed

pytestmark = [needs_shared, needs_helm]

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
A_FIELD = r"[ -]+(image|command|imagePullPolicy|mountPath|restartPolicy|limits|claimName)(?=:)"


def with_switches_thrown(values, random):
    if isinstance(values, dict):
        return {key: with_switches_thrown(each, random) for key, each in values.items()}
    return random.random() < 0.5 if isinstance(values, bool) else values


def errors(source):
    return [each for each in api.lint(source) if each.severity == "error"]


def misspelt_in(findings):
    return {word for each in findings for word in re.findall(r"'(\w+_\d+)'", each.message)}


@pytest.mark.parametrize("name", VALUES)
def test_a_planted_fault_is_found_on_its_line_and_in_what_helm_prints(tmp_path, name):
    chart = shutil.copytree(
        SHARED / "charts" / name, tmp_path / name, copy_function=shutil.copyfile
    )
    template = job_template(chart)
    lines, planted = template.read_text().split("\n"), {}
    start = lines.index("kind: MPIJob")
    end = next((n for n in range(start, len(lines)) if lines[n] == "---"), len(lines))
    for number in range(start + 1, end + 1):
        if field := re.match(A_FIELD, lines[number - 1]):
            lines[number - 1] = f"{field[0]}_{number}{lines[number - 1][field.end() :]}"
            planted[number] = f"{field[1]}_{number}"
    template.write_text("\n".join(lines))
    found = errors(template)
    for number, word in planted.items():
        assert word in misspelt_in(each for each in found if each.line == number)

    random, confirmed = Random(name), set()
    defaults = yaml.safe_load((chart / "values.yaml").read_bytes())
    for given in VALUES[name] * (20 if IS_LONG else 2):
        job = printed(chart, with_switches_thrown(defaults | given, random), tmp_path)
        in_the_job = {word for word in planted.values() if f"'{word}':" in repr(job)}
        assert misspelt_in(errors(job)) == in_the_job
        confirmed |= in_the_job
    assert confirmed

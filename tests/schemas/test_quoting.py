import pytest

from tests.support.command import mpikit
from tests.support.shared import FIXTURES

BAD = (FIXTURES / "rules" / "unquoted-value" / "bad.yaml").read_text()


def fixed(tmp_path, text):
    (tmp_path / "job.yaml").write_text(text)
    mpikit("lint", "--fix", "job.yaml", cwd=tmp_path)
    return (tmp_path / "job.yaml").read_text()


@pytest.mark.parametrize("written", ["on", "True", "0755", "1.10", "0x1F", "1_000", "1e3", "-1"])
def test_the_text_is_quoted_as_it_was_written(tmp_path, written):
    text = BAD.replace("yes", f"{written}  # kept")
    assert fixed(tmp_path, text) == BAD.replace("yes", f'"{written}"  # kept')


def test_an_alias_has_no_text_to_quote(tmp_path):
    text = BAD.replace("replicas: 2", "replicas: &workers 02").replace("yes", "*workers")
    assert fixed(tmp_path, text) in (text, text.replace("*workers", '"02"'))

"""Each folder of fixtures/resolve holds a job and perhaps a policy; the snapshot is its result."""

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.support.command import mpikit
from tests.support.shared import FIXTURES

EXAMPLES = FIXTURES / "resolve"
CASES = sorted(job.parent.name for job in EXAMPLES.glob("*/job.yaml"))


class Result(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        return str(EXAMPLES / "results" / test_location.basename)


@pytest.mark.parametrize("case", CASES)
def test_example(case, snapshot):
    folder = EXAMPLES / case
    flags = ["--policy", "policy.yaml"] if (folder / "policy.yaml").exists() else []
    outcome = mpikit("resolve", "--explain", *flags, "job.yaml", cwd=folder)
    result = f"{outcome.stdout}{outcome.stderr}exit {outcome.status}\n"
    assert result == snapshot(extension_class=Result)

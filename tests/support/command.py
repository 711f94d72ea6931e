"""Running the command line inside the test's process."""

import contextlib
import io
import json
import sys
from typing import NamedTuple
from unittest import mock


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def mpikit(*arguments, stdin="", cwd="."):
    """Run `mpikit ARGUMENTS` and return its exit status and output."""
    from mpikit.cli.main import main

    given = stdin if isinstance(stdin, bytes) else stdin.encode()
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
        for name, content in (("stdin", given), ("stdout", b""), ("stderr", b""))
    }
    with contextlib.chdir(cwd), mock.patch.multiple(sys, **streams):
        status = main([str(argument) for argument in arguments])
    return Outcome(status, _written(streams["stdout"]), _written(streams["stderr"]))


def _written(stream):
    stream.flush()
    return stream.buffer.getvalue().decode()

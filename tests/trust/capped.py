"""Commands on hostile input, in 1 GB of address space and 10 seconds of CPU.

`python -m tests.trust.capped [INPUT...]` prints what each costs, the large inputs included.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.trust.hostile_inputs import LARGE, QUICK

COMMANDS = {
    "lint": ["lint"],
    "fix": ["lint", "--fix"],
    "convert": ["convert", "--to", "v1"],
    "migrate": ["migrate", "--to", "v1"],
    "resolve": ["resolve"],
    "render": ["render"],
}


class Run(NamedTuple):
    status: int
    output: str
    seconds: float
    megabytes: int

    @property
    def survived(self):
        return self.status in (0, 1, 2) and "Traceback" not in self.output


def run_capped(command, fill, path="job.yaml"):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        fill(Path(folder))
        words = [sys.executable, "-m", "mpikit", *COMMANDS[command], path]
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=output, preexec_fn=_cap)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read().decode()
    return Run(process.returncode, said, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10)


def _cap():
    for limit, most in (("AS", 10**9), ("CPU", 10), ("CORE", 0)):
        resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (most, most))


def main():
    inputs, failed = QUICK | LARGE, False
    for name in sys.argv[1:] or inputs:
        for command in COMMANDS:
            run = run_capped(command, inputs[name])
            failed |= not run.survived
            cost = f"exit {run.status:3} {run.seconds:5.1f} s {run.megabytes:4} MB"
            said = run.output.partition("\n")[0][:120] if run.survived else "FAILED"
            print(f"{name:29}{command:8}{cost}  {said}", flush=True)
    return failed


if __name__ == "__main__":
    raise SystemExit(main())

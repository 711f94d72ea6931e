"""What only a real process shows: imports, signals, pipes and worker processes."""

import os
import signal
import subprocess
import sys
from itertools import cycle, islice

import pytest

from mpikit import __version__
from mpikit.cli.parser import COMMANDS
from tests.support.command import mpikit
from tests.support.shared import ROOT
from tests.support.texts import CLEAN, OLD_VERSION, TOO_MANY_RANKS, write

MPIKIT = [sys.executable, "-m", "mpikit"]
HEAVY = {
    *("aiohttp", "argcomplete", "cel_expr_python", "concurrent", "cryptography", "jinja2"),
    *("jsonschema", "kubernetes", "markdown_it", "pydantic", "pygls", "ruamel", "yaml"),
}


def run_with(prelude, *arguments, cwd):
    """Run the command line in a fresh interpreter, after some Python of the test's own."""
    script = f"import sys\n{prelude}\nfrom mpikit.cli.main import main\nsys.exit(main())"
    words = [sys.executable, "-c", script, *arguments]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True)


def test_a_plain_lint_imports_no_heavy_library(tmp_path):
    prelude = "import atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = run_with(prelude, "lint", cwd=write(tmp_path, {"job.yaml": TOO_MANY_RANKS}))
    packages = {module.partition(".")[0] for module in result.stderr.split()}
    assert (result.returncode, "mpikit" in packages) == (1, True)
    assert packages & HEAVY == set()


@pytest.mark.parametrize(
    "words",
    [["lint", "--fix"], ["convert", "--to", "v1"], ["migrate", "--to", "v1"], ["resolve"]],
    ids=lambda words: words[0],
)
def test_reading_jobs_opens_no_socket_and_runs_no_program(words, tmp_path):
    prelude = (
        "watched = ('socket.', 'subprocess.', 'os.system', 'os.exec', 'os.posix_spawn')\n"
        "sys.addaudithook(lambda event, _: event.startswith(watched) and print('AUDIT', event))"
    )
    files = {"a.yaml": OLD_VERSION, "kustomization.yaml": "resources: [a.yaml]", "Chart.yaml": ""}
    result = run_with(prelude, *words, ".", cwd=write(tmp_path, files))
    assert result.returncode == 0, result.stderr
    assert "AUDIT" not in result.stdout


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(("files", "jobs_a_file"), [(450, 1), (1, 1002)])
def test_many_processes_give_the_output_of_one(method, files, jobs_a_file, tmp_path):
    jobs = cycle((CLEAN, TOO_MANY_RANKS, OLD_VERSION))
    write(
        tmp_path, {f"jobs/{n}.yaml": "---\n".join(islice(jobs, jobs_a_file)) for n in range(files)}
    )
    write(tmp_path, {"own.json": '{"required": ["spec"]}'})
    words = ["lint", "--policy", str(ROOT / "examples" / "policy.yaml"), "--schema", "own.json"]

    def on(cores):
        prelude = (
            f"import os; os.sched_getaffinity = lambda _: range({cores})\n"
            f"import multiprocessing; multiprocessing.set_start_method({method!r})"
        )
        return run_with(prelude, *words, "jobs", cwd=tmp_path)

    alone, together = on(1), on(3)
    assert f"Checked {files * jobs_a_file:,} jobs" in alone.stdout
    assert (together.stdout, together.stderr) == (alone.stdout, "")


def test_a_closed_pipe_ends_the_run_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*MPIKIT, "rules"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("redirection", ["<&-", "</dev/null >&-"])
def test_a_closed_stream_is_a_clear_error(redirection):
    words = ["sh", "-c", f'"$@" {redirection}', "sh", *MPIKIT, "lint", "-"]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 2
    assert "is closed" in result.stderr


def test_ctrl_c_ends_the_run_quietly():
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    script = f"{prelude}\nfrom mpikit.cli.main import main\nraise SystemExit(main())"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, "lint", "-"], **pipes) as process:
        process.stdin.write(b"#" * 2**20)  # More than a pipe holds: it is being read by now.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)


def test_no_color_wins(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in mpikit("lint", "-", stdin=TOO_MANY_RANKS).stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in mpikit("lint", "-", stdin=TOO_MANY_RANKS).stdout


def test_version():
    assert mpikit("--version")[:2] == (0, f"mpikit {__version__}\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    outcome = mpikit(command, "--help")
    assert outcome.status == 0
    assert "mpikit" in outcome.stdout.partition("examples:")[2]

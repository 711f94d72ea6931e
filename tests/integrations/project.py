"""A scratch repository in which real programs run, as a user would run them."""

import os
import pty
import select
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.integrations.recipes import recipe
from tests.support.cluster import find_program
from tests.support.shared import FIXTURES, ROOT

_PATIENCE = 600
_LOG_IN = "import os, sys; os.login_tty(os.dup(0)); os.execvp(sys.argv[1], sys.argv[1:])"
_INHERITED_BY_ACCIDENT = ("GIT_", "HELM_", "GITHUB_", "NO_COLOR", "FORCE_COLOR", "KUBECONFIG")


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.root = shutil.copytree(FIXTURES / "integrations", folder / "project")
        self._programs = folder / "bin"
        self._programs.mkdir()
        path = [str(self._programs), sysconfig.get_path("scripts"), os.environ["PATH"]]
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(_INHERITED_BY_ACCIDENT)},
            **{f"HELM_{kind}_HOME": str(folder / "helm") for kind in ("CACHE", "CONFIG", "DATA")},
            "KUBECONFIG": str(folder / "no-cluster"),
            "KUBECACHEDIR": str(folder / "kubectl"),
            "PRE_COMMIT_HOME": str(folder / "pre-commit"),
            "PIP_COMPILE": "0",  # Compiling what is never imported is much of an install.
            "PATH": os.pathsep.join(path),
        }

    def needs(self, program, called=None):
        """Skip the test unless `program` is installed. Scripts know it by the name `called`."""
        if not (found := find_program(program)):
            pytest.skip(f"{program} not found; .ci/run shows how to install it")
        (self._programs / (called or program)).symlink_to(found)

    def run(self, script, **environment):
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.root,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
            start_new_session=True,  # As in CI, there is no terminal.
        )

    def output(self, script, **environment):
        """Return the stdout of a script that must succeed."""
        done = self.run(script, **environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def typed_into(self, shell, keys):
        """Return all that the terminal shows while `keys` are typed into an interactive shell."""
        keyboard, terminal = pty.openpty()
        environment = self.environment | {"TERM": "dumb", "HOME": str(self.folder)}
        command = [sys.executable, "-c", _LOG_IN, *shell]
        screen = b""
        with subprocess.Popen(command, cwd=self.root, env=environment, stdin=terminal) as process:
            try:
                os.write(keyboard, f"{keys}echo THE''END\n".encode())
                while b"THEEND" not in screen:
                    assert select.select([keyboard], [], [], _PATIENCE)[0], screen
                    screen += os.read(keyboard, 4096)
            finally:
                process.kill()
                os.close(keyboard)
                os.close(terminal)
        return screen.decode()

    def objects(self, script):
        """Return the objects that a script prints, by kind."""
        return {each["kind"]: each for each in yaml.safe_load_all(self.output(script)) if each}

    def read(self, file):
        return (self.root / file).read_text(encoding="utf-8")

    def write(self, file, text):
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        (self.root / file).write_text(text, encoding="utf-8")

    def edit(self, file, old, new):
        """Replace text in a file, and return the number of the line where it begins."""
        before, found, after = self.read(file).partition(old)
        assert found, f"{file} has no {old!r}"
        self.write(file, before + new + after)
        return before.count("\n") + 1

    def follow(self, heading):
        """Write a recipe's files, which their first lines name, and return its scripts."""
        for text in recipe(heading, "yaml"):
            self.write(text.partition("\n")[0].removeprefix("# "), text)
        return recipe(heading, "sh")

    def commit(self, folder="."):
        author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
        self.output(f"cd {folder}; git init -qb main; git add -A; git {author} commit -qm Start")

    def copy_of_mpikit(self):
        """Return a repository that holds mpikit as it now stands, committed or not."""
        copy = self.folder / "mpikit"
        shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "action.yml"):
            shutil.copy(ROOT / file, copy)
        self.commit(copy)
        return copy

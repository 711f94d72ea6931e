"""Running Helm or kustomize."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from mpikit.model.errors import MpikitError
from mpikit.text.file import decode_text

_TIMEOUT_SECONDS = 300


class BuildError(MpikitError):
    """The program ran, and could not build one project. Others may still build."""

    def __init__(self, folder: str, reason: str) -> None:
        super().__init__(folder, reason)
        self.folder, self.reason = folder, reason

    def __str__(self) -> str:
        return f"{self.folder}: {self.reason}"


def output_of(command: Sequence[str], folder: str, environment: Mapping[str, str] = {}) -> str:
    """Return what `command` prints for `folder`, with LF line ends. No shell is involved."""
    program = os.path.basename(command[0])
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, **environment},
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"{program} did not finish within {_TIMEOUT_SECONDS} seconds"
        raise BuildError(folder, message) from None
    except OSError as error:
        raise MpikitError(f"{folder}: cannot run {program}: {error.strerror}") from None
    if result.returncode:
        said = " ".join(result.stderr.decode(errors="replace").split()).removeprefix("Error: ")
        said = said or f"exit status {result.returncode}"
        raise BuildError(folder, f"{program} could not render it: {said}")
    return decode_text(folder, result.stdout).normalised()


def missing(program: str, folder: str) -> MpikitError:
    return MpikitError(
        f"{folder}: rendering it needs {program}, which is not on PATH; "
        "install it, or pipe rendered manifests to `mpikit lint -`"
    )

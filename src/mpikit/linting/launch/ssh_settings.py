"""What a job's commands say about ssh: the server on the workers, and the launcher's client."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.linting.launch.process import Command, Process
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word, whole_number
from mpikit.model.job import Job

_AGENT_PARAMETERS = ("plm_rsh_agent", "orte_rsh_agent", "plm_ssh_agent")
_AGENT_VARIABLES = (
    *(f"OMPI_MCA_{name}" for name in _AGENT_PARAMETERS),
    "I_MPI_HYDRA_BOOTSTRAP_EXEC",
    "HYDRA_LAUNCHER_EXEC",
)
_PORT = r"(?:(?<!\S)-[Dde46q]*p ?|[Pp]ort[= ])(\d{1,5})\b"


class SshPort(NamedTuple):
    number: int
    word: Word


def relies_on_ssh(job: Job) -> bool:
    """Tell whether the launcher logs in to workers, and has no agent of its own to reach them."""
    if not (job.uses_ssh and job.worker):
        return False
    startup = startup_of(job)
    agents = [startup.launcher.variables.get(name, "ssh") for name in _AGENT_VARIABLES]
    for launch in startup.launches:
        agents += [launch.parameter(name) or "ssh" for name in _AGENT_PARAMETERS]
        if "launcher-exec" in launch.last or "no_ssh" in launch.last:
            return False
    return all(agent and agent.partition(" ")[0].endswith("ssh") for agent in agents)


def names_its_own_key(launcher: Process) -> bool:
    """Tell whether a launcher copies the key, or tells ssh where to find it."""
    values = " ".join(filter(None, launcher.variables.values()))
    marks = ("id_rsa", "IdentityFile", "identity-file", ".ssh", "chmod")
    return launcher.mentions(*marks) or any(mark in values for mark in marks)


def servers(worker: Process) -> list[Command]:
    return [command for command in worker.commands if command.name == "sshd"]


def server_ports(worker: Process) -> Iterator[SshPort]:
    for server in servers(worker):
        for option, word in zip(server.words, server.words[1:], strict=False):
            match = re.search(_PORT, f"{option.text} {word.text}")
            if match and match.end() > len(option.text):
                yield SshPort(int(match[1]), word)


def client_ports(job: Job) -> Iterator[SshPort]:
    for launch in startup_of(job).launches:
        for option in launch.options:
            if not option.values:
                continue
            word = option.values[-1]
            if option.name == "ssh-port" and (number := whole_number(word.text)):
                yield SshPort(number, word)
            elif option.name == "bootstrap-exec-args" or option.value.endswith("sh_args"):
                yield from (SshPort(int(found), word) for found in re.findall(_PORT, word.text)[:1])

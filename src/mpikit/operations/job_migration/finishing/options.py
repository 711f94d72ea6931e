"""The options that a launcher needs over ssh, and did not need before."""

import re
import shlex
from collections.abc import Sequence

from mpikit.conversion.adapting.commands import command_text
from mpikit.conversion.adapting.ssh_notes import stranded_variables, variables_of
from mpikit.linting.launch.arguments import Launch
from mpikit.linting.launch.dialects import HOROVOD, OPEN_MPI
from mpikit.linting.launch.placement import DISCOVERY_SCRIPT
from mpikit.linting.launch.startup import startup_of
from mpikit.linting.launch.words import Word
from mpikit.model.edit import Set
from mpikit.model.fields import Object, value_at
from mpikit.model.job import Job
from mpikit.model.placeholder import has_hole
from mpikit.operations.job_migration.finishing.draft import JobDraft

FORWARDING = "rank-environment"
_SHARED_SOURCES = {"secretKeyRef", "configMapKeyRef"}
"""The others give each pod a value of its own, which the launcher cannot stand in for."""
_STEERS_THE_LAUNCHER = re.compile(r"PATH$|^LD_|^HOME$")


def give_slots(draft: JobDraft) -> None:
    """The script that lists the hosts no longer prints their slots."""
    slots = draft.job.known_slots
    if not slots or DISCOVERY_SCRIPT not in command_text(draft.job.launcher.main):
        return
    for index in range(len(startup_of(draft.job).launches)):
        launch = startup_of(draft.job).launches[index]
        script = launch.last.get("host-discovery-script")
        if script and script.value == DISCOVERY_SCRIPT and "slots-per-host" not in launch.last:
            last = script.values[0] if script.word.text == script.spelling else script.word
            why = "discover_hosts.sh prints no slots"
            _add(draft, "slots", last, ["--slots-per-host", str(slots)], why)


def forward_variables(draft: JobDraft) -> None:
    """A rank that `kubectl exec` started had the worker's `env`; one behind sshd has not."""
    worker = draft.job.worker
    if not worker or not (names := stranded_variables(draft.job, worker)):
        return
    stranded = (variables_of(worker)[name] for name in names)
    variables = list(filter(_can_travel, stranded))
    unknown = [each for each in variables if has_hole(each.get("value"))]
    for index in range(len(startup_of(draft.job).launches)):
        launch = startup_of(draft.job).launches[index]
        if launch.is_probe or len(launch.programs) > 1:  # Each program has options of its own.
            continue
        if launch.dialect is HOROVOD:
            _give_to_launcher(draft, variables, launch)  # It has no option for a variable.
            continue
        if launch.is_mpirun:  # No quotes are right for every value that may fill a hole.
            _give_to_launcher(
                draft, [v for v in unknown if not _is_sent(v["name"], launch)], launch
            )
            launch = startup_of(draft.job).launches[index]
        if words := [word for each in variables for word in _option(each, launch, draft.job)]:
            _add(draft, FORWARDING, launch.word, words, "ranks no longer get the worker's env")


def _can_travel(variable: Object) -> bool:
    """Tell a variable that has one value, whichever pod works it out."""
    source, value = variable.get("valueFrom"), variable.get("value", "")
    is_shared = not _SHARED_SOURCES.isdisjoint(source) if source else "$(" not in value
    return is_shared and variable.get("name", "").isidentifier() and "\n" not in value


def _is_set(name: str, launch: Launch) -> bool:
    return name in launch.command.variables


def _is_sent(name: str, launch: Launch) -> bool:
    """Open MPI refuses -x beside a list of variables, so that counts as all of them."""
    options = (option.value.partition("=")[0] for option in launch.all("x"))
    return name in options or bool(launch.parameter("mca_base_env_list"))


def _option(variable: Object, launch: Launch, job: Job) -> Sequence[str]:
    """A variable that the launch sends already has always overridden the worker's, and stays."""
    name, value = variable["name"], variable.get("value", "")
    can_be_spelt = "valueFrom" not in variable and not has_hole(value)
    if launch.dialect is not OPEN_MPI:
        is_wanted = launch.is_mpirun and can_be_spelt and not _is_set(name, launch)
        return ("-genv", name, value) if is_wanted else ()
    if _is_sent(name, launch):
        return ()
    is_reassigned = re.search(rf"\b{name}=", command_text(job.launcher.main))
    is_shared = variables_of(job.launcher).get(name) == variable and _is_set(name, launch)
    if is_shared and not is_reassigned:
        return "-x", name
    return ("-x", f"{name}={value}") if can_be_spelt else ()


def _add(draft: JobDraft, topic: str, after: Word, words: Sequence[str], why: str) -> None:
    spelt = [shlex.quote(word) for word in words] if after.script else words
    if fix := after.replaced(draft.job.launcher, [after.text, *spelt], safe=True):
        draft.edit(topic, after.at, f"`{shlex.join(words)}` is added, as {why}", fix.edits)


def _give_to_launcher(draft: JobDraft, variables: Sequence[Object], launch: Launch) -> None:
    """A launch can pass on its own variables. Those that it has, and its paths, must stay."""
    launcher = draft.job.launcher
    own = value_at(draft.manifest, (*launcher.main_at, "env")) or []
    variables = [
        each
        for each in variables
        if not (_is_set(each["name"], launch) or _STEERS_THE_LAUNCHER.search(each["name"]))
    ]
    if variables and isinstance(own, list):
        names = ", ".join(each["name"] for each in variables)
        message = f"the launcher gets the worker's {names}, to pass on to the ranks"
        edit = Set((*launcher.main_at, "env"), [*own, *variables])
        draft.edit(FORWARDING, launcher.main_at, message, [edit])

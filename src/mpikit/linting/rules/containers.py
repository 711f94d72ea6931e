"""Pods that Kubernetes accepts, and whose containers the node cannot start."""

import posixpath
from collections.abc import Iterator

from mpikit.linting.launch.identity import user_of
from mpikit.linting.launch.process import Process
from mpikit.linting.launch.startup import processes_of, startup_of
from mpikit.linting.launch.words import Word, is_literal, shown
from mpikit.linting.rule import Problem, rule
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, Object, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role
from mpikit.model.spelling import closest

_MEDIA = ("Memory", "HugePages")
_EXECUTABLE = 0o111


@rule("container-cannot-start", Severity.WARNING)
def container_cannot_start(job: Job) -> Iterator[Problem]:
    """The API server accepts a pod, and the node cannot start its container.

    Only the node reads an image's name and an `emptyDir`'s `medium`, and compares
    `runAsNonRoot` with `runAsUser`. The pod holds its resources while it waits.
    """
    for role in job.roles:
        for at, container in role.containers():
            if fault := _image_fault(container.get("image", "")):
                yield Problem((*at, "image"), *fault)
        for index, volume in enumerate(role.pod.get("volumes") or ()):
            medium = volume.get("emptyDir", {}).get("medium")
            if medium and medium.partition("-")[0] not in _MEDIA:
                yield _unknown_medium(medium, (*role.at, "spec", "volumes", index, "emptyDir"))
        user = user_of(role)
        if user.is_root and _forbids_root(role):
            message = "runAsNonRoot forbids the user 0"
            yield Problem(user.at, message, "name another user, or remove runAsNonRoot")


def _image_fault(image: str) -> tuple[str, str] | None:
    if "://" in image:
        return "an image's name is no URL", f"remove {image.partition('//')[0]}//"
    if image.endswith(":"):
        return "the image's tag is empty", "add the tag, or remove the colon"
    if image.islower():
        return None
    registry, _, rest = image.partition("/")
    repository = rest.partition("@")[0].partition(":")[0]
    # A part in capitals alone, as in REPO, is a marker that will be replaced.
    parts = repository.replace("-", "/").replace("_", "/").split("/")
    if "." in registry and "<" not in image and any(map(_has_mixed_case, parts)):
        return "an image's name cannot have capital letters", "write it in lower case, but the tag"
    return None


def _has_mixed_case(text: str) -> bool:
    return text not in (text.lower(), text.upper())


def _unknown_medium(medium: str, folder_at: FieldPath) -> Problem:
    at, meant = (*folder_at, "medium"), closest(medium, _MEDIA)
    fix = Fix((Set(at, meant),), safe=meant.lower() == medium.lower()) if meant else None
    hint = f"write {meant}" if meant else "write Memory, or remove it to use the node's disk"
    return Problem(at, f"no node can mount the medium {shown(medium)}", hint, fix=fix)


def _forbids_root(role: Role) -> bool:
    flag = ("securityContext", "runAsNonRoot")
    return value_at(role.main, flag, value_at(role.pod, flag)) is True


@rule("script-not-executable", Severity.WARNING, about=["volumeMounts"])
def script_not_executable(job: Job) -> Iterator[Problem]:
    """A script from a ConfigMap or a Secret is started without permission to execute it.

    Their files have the mode 0644 unless `defaultMode` says otherwise, and cannot be changed
    once they are mounted.
    """
    startup = startup_of(job)
    ranks = [program[0] for launch in startup.launches for program in launch.programs]
    for role, process in processes_of(job):
        if "volumeMounts" not in role.main:
            continue
        programs = _started_by(process) + (ranks if role is job.roles[-1] else [])
        for word in programs:
            if mode_at := _mode_that_forbids(role, word.text):
                yield Problem(
                    word.at,
                    f"{shown(word.text)} is mounted without permission to execute it",
                    f"set the {role.name.lower()}'s volume's defaultMode to 0755",
                    fix=Fix((Set(mode_at, 0o755),), safe=False),
                    because=(mode_at,),
                    excerpt=word.excerpt(),
                )
                break


def _started_by(process: Process) -> list[Word]:
    """An entry point may hand its arguments to a shell, which needs no permission."""
    return [] if process.has_entrypoint else [command.words[0] for command in process.commands]


def _mode_that_forbids(role: Role, file: str) -> FieldPath | None:
    if not file.startswith("/") or not is_literal(file):
        return None
    mounts = {mount.get("mountPath", "").rstrip("/"): mount for mount in role.main["volumeMounts"]}
    mount = mounts.get(file) or mounts.get(posixpath.dirname(file))
    for index, volume in enumerate(role.pod.get("volumes") or () if mount else ()):
        for kind in ("configMap", "secret"):
            if mount and volume.get("name") == mount.get("name") and _is_plain(volume.get(kind)):
                return (*role.at, "spec", "volumes", index, kind, "defaultMode")
    return None


def _is_plain(source: Object | None) -> bool:
    if not source or any("mode" in item for item in source.get("items") or ()):
        return False
    mode = source.get("defaultMode", 0)
    return isinstance(mode, int) and not mode & _EXECUTABLE

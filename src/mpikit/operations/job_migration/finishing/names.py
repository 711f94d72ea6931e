"""The labels and the host names that pods have under the v2beta1 operator."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.linting.pod_labels import OLD_LABELS, is_set_by_hand, label_uses, new_value, renaming
from mpikit.model.edit import Set
from mpikit.model.fields import FieldPath, leaves, value_at
from mpikit.model.formulas import as_part_of_text
from mpikit.model.placeholder import HOLE
from mpikit.operations.job_migration.finishing.draft import JobDraft

_LABEL = "|".join(map(re.escape, OLD_LABELS))
_SELECTOR = re.compile(r"(?:(?<!\S)-l ?|(?i:selector)[= ])['\"]?[^\s'\"]*$")
"""What stands before a label in a selector. Elsewhere its name may be anything's."""
_IN_SELECTOR = re.compile(rf"(?<![\w./$-])({_LABEL})(?:([!=]=?)([\w.-]*)|(?![\w./-]))")
_ABOUT_HOSTS = re.compile(
    r"(?i)(?://|@|(?:\b(?:ssh|scp|rsync|ping|nc|nslookup|getent)\b[^;&|]*\s"
    r"|(?:(?<!\S)-H|(?:hosts?|addr(?:ess)?|master|endpoint|server|coordinator|nodes)\w{0,5})[= ])"
    r"['\"]?(?:\S*,)?)$"
)
"""What stands before a host's name. Elsewhere the same word is a pod's name, which stays."""
_PORT_OR_SLOTS = re.compile(r":[\d$]| (?:max[-_])?slots=")
_INDEX = rf"(?:\d+|\$\{{\w+\}}|\$\w+|{HOLE})"
_NEAR = 200


class _Text(NamedTuple):
    at: FieldPath
    text: str
    lead: str
    """The argument before it, or its variable's name."""

    def before(self, match: re.Match[str]) -> str:
        """Return the line up to `match`."""
        start = self.text[max(match.start() - _NEAR, 0) : match.start()]
        return f"{self.lead} {start}".rpartition("\n")[2]


def rename_labels(draft: JobDraft) -> None:
    spec = str(draft.manifest["spec"])
    if not any(label in spec for label in OLD_LABELS):
        return
    job = draft.job
    stale = {label for label in OLD_LABELS if not is_set_by_hand(job, label)}
    uses = {at: (role, label) for role in job.roles for at, label in label_uses(role)}
    for at, (role, label) in uses.items():
        if label in stale and (edits := renaming(role, at, label)):
            draft.edit("pod-label", at, f"the label {label} is now {OLD_LABELS[label]}", edits)
    for text in list(_texts(draft)):

        def renamed(match: re.Match[str], text: _Text = text) -> str:
            label, sign, value = match.groups("")
            if label not in stale or not _SELECTOR.search(text.before(match)):
                return match[0]
            return OLD_LABELS[label] + sign + new_value(label, value)

        if (new := _IN_SELECTOR.sub(renamed, text.text)) != text.text:
            message = "a selector now names the labels that the v2beta1 operator gives"
            draft.edit("pod-label", text.at, message, [Set(text.at, new)])


def rename_hosts(draft: JobDraft) -> None:
    """The launcher reached a worker by its pod's name. Now it needs one that DNS knows."""
    if not (name := as_part_of_text(draft.job.name)):
        return
    worker = re.compile(rf"(?<![\w.⟧-]){re.escape(name)}-worker-{_INDEX}(?![\w.⟦-])")
    for text in list(_texts(draft)):

        def renamed(match: re.Match[str], text: _Text = text) -> str:
            before = text.before(match)
            is_host = _ABOUT_HOSTS.search(before) or _PORT_OR_SLOTS.match(text.text, match.end())
            return f"{match[0]}.{name}" if is_host and "kubectl" not in before else match[0]

        if (new := worker.sub(renamed, text.text)) != text.text:
            message = "a worker's host name gets the job's subdomain, as in NAME-worker-0.NAME"
            draft.edit("host-name", text.at, message, [Set(text.at, new)])


def _texts(draft: JobDraft) -> Iterator[_Text]:
    """Yield the arguments, hooks and variables of every container, as they are written."""
    for at in dict.fromkeys(at for role in draft.job.roles for at, _ in role.containers()):
        container, lead = value_at(draft.manifest, at, {}), ""
        for key in ("command", "args", "lifecycle", "env"):
            for path, text in leaves(value_at(container, (key,), []), (*at, key)):
                if key == "env":
                    if path[-1] != "value" or len(path) > len(at) + 3:
                        continue
                    lead = value_at(draft.manifest, (*path[:-1], "name"), "")
                if isinstance(text, str):
                    yield _Text(path, text, lead[-_NEAR:])
                    lead = text

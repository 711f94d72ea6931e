"""Exceptions are for "cannot go on". A problem in a manifest is a finding."""

from mpikit.model.finding import Finding


class MpikitError(Exception):
    """mpikit cannot go on. The message says where, why, and the way out."""


class InvalidJobError(MpikitError):
    """The work needs a valid job, and `findings` say why this one is not."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))

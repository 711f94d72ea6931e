"""Exceptions are for "cannot go on". A problem in a manifest is a finding."""

from mpikit.model.finding import Finding


class MpikitError(Exception):
    """mpikit cannot go on. The message says where, why, and the way out."""


def missing_extra(extra: str, needed_by: str = "this command") -> MpikitError:
    return MpikitError(
        f"{needed_by} needs mpikit's {extra} extra; install it from a clone of mpikit with "
        f"`pip install 'PATH[{extra}]'`, or with `pip install 'mpikit[{extra}] @ git+URL'`"
    )


class InvalidJobError(MpikitError):
    """The work needs a valid job, and `findings` say why this one is not."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))

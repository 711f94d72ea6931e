"""The record of one attempt to get a job through the cluster's stages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from mpikit.fitting.amounts import shown
from mpikit.fitting.objects.meta import Metadata
from mpikit.fitting.objects.pods import Taint
from mpikit.model.fields import FieldPath
from mpikit.model.job import RoleName
from mpikit.model.wording import some_of


class Answer(IntEnum):
    """Several answers together are the least of them."""

    NO = 0
    UNSURE = 1
    SOMETIMES = 2
    YES = 3


class AskForLess(NamedTuple):
    role: RoleName
    resource: str


class Tolerate(NamedTuple):
    role: RoleName
    taint: Taint


class Unselect(NamedTuple):
    role: RoleName
    label: str


Remedy: TypeAlias = AskForLess | Tolerate | Unselect
"""A change to the job that is worth trying."""


class Reason(NamedTuple):
    answer: Answer
    message: str
    path: FieldPath = ()
    details: Sequence[str] = ()
    remedies: Sequence[Remedy] = ()

    def __str__(self) -> str:
        return ". ".join([self.message, *self.details])


@dataclass
class Trial:
    is_quick: bool = False
    """Whether all that counts is if the answer is YES, and neither why not nor how narrowly."""
    reasons: list[Reason] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What happens to the job on its way, such as the flavors that it is given."""
    placed: int | None = None
    """How many workers get a node; None if that cannot be told."""
    gpus_each: int = 0
    flavors: list[str] = field(default_factory=list)
    has_other_flavors: bool = False
    """Whether Kueue, with other quota in use, could have sent the pods to other nodes."""
    unsettled_by: Reason | None = None
    """Something unknown that may yet lift whatever stands in the job's way."""

    @property
    def answer(self) -> Answer:
        return min((reason.answer for reason in self.reasons), default=Answer.YES)

    def add(self, reason: Reason) -> None:
        if self.unsettled_by:
            reason = reason._replace(answer=Answer.UNSURE)
            self.reasons += [] if self.unsettled_by in self.reasons else [self.unsettled_by]
        self.reasons.append(reason)

    def refuse(
        self,
        message: str,
        path: FieldPath,
        details: Sequence[str] = (),
        remedies: Sequence[Remedy] = (),
    ) -> None:
        self.add(Reason(Answer.NO, message, path, details, remedies))

    def doubt(self, message: str, path: FieldPath) -> None:
        """Note something unknown that can only hinder the job."""
        self.add(Reason(Answer.UNSURE, message, path))

    def hope(self, message: str, path: FieldPath) -> None:
        """Note something unknown that can only help. It is told if the job needs help."""
        self.unsettled_by = Reason(Answer.UNSURE, message, path)

    def blur(self, message: str, path: FieldPath) -> None:
        """Note something unknown that may do either."""
        self.doubt(message, path)
        self.hope(message, path)


def holders(resource: str, held: Iterable[tuple[Metadata, int]]) -> list[str]:
    """Return a line on who has the most of a resource, if anyone. Owners stand for their pods."""
    totals: Counter[str] = Counter()
    for metadata, amount in held:
        name = next((owner.name for owner in metadata.owner_references), metadata.name)
        totals[f"{metadata.namespace}/{name}".lstrip("/")] += amount
    names = [f"{name} ({shown(resource, amount)})" for name, amount in (+totals).most_common()]
    return [f"{resource} is held by {some_of(names)}"] if names else []

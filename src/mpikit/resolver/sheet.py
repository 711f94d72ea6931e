"""One container's requests and limits while they are being worked out."""

from mpikit.model import footprint
from mpikit.model.fields import FieldPath, Object
from mpikit.model.finding import Finding, Severity
from mpikit.model.job import Role, RoleName
from mpikit.model.quantity import Quantity
from mpikit.model.resources import is_extended, stated
from mpikit.resolver.resolution import Decision, Resolution, Step


class Sheet:
    """Every change goes through `set`, so that none is without its decision."""

    def __init__(self, sized: Resolution, role: Role, at: FieldPath, container: Object) -> None:
        job = sized.job
        self.role = role
        self.at = at
        self.name: str = container.get("name") or ""
        self.is_main = at == role.main_at
        is_worker = role.name is RoleName.WORKER
        launcher_has_ranks = job.launcher_is_worker is True or job.worker is None
        self.runs_ranks = self.is_main and (is_worker or launcher_has_ranks)
        self.processing_resource = job.sizing.resource if self.is_main and is_worker else None
        self.written = footprint.written(container)
        self.amounts = footprint.Footprint(*map(dict, self.written))
        self.decisions: list[Decision] = []
        self.findings: list[Finding] = []
        self._container = container
        self._sizing = sized.decisions if self.is_main and is_worker else ()

    def __str__(self) -> str:
        return f"{self.role.name} container {self.name!r}"

    def get(self, section: str, name: str) -> Quantity | None:
        return self.amounts.section(section).get(name)

    def set(
        self,
        section: str,
        name: str,
        amount: Quantity,
        step: Step,
        reason: str,
        because: FieldPath = (),
    ) -> None:
        old = self.get(section, name)
        if old == amount:
            return
        self.amounts.section(section)[name] = amount
        what = (step, self.role.name, section, str(amount), reason, self.path(section, name))
        replaced = None if old is None else str(old)
        self.decisions.append(Decision(*what, self.name, name, replaced, because))

    def path(self, section: str, name: str) -> FieldPath:
        return (*self.at, "resources", section, name)

    def steps(self, section: str, name: str) -> list[Decision]:
        steps = (*self._sizing, *self.decisions)
        return [each for each in steps if (each.field, each.resource) == (section, name)]

    def origin(self, section: str, name: str) -> Decision | None:
        """Return the step that gave a value, unless its author did."""
        origins = [each for each in self.steps(section, name) if each.step is not Step.CLAMP]
        return origins[-1] if origins else None

    def cause(self, section: str, name: str) -> FieldPath:
        """Return the field that an author must change to change this value."""
        origin = self.origin(section, name)
        if origin and origin.step is Step.SIZING:  # With no units of its own, the total led here.
            return origin.because or self._sizing[0].path
        return (origin and origin.because) or self.path(section, name)

    def is_unknown(self, name: str) -> bool:
        """Tell whether a placeholder stands for this resource's request or limit."""
        return any(
            name in stated(self._container, section) and self.get(section, name) is None
            for section in footprint.SECTIONS
        )

    def is_clampable(self, name: str) -> bool:
        """Slots and `-np` count on devices and processing units being what was asked for."""
        return not is_extended(name) and name != self.processing_resource

    def report(self, rule: str, severity: Severity, at: FieldPath, message: str, hint: str) -> None:
        self.findings.append(Finding(rule, severity, message, hint, at))

    def changes(self) -> dict[FieldPath, Quantity]:
        """Return the values that differ from the template's, by their path in the source."""
        if not self.decisions:
            return {}
        return {
            self.path(section, name): amount
            for section in footprint.SECTIONS
            for name, amount in self.amounts.section(section).items()
            if amount != self.written.section(section).get(name)
        }

"""The accelerators that ranks compute on."""

from typing import NamedTuple

from mpikit.model.fields import FieldPath, Object
from mpikit.model.job import Role
from mpikit.model.resources import amount, is_accelerator, stated


class Accelerators(NamedTuple):
    resource: str
    amount: int
    at: FieldPath

    @property
    def is_gpu(self) -> bool:
        return self.resource in ("nvidia.com/gpu", "amd.com/gpu")

    @property
    def one_for_each_rank(self) -> bool:
        """Tell a whole device from one, such as a Neuron chip, that has cores for several ranks."""
        return self.is_gpu or self.resource == "habana.ai/gaudi"


def accelerators(role: Role) -> Accelerators | None:
    """Return what a role's main container holds, if that is known and more than nothing."""
    return accelerators_in(role.main, role.main_at)


def accelerators_in(container: Object, at: FieldPath) -> Accelerators | None:
    for resource in stated(container, "limits"):
        if "/" in resource and is_accelerator(resource):
            limit = amount(container, "limits", resource)
            if limit and limit.units > 0 and limit.millis % 1000 == 0:
                return Accelerators(resource, limit.units, (*at, "resources", "limits", resource))
    return None

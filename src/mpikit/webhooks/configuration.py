"""What the webhooks know of their cluster."""

from typing import NamedTuple

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Object
from mpikit.model.settings import Settings
from mpikit.policies import Policy


class Configuration(NamedTuple):
    settings: Settings = Settings()
    policy: Policy | None = None
    converts: bool = False
    """Whether the cluster has mpikit's CRD, and so stores every version as v2beta1."""

    def settings_for(self, manifest: Object) -> Settings:
        return self.policy.settings(self.settings, manifest) if self.policy else self.settings

    def checked(self) -> "Configuration":
        """Raise `MpikitError` if there could be a stored job that this cannot size."""
        if self.converts and self.settings_for({}).units_per_node is None:
            raise MpikitError(
                "conversion needs the GPUs or other units on a node, to size jobs such as "
                "`gpus: 16`; pass --units-per-node, or set processing.unitsPerNode at the top "
                "of the policy"
            )
        return self

"""All that a plan needs, in an order that can be applied."""

from mpikit.installation.access import controller_access, user_access
from mpikit.installation.admission import admission_configurations
from mpikit.installation.crd import crd
from mpikit.installation.plan import OWN_NAMESPACE, POLICY, InstalledPart, InstallPlan
from mpikit.installation.trust import trust_for
from mpikit.installation.workloads import POLICY_KEY, controller_workload, webhook_workload
from mpikit.model.fields import Object


def assemble(plan: InstallPlan) -> list[Object]:
    objects: list[Object] = []
    if plan.namespace == OWN_NAMESPACE:  # Any other is not ours to label, or to delete.
        namespace = plan.header("v1", "Namespace", OWN_NAMESPACE, "namespace")
        namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] = "restricted"
        objects.append(namespace)
    if plan.policy is not None:
        config_map = plan.header("v1", "ConfigMap", POLICY, "policy")
        objects.append(config_map | {"data": {POLICY_KEY: plan.policy}})
    if plan.has_webhook:
        trust = trust_for(plan)
        objects += [*trust.objects, *webhook_workload(plan, trust)]
        # Before the CRD, so that no version is open unguarded.
        if InstalledPart.ADMISSION in plan.parts:
            objects += admission_configurations(plan, trust)
        if InstalledPart.CONVERSION in plan.parts:
            objects += [crd(plan, trust), *user_access(plan)]
    if InstalledPart.CONTROLLER in plan.parts:
        objects += [*controller_access(plan), *controller_workload(plan)]
    return objects

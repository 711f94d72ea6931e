"""Valid manifests of every shape, with absent, null, zero and empty values on purpose.

A seeded `random.Random` builds them, which is many times faster than drawing each value from
hypothesis. A failure still shrinks, towards a manifest with fewer optional fields.
"""

import copy
from random import Random

from hypothesis import strategies as st

from mpikit.model.settings import Settings
from mpikit.model.shape import Shape

SETTINGS = Settings(units_per_node=8)
"""Every manifest can be sized with these, under either reading of v1."""

GPU = "nvidia.com/gpu"
TIME = "2024-05-06T07:08:09Z"
PHASES = ["Active", "Succeeded", "Failed"]
CLEAN_POD_POLICIES = ["None", "Running", "All"]
OLD_RESTART_POLICIES = ["Never", "OnFailure", "Always", "ExitCode", ""]

_VARIABLE = {"name": "NCCL_DEBUG", "value": "INFO"}
_KUBEXEC = {"name": "I_MPI_HYDRA_BOOTSTRAP_EXEC", "value": "/etc/mpi/kubexec.sh"}
_MASTER = "node-role.kubernetes.io/master"
_MASTER_TERMS = [{"matchExpressions": [{"key": _MASTER, "operator": "Exists"}]}]
_ON_MASTER = {
    "nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": _MASTER_TERMS}
    }
}


def manifests(shape):
    """Return a hypothesis strategy for valid manifests of one shape."""
    seeds, richness = st.integers(0, 2**32), st.integers(0, 6)
    return st.builds(lambda n, seed: random_manifest(Random(seed), shape, n / 10), richness, seeds)


def random_manifest(random, shape, richness=0.3):
    """`richness` is the chance that each optional field is there."""
    return _Maker(random, shape, richness).manifest()


class _Maker:
    def __init__(self, random, shape, richness):
        self.pick, self.chance = random.choice, random.random
        self.shape, self.richness = shape, richness
        self.is_loose = shape not in (Shape.V1, Shape.V2BETA1)

    def some(self, **choices):
        """Choose some of the fields, and for each a value, now and then null."""
        return {
            key: None if self.chance() < 0.05 else _fresh(self.pick(values))
            for key, values in choices.items()
            if self.chance() < self.richness
        }

    def manifest(self):
        metadata = {"name": self.pick(["train", "a-1"])} | self.some(
            namespace=["team"], labels=[{}, {"app": "x"}], annotations=[{}, {"owner": "é"}]
        )
        header = {"apiVersion": self.shape.api_version, "kind": "MPIJob", "metadata": metadata}
        spec = getattr(self, self.shape.name.lower())()
        return header | {"spec": spec} | self.some(status=[self.status])

    def v1alpha1(self):
        total = self.pick(["gpus", "processingUnits"])
        spec = self.flat_fields(total, [GPU, "cpu", "amd.com/gpu", ""])
        spec |= self.some(replicas=[3]) if total in spec else {}
        spec |= self.some(**{"processingUnitsPerNode" if total == "gpus" else "gpusPerNode": [2]})
        return spec | {"template": self.template()}

    def v1alpha2(self):
        spec = self.flat_fields("processingUnits", [GPU, "cpu", "habana.ai/gaudi", ""])
        launcher, worker = self.templates(whole_cpus=True)
        is_alone = not (spec.get("replicas") or "processingUnits" in spec) and self.chance() < 0.5
        return spec | {"launcherSpec": launcher} | ({} if is_alone else {"workerSpec": worker})

    def flat_fields(self, total, resources):
        sizes = [{total: self.pick([0, 1, 2, 8, 16, 32])}, {"replicas": self.pick([0, 1, 2, 5])}]
        return (self.pick(sizes) if self.chance() < 0.95 else {}) | self.some(
            **{f"{total}PerNode": [1, 4, 8]},
            processingResourceType=resources,
            slotsPerWorker=[0, 1, 4],
            launcherOnMaster=[True, False],
            backoffLimit=[0, 2, 6],
            activeDeadlineSeconds=[0, 3600],
        )

    def v1alpha2_released(self):
        roles = self.roles(OLD_RESTART_POLICIES, [0, 1, 2, 5], optional=False)
        return self.exec_fields(roles) | self.some(
            backoffLimit=[0, 2, 6],
            activeDeadlineSeconds=[0, 3600],
            mpiDistribution=["OpenMPI", "IntelMPI", "MPICH", "Intel"],
            launcherOnMaster=[True, False],
            runPolicy=[self.run_policy],
        )

    def v1(self):
        def run_policy():
            managers = ["kubeflow.org/training-operator", "kueue.x-k8s.io/multikueue"]
            return self.run_policy() | self.some(suspend=[True, False], managedBy=managers)

        roles = self.roles(OLD_RESTART_POLICIES, [0, 1, 2, 5])
        return self.exec_fields(roles) | self.some(runPolicy=[run_policy])

    def exec_fields(self, roles):
        containers = roles.get("Worker", roles["Launcher"])["template"]["spec"]["containers"]
        names = ["", *(container["name"] for container in containers)]
        fields = self.some(
            slotsPerWorker=[0, 1, 4], cleanPodPolicy=CLEAN_POD_POLICIES, mainContainer=names
        )
        return fields | {"mpiReplicaSpecs": roles}

    def v2beta1(self):
        def run_policy():
            managers = [
                "kubeflow.org/mpi-operator",
                "kueue.x-k8s.io/multikueue",
                "mpikit/controller",
            ]
            return self.run_policy() | self.some(suspend=[True, False], managedBy=managers)

        return self.some(
            slotsPerWorker=[0, 1, 4],
            runLauncherAsWorker=[True, False],
            mpiImplementation=["OpenMPI", "Intel", "MPICH"],
            sshAuthMountPath=["/root/.ssh", "/home/mpi/.ssh", ""],
            launcherCreationPolicy=["AtStartup", "WaitForWorkersReady"],
            runPolicy=[run_policy],
        ) | {"mpiReplicaSpecs": self.roles(["Never", "OnFailure", ""], [1, 2, 5])}

    def run_policy(self):
        return self.some(
            cleanPodPolicy=CLEAN_POD_POLICIES,
            backoffLimit=[0, 3, 6],
            activeDeadlineSeconds=[0, 60],
            ttlSecondsAfterFinished=[0, 600],
            schedulingPolicy=[{}, {"minAvailable": 2, "queue": "research"}],
        )

    def roles(self, restart_policies, workers, optional=True):
        launcher, worker = self.templates()
        roles = {
            "Launcher": self.some(replicas=[1], restartPolicy=restart_policies)
            | {"template": launcher}
        }
        if not optional or self.chance() < 0.9:
            policy = self.some(restartPolicy=restart_policies)
            roles["Worker"] = {"replicas": self.pick(workers), **policy, "template": worker}
        return roles

    def templates(self, whole_cpus=False):
        launcher = self.template(whole_cpus)
        return launcher, copy.deepcopy(launcher) if self.chance() < 0.3 else self.template(
            whole_cpus
        )

    def template(self, whole_cpus=False):
        containers = [self.container(self.pick(["main", "mpi"]), whole_cpus)]
        if self.chance() < self.richness:
            containers.append(self.container("sidecar"))
        pod = {"containers": containers} | self.some(
            initContainers=[[], lambda: [self.container("setup")]],
            restartPolicy=["Never", "OnFailure", "Always"],
            serviceAccountName=["runner", ""],
            hostNetwork=[True, False],
            tolerations=[[], [{"key": _MASTER, "effect": "NoSchedule"}], [{"operator": "Exists"}]],
            affinity=[{}, _ON_MASTER],
        )
        if any(container.get("volumeMounts") for container in containers):
            pod["volumes"] = [{"name": "data", "emptyDir": {}}]
        extras = [{"generateName": "pod-"}, {"creationTimestamp": None}] if self.is_loose else []
        return self.some(metadata=[{}, {"labels": {"tier": "batch"}}, *extras]) | {"spec": pod}

    def container(self, name, whole_cpus=False):
        repeated = [[{"name": "NCCL_DEBUG", "value": "WARN"}, _VARIABLE]] if self.is_loose else []
        folders = ["/data", "/root/.ssh"] if self.shape is not Shape.V2BETA1 else ["/data"]
        mounts = [[{"name": "data", "mountPath": folder}] for folder in folders]
        container = {"name": name, "image": self.pick(["example.com/mpi:1", "example.com/mpi:2"])}
        if self.chance() < 0.6:
            container["resources"] = self.resources(whole_cpus)
        return container | self.some(
            command=[[], ["mpirun", "solve"], ["sleep", "infinity"], ["/usr/sbin/sshd"]],
            args=[[], ["-np", "2"]],
            env=[[], [_VARIABLE], [_KUBEXEC, _VARIABLE], *repeated],
            volumeMounts=[[], *mounts] if name != "setup" else [[]],
        )

    def resources(self, whole_cpus):
        fractions = [] if whole_cpus else ["1500m", *([1.5] if self.is_loose else [])]
        limits = self.some(cpu=[2, "4", "2000m", *fractions], memory=["8Gi"])
        if self.chance() < 0.6:
            limits[self.pick([GPU, GPU, GPU, "amd.com/gpu"])] = self.pick([0, 1, "4", 8])
        requests = self.some(requests=[{}, {"cpu": "500m"}, {"cpu": 0, "memory": "1Gi"}])
        return requests | ({"limits": limits} if limits or self.chance() < 0.5 else {})

    def status(self):
        times = self.some(startTime=[TIME], completionTime=[TIME])
        if self.shape is Shape.V1ALPHA1:
            return times | self.some(launcherStatus=[*PHASES, ""], workerReplicas=[0, 2])
        if self.shape is Shape.V1ALPHA2:
            workers = [[], ["Active"] * 2, ["Failed", "Active", "Succeeded"]]
            return times | self.some(launcherStatus=[*PHASES, ""], replicaStatuses=workers)
        kinds = ["Running", "Succeeded", "Failed", "Restarting"]
        condition = {"type": self.pick(kinds), "status": self.pick(["True", "False"])}
        counts = {"Launcher": {self.pick(PHASES).lower(): 1}, "Worker": {"active": 2, "failed": 0}}
        return times | self.some(
            conditions=[[], [{"type": "Created", "status": "True", "reason": "Made"}, condition]],
            replicaStatuses=[{}, counts],
            lastReconcileTime=[TIME],
        )


def _fresh(choice):
    if callable(choice):
        return choice()
    return copy.deepcopy(choice) if isinstance(choice, dict | list) else choice

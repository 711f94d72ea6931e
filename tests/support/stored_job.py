"""MPIJobs for tests that run them, and a handle on one that is stored in a cluster."""

import json

from tests.support.cluster import STRATEGIC_PATCH
from tests.support.node.image import IMAGE, MPIRUN
from tests.support.waiting import wait_until

_PATHS = {
    "mpijobs": "/apis/kubeflow.org/v2beta1",
    "jobs": "/apis/batch/v1",
    "podgroups": "/apis/scheduling.volcano.sh/v1beta1",
}


def mpijob(name="demo", namespace="team", workers=2, program=("allreduce",), pod=None, **spec):
    """A v2beta1 job for this controller, which runs on the test node. `pod` goes in both roles."""

    def role(replicas, **container):
        containers = [{"name": "main", "image": IMAGE, **container}]
        return {
            "replicas": replicas,
            "template": {"spec": {"containers": containers, **(pod or {})}},
        }

    roles = {"Launcher": role(1, command=[*MPIRUN, *program])}
    roles |= {"Worker": role(workers)} if workers else {}
    run_policy = {"managedBy": "mpikit/controller", **spec.pop("runPolicy", {})}
    return {
        "apiVersion": "kubeflow.org/v2beta1",
        "kind": "MPIJob",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"mpiReplicaSpecs": roles, "runPolicy": run_policy, **spec},
    }


def inert_mpijob(*arguments, **options):
    """A job whose pods no scheduler takes up, so that the test can play their parts."""
    return mpijob(*arguments, pod={"schedulerName": "nobody"}, **options)


def listed(cluster, namespace, plural, query=""):
    path = f"{_PATHS.get(plural, '/api/v1')}/namespaces/{namespace}/{plural}{query}"
    return {obj["metadata"]["name"]: obj for obj in cluster.call("GET", path)["items"]}


class StoredJob:
    def __init__(self, cluster, namespace, name="demo"):
        self.cluster, self.namespace, self.name = cluster, namespace, name
        self.path = f"{_PATHS['mpijobs']}/namespaces/{namespace}/mpijobs/{name}"

    @classmethod
    def apply(cls, cluster, manifest):
        """Store a job of any version with kubectl."""
        result = cluster.kubectl("apply", "-f", "-", stdin=json.dumps(manifest))
        assert result.returncode == 0, result.stderr
        return cls(cluster, manifest["metadata"]["namespace"], manifest["metadata"]["name"])

    @classmethod
    def create(cls, cluster, manifest):
        metadata = cluster.create(manifest)["metadata"]
        return cls(cluster, metadata["namespace"], metadata["name"])

    @property
    def status(self):
        return self.cluster.call("GET", self.path).get("status", {})

    def edit(self, **spec):
        self.cluster.call("PATCH", self.path, {"spec": spec})

    def scale(self, workers):
        self.edit(mpiReplicaSpecs={"Worker": {"replicas": workers}})

    def condition(self, kind, **fields):
        """Return the condition if it has these fields; its status must be True unless given."""
        wanted = {"type": kind, "status": "True", **fields}
        conditions = self.status.get("conditions", ())
        return next((each for each in conditions if wanted.items() <= each.items()), None)

    def wait_for(self, kind, **fields):
        """Wait for a condition, and give up early if the job ends otherwise."""

        def reached():
            outcome = self.condition("Failed") or self.condition("Succeeded")
            found = self.condition(kind, **fields)
            assert found or not outcome, f"waited for {kind} {fields}, and got {outcome}"
            return found

        return self.wait_until(reached, f"{kind} {fields}")

    def wait_until(self, condition, what):
        return wait_until(condition, lambda: f"{what}; {self.path} has {self.status}")

    def pods(self, role):
        prefix = "training.kubeflow.org"
        query = f"?labelSelector={prefix}/job-name={self.name},{prefix}/job-role={role}"
        return listed(self.cluster, self.namespace, "pods", query)

    def wait_for_pods(self, role, count):
        self.wait_until(lambda: len(self.pods(role)) == count, f"{count} {role} pods")
        return self.pods(role)

    def owned(self, plural):
        uid = self.cluster.call("GET", self.path)["metadata"]["uid"]
        return {
            name: obj
            for name, obj in listed(self.cluster, self.namespace, plural).items()
            if any(owner["uid"] == uid for owner in obj["metadata"].get("ownerReferences", ()))
        }

    def events(self):
        """Return (type, reason, message) of each event, in no order."""
        query = f"?fieldSelector=involvedObject.kind=MPIJob,involvedObject.name={self.name}"
        events = listed(self.cluster, self.namespace, "events", query).values()
        return [(event["type"], event["reason"], event["message"]) for event in events]

    def wait_for_event(self, reason):
        def found():
            return next((event for event in self.events() if event[1] == reason), None)

        return self.wait_until(found, f"the event {reason}")

    def set_phase(self, pod, phase, **status):
        ready = [{"type": "Ready", "status": str(phase == "Running")}]
        patch = {"status": {"phase": phase, "conditions": ready, **status}}
        self.cluster.call("PATCH", f"{self.pod_path(pod)}/status", patch, STRATEGIC_PATCH)

    def pod_path(self, pod):
        return f"/api/v1/namespaces/{self.namespace}/pods/{pod}"

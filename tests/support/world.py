"""A world for the controller's pure core, in which every write succeeds at once."""

import copy
from datetime import UTC, datetime, timedelta

from mpikit.controller.actions import Create, Patch, Rehearse
from mpikit.controller.events import announcements
from mpikit.controller.intake import take_in
from mpikit.controller.observed import Observed
from mpikit.controller.plan import plan
from mpikit.controller.status import find_condition, timestamp
from mpikit.model.fields import with_value
from mpikit.pods.blueprint import RenderOptions
from mpikit.policies import parse_policy
from tests.support.stored_job import mpijob

WAIT = {"launcherCreationPolicy": "WaitForWorkersReady"}
WORKER = ("spec", "mpiReplicaSpecs", "Worker")
MAIN = (*WORKER, "template", "spec", "containers", 0)
QUEUED = {"kueue.x-k8s.io/queue-name": "research"}
SUSPEND = ("spec", "runPolicy", "suspend")


def merged(old, patch):
    if not isinstance(patch, dict):
        return patch
    new = {**(old or {}), **{key: merged((old or {}).get(key), patch[key]) for key in patch}}
    return {key: value for key, value in new.items() if value is not None}


class World:
    def __init__(self, policy="", **options):
        self.manifest = mpijob(**options)
        self.manifest["metadata"] |= {"uid": "1", "resourceVersion": "1"}
        self.objects, self.launcher_pods, self.events, self.created = {}, [], [], []
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.set_policy(policy)

    def set_policy(self, text):
        self.policy = parse_policy("policy.yaml", f"version: 1\n{text}".encode()) if text else None

    @property
    def workers(self):
        return {name: obj for name, obj in self.objects.items() if obj["kind"] == "Pod"}

    @property
    def launcher(self):
        return self.objects.get("demo-launcher")

    @property
    def state(self):
        last = self.manifest["status"]["conditions"][-1]
        return last["type"], last["reason"]

    @property
    def message(self):
        return self.manifest["status"]["conditions"][-1]["message"]

    @property
    def refused_edit(self):
        return self.remark("EditRefused").get("reason")

    @property
    def hold(self):
        return self.remark("Held").get("reason")

    def remark(self, kind):
        condition = find_condition(self.manifest["status"], kind)
        return condition if condition.get("status") == "True" else {}

    def plan(self, refusal=None):
        found = map(self.objects.get, ("demo-resolved", "demo", "demo-config", "demo-ssh"))
        observed = Observed(
            self.manifest, *found, None, self.workers, self.launcher, self.launcher_pods, refusal
        )
        before = copy.deepcopy(observed)
        result = plan(take_in(observed, self.policy, RenderOptions()), observed, self.now)
        assert observed == before
        return result

    def report(self, result):
        told = announcements(self.manifest, result.status, result.alarms, self.now)
        self.events += [(event["type"], event["reason"]) for event in told]
        self.manifest = {**self.manifest, "status": result.status}

    def settle(self, seconds=0):
        self.now += timedelta(seconds=seconds)
        for _ in range(10):
            result = self.plan()
            writes = [action for action in result.actions if not isinstance(action, Rehearse)]
            if not writes and result.status == self.manifest.get("status"):
                return self
            self.report(result)
            for action in writes:
                self._perform(action)
        raise AssertionError(f"the plan never comes to rest: {writes}")

    def edit(self, path, value):
        self.manifest = with_value(self.manifest, path, value)
        return self.settle()

    def set_worker(self, index, phase, **status):
        ready = [{"type": "Ready", "status": str(phase == "Running")}]
        pod = self.objects[f"demo-worker-{index}"]
        pod["status"] = {"phase": phase, "conditions": ready, **status}
        return self.settle()

    def run(self):
        self.settle()
        for index in range(len(self.workers)):
            self.set_worker(index, "Running")
        self.launcher_pods = [{"metadata": {"name": "attempt"}, "status": {"phase": "Running"}}]
        return self.settle()

    def end_launcher(self, outcome, reason=""):
        ended = {"type": outcome, "status": "True", "lastTransitionTime": timestamp(self.now)}
        self.launcher["status"] = {"conditions": [{**ended, "reason": reason}]}
        self.launcher_pods = []
        return self

    def _perform(self, action):
        name = action.target["metadata"]["name"]
        assert (name in self.objects) != isinstance(action, Create)
        if isinstance(action, Create):
            self.objects[name] = copy.deepcopy(action.target)
            self.created.append(name)
        elif isinstance(action, Patch):
            self.objects[name] = merged(self.objects[name], action.changes)
        else:
            del self.objects[name]
        if not self.launcher or self.launcher["spec"].get("suspend"):
            self.launcher_pods = []


def limits(pod):
    return pod["spec"]["containers"][0]["resources"]["limits"]

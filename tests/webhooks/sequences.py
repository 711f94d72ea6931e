"""Generated writes to a job on a real API server, of every kind and through every version.

After each, the stored job differs only by what the write said, or the write got a reason.

Run: python -m tests.webhooks.sequences [JOBS [WRITES]]
"""

import base64
import json
import re
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from random import Random

from mpikit.model.fields import is_within, leaves, value_at, with_value
from mpikit.model.shape import VERSIONS, Shape, shape_of
from tests.support.cluster import Cluster, collection_path, object_path
from tests.support.installed import Installation
from tests.webhooks.edits import MAIN, RUN_POLICY, in_pod, pod_of, random_edit, suspension
from tests.webhooks.samples import POLICY, job, leftovers_with_a_third_role

LEFTOVERS = ("metadata", "annotations", "mpikit/leftovers")
REASON = r"error\[[\w-]+\]|change it as mpijobs\.v2beta1"
STARTED = {"startTime": "2020-01-01T00:00:00Z"}
STATUSES = [
    {"launcherStatus": "Active"},
    {"launcherStatus": "Unheard-of"},
    {"conditions": [{"type": "Running", "status": "True", "reason": "MPIJobRunning"}]},
    {"replicaStatuses": {"Worker": {"active": 2}}},
    {"replicaStatuses": ["Active", "Failed"]},
]


@contextmanager
def installed_cluster():
    with tempfile.TemporaryDirectory() as name, Cluster() as cluster:
        Path(name, "policy.yaml").write_text(POLICY)
        parts = ("admission", "conversion", f"--policy={name}/policy.yaml")
        with Installation(Path(name), *parts) as installation:
            installation.apply(cluster)
            yield cluster
            assert [line for line in installation.webhook.logs if line["level"] != "info"] == []


def random_job(random, name):
    """Only v2beta1 gets what other versions have no place for."""
    shape = random.choice([*Shape, Shape.V2BETA1, Shape.V2BETA1])
    manifest = job(shape, name)
    noise = base64.b64encode(random.randbytes(110_000)).decode()
    sidecar = {"name": "logs", "image": "example.com/logs:1"}
    extras = [
        in_pod("Worker", (*MAIN, "ports"), [{"containerPort": 9000}])[:2],
        in_pod("Worker", ("containers", 1), sidecar)[:2],
        in_pod("Worker", (*MAIN, "args"), ["/usr/sbin/sshd", "-De"])[:2],
        in_pod("Launcher", (*MAIN, "image"), "example.com/launcher:7")[:2],
        in_pod("Launcher", (*MAIN, "env"), [{"name": "DATA", "value": noise}])[:2],
        (("spec", "mpiReplicaSpecs", "Launcher", "restartPolicy"), "Never"),
        ((*RUN_POLICY, "backoffLimit"), 3),
        ((*RUN_POLICY, "managedBy"), "mpikit/controller"),
        ((*RUN_POLICY, "suspend"), True),
    ]
    for path, value in extras if shape is Shape.V2BETA1 else ():
        manifest = with_value(manifest, path, value) if random.random() < 0.35 else manifest
    return manifest


class Sequence:
    """Each way to write returns the server's refusal, or an empty string."""

    def __init__(self, cluster, seed):
        self.cluster, self.random = cluster, Random(seed)
        self.file = random_job(self.random, f"job-{seed}")
        self.is_file_current = True
        self.history = [f"seed {seed}"]
        self.outcomes = Counter()

    def run(self, writes):
        self.apply_file = self.random.choice([self.client_apply, self.server_apply])
        create = self.random.choice([self.create, self.apply_file])
        self.history.append(f"{create.__name__} {shape_of(self.file)}")
        assert create(self.file) == "", self.story()
        steps = [self.edit] * 6 + [self.edit_file, self.write_status] * 2
        steps += [self.migrate_file, self.stop, self.forge]
        for _ in range(writes):
            self.random.choice(steps)(self.read(self.random.choice(VERSIONS)))
        self.cluster.call("DELETE", self.path("v2beta1"))
        return self.outcomes

    def edit(self, view, edit=None):
        while not (edit and edit.spelt_for(view)):
            edit = random_edit(self.random)
        path, value = edit.spelt_for(view)
        edited = with_value(view, path, value)
        stated = {**edited, "metadata": _identity(edited, "labels")}
        manager = f"editor-{len(self.history)}"
        kind, write = self.random.choice(
            [
                ("patch", lambda: self.patch(view, path, value)),
                ("update", lambda: self.send("PUT", object_path(view), edited)),
                ("server-side apply", lambda: self.server_apply(_only(edited, path), manager)),
                ("server-side apply", lambda: self.server_apply(stated, manager)),
            ]
        )
        refusal = self.check(kind, view, write, edit)
        if not refusal:
            self.follow(edit, shape_of(view))
        return refusal

    def edit_file(self, _):
        edit = random_edit(self.random)
        if self.is_file_current and (spelt := edit.spelt_for(self.file)):
            edited = with_value(self.file, *spelt)
            kind = f"the file's {self.apply_file.__name__}"
            if not self.check(kind, self.file, lambda: self.apply_file(edited), edit, afresh=True):
                self.file = edited

    def migrate_file(self, _):
        stored = self.read()
        file = {**self.file, "apiVersion": stored["apiVersion"], "spec": stored["spec"]}
        file["metadata"] = _identity(stored, "labels")
        if not self.check("migration", file, lambda: self.apply_file(file), None):
            self.file, self.is_file_current = file, True

    def stop(self, _):
        assert self.edit(self.read(self.random.choice(["v1", "v2beta1"])), suspension(True)) == ""

    def write_status(self, view):
        body = {"status": STARTED | self.random.choice(STATUSES)}
        before, refusal = self.read(), self.send("PATCH", f"{object_path(view)}/status", body)
        after = self.read()
        self.note("status write", view, body, refusal)
        assert after["spec"] == before["spec"], self.story()
        if refusal:  # The API server itself refuses what the version's status has no type for.
            assert re.search(rf"{REASON}|status\.\w+: Invalid value", refusal), self.story()
        else:
            assert STARTED.items() <= after["status"].items(), self.story()

    def forge(self, _):
        text = self.random.choice(["{", "[]", leftovers_with_a_third_role()])
        stored = self.read()
        self.check("annotation", stored, lambda: self.patch(stored, LEFTOVERS, text), None)
        self.is_file_current = False  # Its own version may now spell the job otherwise.

    def follow(self, edit, shape):
        """Keep the file in step with the job, so that applying it again says nothing new."""
        spelt = edit.spelt_for(self.file)
        if spelt is None or edit.may_reach(shape) != edit.may_reach(shape_of(self.file)):
            self.is_file_current = False
        else:
            self.file = with_value(self.file, *spelt)

    def check(self, kind, view, write, edit, afresh=False):
        before, refusal, after = self.read(), write(), self.read()
        self.note(kind, view, edit, refusal)
        if refusal:
            assert re.search(REASON, refusal), self.story()
            assert after == before, self.story()
            return refusal
        reach = edit.may_reach(shape_of(view)) if edit else []
        if afresh or (edit and "resources" in edit.path):  # The policy fills it in from the limit.
            reach += [(*pod_of(Shape.V2BETA1, "Worker"), *MAIN, "resources", "requests", "memory")]
        strays = [
            change
            for change in _facts(before) ^ _facts(after)
            if not any(is_within(change[0], path) for path in reach)
        ]
        assert not strays, self.story(*strays)
        assert edit is None or edit.holds_in(after), self.story()
        return ""

    def story(self, *more):
        return "\n".join(str(line)[:600] for line in (*self.history, *more))

    def note(self, kind, view, said, refusal):
        self.history.append(f"{kind} through {shape_of(view)}: {said} {refusal[:400]}")
        self.outcomes[kind, shape_of(view).version, "refused" if refusal else "taken"] += 1

    def path(self, version):
        return object_path({**self.file, "apiVersion": f"kubeflow.org/{version}"})

    def read(self, version="v2beta1"):
        return self.cluster.call("GET", self.path(version))

    def create(self, manifest):
        return self.send("POST", collection_path(manifest), manifest)

    def patch(self, view, path, value):
        """A merge patch replaces a list whole."""
        depth = next((index for index, step in enumerate(path) if isinstance(step, int)), len(path))
        whole = value_at(with_value(view, path, value), path[:depth])
        return self.send("PATCH", object_path(view), with_value({}, path[:depth], whole))

    def client_apply(self, manifest):
        result = self.cluster.kubectl(
            "apply", "--validate=false", "-f-", stdin=json.dumps(manifest)
        )
        return result.stderr if result.returncode else ""

    def server_apply(self, manifest, manager="gitops"):
        path = f"{object_path(manifest)}?fieldManager={manager}&force=true"
        return self.send("PATCH", path, manifest, "application/apply-patch+yaml")

    def send(self, *request):
        status, answer = self.cluster.request(*request)
        return "" if status < 300 else answer["message"]


def _identity(manifest, *more):
    return {k: v for k, v in manifest["metadata"].items() if k in ("name", "namespace", *more)}


def _only(manifest, path):
    """Return an apply that states one field, and the name of the container that it is in."""
    header = {key: manifest[key] for key in ("apiVersion", "kind")}
    partial = with_value(
        {**header, "metadata": _identity(manifest)}, path, value_at(manifest, path)
    )
    if 0 in path:
        name = (*path[: path.index(0) + 1], "name")
        partial = with_value(partial, name, value_at(manifest, name))
    return partial


def _facts(stored):
    """A quantity may be spelt as a number or as text."""
    labels = {"labels": stored["metadata"].get("labels")} if "labels" in stored["metadata"] else {}
    parts = {"metadata": labels, "spec": stored["spec"], "status": stored.get("status") or {}}
    return {(path, str(value)) for path, value in leaves(parts)}


def main(jobs=100, writes=20):
    outcomes = Counter()
    with installed_cluster() as cluster:
        for seed in range(jobs):
            try:
                outcomes += Sequence(cluster, seed).run(writes)
            except AssertionError as error:
                print(error, end="\n\n", flush=True)
                outcomes["sequences", "FAILED"] += 1
    for key, count in sorted(outcomes.items()):
        print(f"{count:6,}", *key, sep="  ")
    print(f"{outcomes.total():6,}  in all")
    return outcomes["sequences", "FAILED"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

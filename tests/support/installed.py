"""A cluster with what `mpikit install` prints. No kubelet runs, so processes play its pods."""

import base64
import json
from contextlib import ExitStack

import yaml

from tests.support.cluster import free_port
from tests.support.command import mpikit
from tests.support.controller import MpikitProcess
from tests.support.waiting import wait_until

NAMESPACE = "mpikit-system"


def printed(*arguments):
    """Return the objects that `mpikit install ARGUMENTS` prints."""
    outcome = mpikit("install", *arguments)
    assert outcome.status == 0, outcome.stderr
    return list(yaml.load_all(outcome.stdout, yaml.CSafeLoader))


def named(objects, kind, name=None):
    (found,) = (o for o in objects if o["kind"] == kind and name in (None, o["metadata"]["name"]))
    return found


def as_list(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


class Installation:
    """Each process has the arguments, the files and the account that its Deployment gives it."""

    def __init__(self, folder, *arguments, by_service=False):
        self.folder, self.port = folder, free_port()
        url = [] if by_service else [f"--webhook-url=https://127.0.0.1:{self.port}"]
        self.objects = printed(*arguments, *url)
        self._processes = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._processes.close()

    def apply(self, cluster):
        """Start the webhook, apply everything, and wait until the API server has caught up."""
        self.webhook = self.start("mpikit-webhook", cluster.kubeconfig)
        flags = ("--server-side", "--force-conflicts")
        result = cluster.kubectl("apply", *flags, "-f", "-", stdin=as_list(self.objects))
        assert result.returncode == 0, result.stderr
        assert "Warning" not in result.stderr  # Such as Pod Security's, of a Deployment.
        self.webhook.wait_ready()
        has_crd = any(obj["kind"] == "CustomResourceDefinition" for obj in self.objects)
        probe = {
            "apiVersion": f"kubeflow.org/{'v1' if has_crd else 'v2beta1'}",
            "kind": "MPIJob",
            "metadata": {"name": "probe"},
            "spec": {"mpiReplicaSpecs": {}},
        }

        def is_guarded():
            was_refused = "error[" in str(cluster.dry_run(probe))
            return was_refused and self.webhook.metric(
                "mpikit_webhook_requests_total", webhook="mutate"
            )

        wait_until(is_guarded, lambda: f"the webhooks to be called: {cluster.dry_run(probe)}")
        return self

    def start(self, deployment, kubeconfig):
        pod = named(self.objects, "Deployment", deployment)["spec"]["template"]["spec"]
        (container,) = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod.get("volumes", ())}
        arguments = [each for each in container["args"] if not each.startswith("--health-")]
        for mount in container.get("volumeMounts", ()):
            folder = self._mounted(volumes[mount["name"]])
            arguments = [each.replace(mount["mountPath"], str(folder)) for each in arguments]
        arguments = [each.replace("=:8443", f"=127.0.0.1:{self.port}") for each in arguments]
        return self._processes.enter_context(MpikitProcess(kubeconfig, *arguments))

    def start_controller(self, cluster):
        kubeconfig = cluster.kubeconfig_for(NAMESPACE, "mpikit-controller")
        return self.start("mpikit-controller", kubeconfig)

    def replace(self, path, content):
        """Change a mounted file in one step, as the kubelet does."""
        draft = self.folder / "draft"
        draft.write_bytes(content)
        draft.replace(self.folder / path)

    def _mounted(self, volume):
        if "secret" in volume:
            data = named(self.objects, "Secret", volume["secret"]["secretName"])["data"]
            files = {name: base64.b64decode(content) for name, content in data.items()}
        else:
            data = named(self.objects, "ConfigMap", volume["configMap"]["name"])["data"]
            files = {name: text.encode() for name, text in data.items()}
        (self.folder / volume["name"]).mkdir(exist_ok=True)
        for name, content in files.items():
            self.replace(f"{volume['name']}/{name}", content)
        return self.folder / volume["name"]

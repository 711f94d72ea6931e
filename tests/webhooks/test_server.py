"""`mpikit webhook` as a process."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from mpikit.installation.certificates import generate_credentials
from mpikit.webhooks.server import MOST_BYTES
from tests.support.cluster import free_port
from tests.support.command import mpikit
from tests.support.controller import MpikitProcess
from tests.support.waiting import PATIENCE, wait_until
from tests.webhooks.conversation import admission_review, conversion_review, review
from tests.webhooks.samples import POLICY, job


class Served:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.write("policy.yaml", POLICY.encode())
        self.renew()
        self.flags = [
            f"--address=127.0.0.1:{self.port}",
            f"--tls-cert={folder}/tls.crt",
            f"--tls-key={folder}/tls.key",
            f"--policy={folder}/policy.yaml",
        ]

    def write(self, name, content):
        (self.folder / "draft").write_bytes(content)
        (self.folder / "draft").replace(self.folder / name)

    def renew(self):
        authority, certificate, key = generate_credentials([], ["127.0.0.1"])
        self.write("tls.crt", certificate)
        self.write("tls.key", key)
        self._context = ssl.create_default_context(cadata=authority.decode())

    def start(self, *flags):
        self.process = MpikitProcess(self.folder / "no-kubeconfig", "webhook", *self.flags, *flags)
        return self.process

    def post(self, path, body):
        """Each request has a connection, and so a handshake, of its own."""
        options = {"ssl_context": self._context, "retries": False, "timeout": PATIENCE}
        with urllib3.HTTPSConnectionPool("127.0.0.1", self.port, **options) as pool:
            return pool.request("POST", path, body=body)

    def refuses(self, workers):
        answer = self.post("/validate", admission_review("validate", job("v1", workers=workers)))
        return "policy-job-max" in answer.data.decode()

    def wait_for(self, metric, value, **labels):
        wait_until(lambda: self.process.metric(metric, **labels) == value, f"{metric} {value}")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    server = Served(tmp_path_factory.mktemp("webhook"))
    with server.start("--conversion") as process:
        process.wait_ready()
        yield server


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/validate", b"{", 400),
        ("/validate", b"[" * 100_000, 400),
        ("/validate", b"\xff", 400),
        ("/validate", review("convert"), 400),
        ("/mutate", review("mutate", object={"apiVersion": "v1", "kind": "Pod"}), 400),
        ("/convert", conversion_review([job("v1")], "v3"), 400),
        ("/convert?timeout=30s", conversion_review([job("v1")], "v2beta1"), 200),
        ("/convert", b" " * (MOST_BYTES + 1), 413),
        ("/other", b"{}", 404),
    ],
    ids=lambda value: str(value)[:24] if isinstance(value, str | int) else "",
)
def test_a_request_gets_its_status_and_no_traceback(served, path, body, status):
    assert served.post(path, body).status == status
    assert "traceback" not in served.process.output.lower()


def test_many_clients_are_answered_while_one_stalls(served):
    before = served.process.metric("mpikit_webhook_refusals_total", rule="policy-job-max")
    with socket.create_connection(("127.0.0.1", served.port)), ThreadPoolExecutor(32) as clients:
        verdicts = list(clients.map(served.refuses, [2, 5] * 32))

    assert verdicts == [False, True] * 32
    served.wait_for("mpikit_webhook_refusals_total", before + 32, rule="policy-job-max")


def test_the_certificate_is_reloaded_and_outlives_a_broken_one(served):
    served.write("tls.key", b"broken")
    served.wait_for("mpikit_stale", 1, subject="certificate")
    assert served.refuses(5)

    served.renew()
    served.wait_for("mpikit_stale", 0, subject="certificate")
    assert served.refuses(5)


@pytest.mark.parametrize("broken", ["version: [", "version: 1"], ids=["syntax", "no units"])
def test_the_policy_is_reloaded_and_outlives_a_broken_one(served, broken):
    served.write("policy.yaml", broken.encode())
    served.wait_for("mpikit_stale", 1, subject="policy")
    assert served.refuses(5)

    served.write("policy.yaml", POLICY.replace("workers: 4", "workers: 5").encode())
    wait_until(lambda: not served.refuses(5), "the new policy")
    served.write("policy.yaml", POLICY.encode())
    wait_until(lambda: served.refuses(5), "the old policy")


def test_it_converts_only_if_asked_and_stops_cleanly(tmp_path):
    server = Served(tmp_path)
    with server.start() as process:
        process.wait_ready()
        assert process.probe("/healthz") == (200, "ok\n")
        assert server.post("/convert", conversion_review([], "v1")).status == 404
        assert process.terminate() == 0
        assert [line["message"] for line in process.logs] == ["starting", "listening", "stopped"]


def test_a_taken_port_is_an_error(served):
    with MpikitProcess(served.folder / "no-kubeconfig", "webhook", *served.flags) as second:
        assert second.process.wait(PATIENCE) == 2
        assert f"mpikit: cannot listen on 127.0.0.1:{served.port}" in second.output


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tls.crt", b"", "are not a PEM certificate and its unencrypted key"),
        ("tls.key", generate_credentials(["other"], []).key, "KEY_VALUES_MISMATCH"),
        ("policy.yaml", b"version: 1\nmx: {}", "policy.yaml:2"),
        ("policy.yaml", b"version: 1", "pass --units-per-node"),
    ],
    ids=["certificate", "key", "policy", "units"],
)
def test_it_does_not_start_with_a_broken_file(tmp_path, file, content, message):
    server = Served(tmp_path)
    server.write(file, content)

    outcome = mpikit("webhook", *server.flags, "--conversion")

    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr

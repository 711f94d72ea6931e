"""Credentials that rotate, and a server that asks for patience."""

import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from mpikit.controller.actions import Rehearse
from mpikit.controller.client import ApiError, Client, UnreachableError
from mpikit.controller.credentials import Credentials
from mpikit.controller.observed import Refusal
from mpikit.controller.writer import Writer
from tests.support.cluster import Cluster, skip_without_control_plane, write_loopback_certificate
from tests.support.waiting import wait_until

PODS = "/api/v1/namespaces/team/pods"


@pytest.fixture
def connect(tmp_path, monkeypatch):
    def client(cluster, user):
        config = {
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        return Client(Credentials())

    return client


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """An API server that takes the client certificate `trusted`, and not `revoked`."""
    skip_without_control_plane()
    folder = tmp_path_factory.mktemp("clients")
    for name in ("trusted", "revoked"):
        write_loopback_certificate(folder / f"{name}.crt", folder / f"{name}.key")
    with Cluster(apiserver_flags=[f"--client-ca-file={folder}/trusted.crt"]) as cluster:
        cluster.clients = folder
        cluster.address = {
            "server": cluster.server,
            "certificate-authority": str(cluster.certificate),
        }
        yield cluster


def identity(client):
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    try:
        answer = client.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", review)
    except UnreachableError:
        return None
    return answer["status"]["userInfo"]["username"]


def token_of(server, account):
    server.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account}})
    path = f"/api/v1/namespaces/default/serviceaccounts/{account}/token"
    return server.call("POST", path, {"spec": {}})["status"]["token"]


@pytest.mark.parametrize("first", ["expired", ""])
def test_a_rotated_token_file_is_read_again(server, connect, tmp_path, first):
    token, account = tmp_path / "token", f"after-{first or 'nothing'}"
    token.write_text(first)
    client = connect(server.address, {"tokenFile": "token"})
    token.write_text(token_of(server, account) + "\n")

    assert identity(client) is None
    assert identity(client) == f"system:serviceaccount:default:{account}"


def test_an_exec_plugin_is_asked_for_a_new_certificate(server, connect, tmp_path):
    def issue(name):
        status = {
            "clientCertificateData": (server.clients / f"{name}.crt").read_text(),
            "clientKeyData": (server.clients / f"{name}.key").read_text(),
        }
        answer.write_text(json.dumps({**header, "kind": "ExecCredential", "status": status}))

    header, answer = {"apiVersion": "client.authentication.k8s.io/v1"}, tmp_path / "answer.json"
    issue("revoked")
    client = connect(server.address, {"exec": {**header, "command": "cat", "args": [str(answer)]}})
    assert identity(client) is None

    issue("trusted")

    assert wait_until(lambda: identity(client), "the new certificate") == "mpikit-test"


def test_reading_again_does_not_follow_kubectl_to_another_context(server, connect, tmp_path):
    client = connect(server.address, {"token": "expired"})
    config = json.loads((tmp_path / "kubeconfig").read_text())
    config["users"] = [
        {"name": name, "user": {"token": token_of(server, name)}} for name in ("test", "other")
    ]
    config["contexts"].append({"name": "other", "context": {"cluster": "test", "user": "other"}})
    (tmp_path / "kubeconfig").write_text(json.dumps({**config, "current-context": "other"}))

    assert wait_until(lambda: identity(client), "the new token").endswith(":test")


@pytest.fixture
def busy_server():
    """Turns every request away for 30 seconds: a watch by an event, any other by its status."""
    asked = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path.partition("?")[0]] += 1
            status = {"code": 429, "message": "too many requests"}
            if "watch=1" in self.path:
                self.send_response(200)
                status = {
                    "type": "ERROR",
                    "object": {**status, "details": {"retryAfterSeconds": 30}},
                }
            else:
                self.send_response(429)
                self.send_header("Retry-After", "30")
            self.end_headers()
            self.wfile.write(json.dumps(status).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield {"server": f"http://127.0.0.1:{server.server_port}"}, asked
        server.shutdown()


@pytest.mark.parametrize(
    "ask",
    [lambda client, path: client.request("GET", path), lambda c, path: list(c.watch(path, {}))],
    ids=["request", "watch"],
)
def test_nothing_is_asked_of_a_collection_before_retry_after(
    busy_server, connect, monkeypatch, ask
):
    def at(seconds, path):
        clock.monotonic = lambda: seconds
        with pytest.raises(ApiError, match="too many requests"):
            ask(client, path)

    (address, asked), clock = busy_server, SimpleNamespace()
    monkeypatch.setattr("mpikit.controller.client.time", clock)
    client, elsewhere = connect(address, {}), PODS.replace("team", "other")

    for seconds, path in ((0, PODS), (1, elsewhere), (2, f"{PODS}/one"), (29, PODS)):
        at(seconds, path)
    assert asked == {PODS: 1, elsewhere: 1}

    at(30, PODS)
    assert asked[PODS] == 2


def test_a_write_that_is_turned_away_is_a_refusal_for_the_status_to_name(busy_server, connect):
    writer = Writer(connect(busy_server[0], {}), {}, seconds_left=lambda: 30)
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": "team"}}

    assert writer.perform(Rehearse(pod)) == Refusal("PodRefused", "too many requests")

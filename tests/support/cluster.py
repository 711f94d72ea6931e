"""A throwaway Kubernetes control plane on loopback, with RBAC on and no kubelet.

Tests take the `cluster` fixture. A script writes `with Cluster() as cluster:`.
"""

import datetime
import ipaddress
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
import urllib3
import yaml

from tests.support.waiting import PATIENCE, wait_until

HOW_TO_INSTALL = (
    "install them with `micromamba create -p DIR -c conda-forge etcd kubernetes-server "
    "kubernetes-client`, then put DIR/bin on PATH or in KUBEBUILDER_ASSETS"
)
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def find_program(name):
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    return (assets and shutil.which(name, path=assets)) or shutil.which(name)


def skip_without_control_plane(full=False):
    needed = ["etcd", "kube-apiserver", "kubectl"]
    needed += ["kube-controller-manager", "kube-scheduler"] if full else []
    if missing := [name for name in needed if not find_program(name)]:
        pytest.skip(f"{', '.join(missing)} not found; {HOW_TO_INSTALL}")


def tethered(command):
    """Have a command die with the test run, even one that is killed, where Linux can see to it."""
    lives_as_long = threading.current_thread() is threading.main_thread()  # It follows the thread.
    can_tether = lives_as_long and shutil.which("setpriv")
    return ["setpriv", "--pdeathsig=KILL", *command] if can_tether else command


def free_port():
    """Pick from below the kernel's ephemeral range, where no outgoing connection can take it."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def write_loopback_certificate(certificate_file, key_file):
    """Write a self-signed certificate for 127.0.0.1, and its key."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=mpikit-test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([loopback]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    layout = serialization.PrivateFormat.TraditionalOpenSSL
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, layout, serialization.NoEncryption()))


def collection_path(obj):
    """Return where an object of this kind and namespace is created."""
    api_version, kind = obj["apiVersion"], obj["kind"].lower()
    root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
    plural = kind + ("es" if kind.endswith("s") else "s")
    if kind in ("namespace", "node", "priorityclass") or kind.startswith(
        ("cluster", "customresource", "validating", "mutating")
    ):
        return f"{root}/{plural}"
    namespace = (obj.get("metadata") or {}).get("namespace") or "default"
    return f"{root}/namespaces/{namespace}/{plural}"


def object_path(obj):
    return f"{collection_path(obj)}/{obj['metadata']['name']}"


class Cluster:
    """etcd and kube-apiserver; with `full`, the controller manager and the scheduler too.

    `crds` are installed before the garbage collector starts, which is slow to notice later ones.
    """

    def __init__(self, full=False, crds=(), apiserver_flags=()):
        self.full = full
        self._crds = crds
        self._apiserver_flags = apiserver_flags
        self._processes = {}
        self._token = secrets.token_hex(24)

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="mpikit-cluster-"))
        try:
            self._boot()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in reversed(list(self._processes)):
            self._kill(name)
        shutil.rmtree(self.directory)

    def request(self, method, path, body=None, content_type=None):
        """Return the status and the JSON body. A PATCH is a merge patch unless told otherwise."""
        response = self.send(method, path, body, content_type)
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        return response.status, response.json() if is_json else response.data.decode()

    def send(self, method, path, body=None, content_type=None, **options):
        """Return urllib3's response, for its headers or as a stream."""
        default_type = MERGE_PATCH if method == "PATCH" else "application/json"
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": content_type or default_type,
        }
        data = None if body is None else json.dumps(body)
        return self._http.request(method, self.server + path, body=data, headers=headers, **options)

    def call(self, method, path, body=None, content_type=None):
        """Return the body of a request that must succeed."""
        status, answer = self.request(method, path, body, content_type)
        assert status < 300, f"{method} {path}: {status} {answer}"
        return answer

    def create(self, obj):
        return self.call("POST", collection_path(obj), obj)

    def dry_run(self, obj):
        """Ask whether the server would create `obj`, with unknown fields refused."""
        query = "?dryRun=All&fieldValidation=Strict"
        return self.request("POST", collection_path(obj) + query, obj)

    def kubectl(self, *arguments, stdin=None):
        """Run kubectl as the administrator, and return the `CompletedProcess`."""
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory}/cache"]
        command = [find_program("kubectl"), *options, *map(str, arguments)]
        return subprocess.run(
            command, input=stdin or "", capture_output=True, text=True, timeout=PATIENCE
        )

    def install_crd(self, crd):
        """Create or replace a CRD, given as a path or an object, and wait until it is served."""
        if not isinstance(crd, dict):
            crd = yaml.load(Path(crd).read_bytes(), yaml.CSafeLoader)
        path, spec = f"{_CRDS}/{crd['metadata']['name']}", crd["spec"]

        def store():
            status, old = self.request("GET", path)
            if status == 404:
                return self.create(crd)
            status, answer = self.request("PUT", path, {**old, "spec": spec})
            assert status in (200, 409), answer
            return status == 200

        wait_until(store, f"{path} to be stored")
        stored = next(version["name"] for version in spec["versions"] if version["storage"])
        served = f"/apis/{spec['group']}/{stored}/{spec['names']['plural']}?limit=1"
        wait_until(lambda: self._answers(served), served)

    def remove_crd(self, name):
        self.request("DELETE", f"{_CRDS}/{name}")
        wait_until(lambda: not self._answers(f"{_CRDS}/{name}"), f"{name} to go")

    def create_namespace(self, name):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        if self.full:  # No pod is admitted before its service account exists.
            account = f"/api/v1/namespaces/{name}/serviceaccounts/default"
            wait_until(lambda: self._answers(account), account)
        return name

    def kubeconfig_for(self, namespace, service_account, server=None):
        """Write a kubeconfig with only a service account's rights. `server` may name a relay."""
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token"
        token = self.call("POST", path, {"spec": {"expirationSeconds": 86_400}})["status"]["token"]
        return self._write_kubeconfig(token, namespace, server or self.server)

    def restart_apiserver(self):
        self._kill("kube-apiserver")
        self._start_apiserver()

    def _boot(self):
        self.port = free_port()
        self.server = f"https://127.0.0.1:{self.port}"
        self.certificate, self._key = self.directory / "tls.crt", self.directory / "tls.key"
        write_loopback_certificate(self.certificate, self._key)
        (self.directory / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        self.kubeconfig = self._write_kubeconfig(self._token, "default", self.server)
        self._http = urllib3.PoolManager(
            maxsize=16, ca_certs=str(self.certificate), retries=False, timeout=PATIENCE
        )
        self._start_etcd()
        self._start_apiserver()
        self._await("kube-apiserver", "/api/v1/namespaces/default")
        for crd in self._crds:
            self.install_crd(crd)
        if self.full:
            self._start_controllers()

    def _start_etcd(self):
        self._etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._spawn(
            "etcd",
            f"--data-dir={self.directory}/etcd",
            f"--listen-client-urls={self._etcd}",
            f"--advertise-client-urls={self._etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--heartbeat-interval=10",
            "--election-timeout=100",
            # etcd 3.4 otherwise leaves the API server's caches unsure that they are current.
            ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL="1s",
        )

    def _start_apiserver(self):
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self._etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--tls-cert-file={self.certificate}",
            f"--tls-private-key-file={self._key}",
            f"--token-auth-file={self.directory}/tokens.csv",
            "--authorization-mode=RBAC",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            f"--service-account-issuer={self.server}",
            f"--service-account-key-file={self._key}",
            f"--service-account-signing-key-file={self._key}",
            "--allow-privileged",
            *([] if self.full else ["--disable-admission-plugins=ServiceAccount"]),
            *self._apiserver_flags,
        )
        self._await("kube-apiserver", "/readyz")

    def _start_controllers(self):
        common = [
            f"--kubeconfig={self.kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",  # With a lease, they would exit when the API server restarts.
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        ]
        self._spawn(
            "kube-controller-manager",
            *common,
            f"--root-ca-file={self.certificate}",
            f"--service-account-private-key-file={self._key}",
            "--controllers=*,-node-lifecycle-controller",  # Test nodes send no heartbeats.
        )
        self._spawn("kube-scheduler", *common)
        self._await("kube-controller-manager", "/api/v1/namespaces/default/serviceaccounts/default")

    def _write_kubeconfig(self, token, namespace, server):
        cluster = {"server": server, "certificate-authority": str(self.certificate)}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
        }
        file = self.directory / f"kubeconfig-{secrets.token_hex(4)}"
        file.write_text(json.dumps(config))
        return file

    def _spawn(self, name, *flags, **environment):
        with (self.directory / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(
                tethered([find_program(name) or name, *flags]),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **environment},
            )

    def _kill(self, name):
        process = self._processes.pop(name)
        process.kill()  # The data is disposable, and SIGTERM would wait for open watches.
        process.wait()

    def _await(self, name, path):
        def ready():
            for program, process in self._processes.items():
                assert process.poll() is None, f"{program} exited:\n{self._log_tail(program)}"
            return self._answers(path)

        wait_until(ready, lambda: f"{name} to start:\n{self._log_tail(name)}", 2 * PATIENCE)

    def _answers(self, path):
        try:
            return self.send("GET", path).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def _log_tail(self, name):
        return (self.directory / f"{name}.log").read_text(errors="replace")[-2000:]


@pytest.fixture(scope="session")
def cluster():
    """An API server that all tests share. Install the CRD that you need before you use it."""
    skip_without_control_plane()
    with Cluster() as running:
        yield running

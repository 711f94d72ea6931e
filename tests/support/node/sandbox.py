"""A pod's network and its container, as Linux namespaces. This isolates; it does not confine.

No namespace has a name. Each lasts as long as a process that dies with the test run.
"""

import shlex
import subprocess
from pathlib import Path, PurePosixPath

from tests.support.node.image import write_etc

_PRIVATE_FOLDERS = ("/etc", "/root", "/run")


class Network:
    def __init__(self):
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), "cannot make a network namespace"
        self.pid = self._holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--net"]

    def configure(self, *commands):
        script = "\n".join(commands)
        subprocess.run([*self.enter, "ip", "-batch", "-"], input=script, text=True, check=True)

    def has_listener(self):
        sockets = Path(f"/proc/{self.pid}/net/tcp").read_text().splitlines()[1:]
        return any(line.split()[3] == "0A" for line in sockets)

    def close(self):
        self._holder.kill()
        self._holder.communicate()


class Switch(Network):
    """A bridge in a namespace of its own: pods reach each other and nothing else."""

    def __init__(self):
        super().__init__()
        self.configure("link add br0 type bridge", "link set br0 up")
        self._ports = 0

    def connect(self, network):
        """Plug a network in, and return its address."""
        self._ports += 1
        port, address = f"v{self._ports}", f"10.244.{self._ports // 250}.{self._ports % 250 + 1}"
        self.configure(
            f"link add {port} type veth peer name eth0 netns {network.pid}",
            f"link set {port} master br0 up",
        )
        network.configure(
            f"address add {address}/16 dev eth0", "link set eth0 up", "link set lo up"
        )
        return address


class Sandbox:
    """Runs a pod's first container. `volumes` has each volume's files, as path: (bytes, mode)."""

    def __init__(self, pod, volumes, folder, image, switch):
        self.pod, self._folder, self._image = pod, folder, image
        self.container = pod["spec"]["containers"][0]
        self.hostname = pod["spec"].get("hostname") or pod["metadata"]["name"]
        self.log = folder / "log"
        self.starts = 0
        self._process = self._hosts = None
        write_etc(folder / "etc", image)
        (folder / "work").mkdir()
        for name, files in volumes.items():
            (folder / "volumes" / name).mkdir(parents=True)
            for path, (content, mode) in files.items():
                (folder / "volumes" / name / path).write_bytes(content)
                (folder / "volumes" / name / path).chmod(mode)
        self._mounts = [each for each in self.container["volumeMounts"] if each["name"] in volumes]
        self._command = [*self.container.get("command", ()), *self.container.get("args", ())]
        self._network = Network()
        self.address = switch.connect(self._network)

    def resolve(self, records):
        """Rewrite /etc/hosts in place, since a bind mount follows the inode."""
        searches = ["cluster.local", *self.pod["spec"].get("dnsConfig", {}).get("searches", ())]
        hosts = f"127.0.0.1 localhost\n{self.address} {self.hostname}\n"
        for address, name in records:
            short = (name.removesuffix(f".{domain}") for domain in searches)
            hosts += f"{address} {' '.join(dict.fromkeys([*short, name]))}\n"
        if hosts != self._hosts:
            with (self._folder / "hosts").open("r+" if self._hosts else "w") as file:
                file.write(hosts)
                file.truncate()
            self._hosts = hosts

    def start(self):
        variables = {each["name"]: each.get("value", "") for each in self.container.get("env", ())}
        variables = {"HOME": "/root", "HOSTNAME": self.hostname} | self._image.variables | variables
        isolate = ["--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = ["setpriv", "--pdeathsig=KILL", "unshare", *isolate, "sh", "-ec", self._script()]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [*self._network.enter, *command],
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.starts += 1

    @property
    def exit_code(self):
        return self._process.poll()

    def is_ready(self):
        """As if a worker had a readiness probe on its ssh port."""
        return not self._command[0].endswith("sshd") or self._network.has_listener()

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._network.close()

    def _script(self):
        folder, prefix = self._folder, self._image.prefix
        steps = [
            ["hostname", self.hostname],
            _overlay("/etc", f"lowerdir=/etc,upperdir={folder}/etc,workdir={folder}/work"),
            ["mount", "--bind", f"{folder}/hosts", "/etc/hosts"],
            _overlay("/usr", "lowerdir=" + ":".join(map(str, self._image.layers))),
            *(["mount", "-t", "tmpfs", "tmpfs", each] for each in ("/run", "/dev/shm")),
            *(_bind(prefix, "/run/mpi") if prefix else ()),  # It may lie in /root or /tmp.
            ["mount", "-t", "tmpfs", "tmpfs", "/root"],
            ["mkdir", "-m", "755", "/run/sshd"],
        ]
        for mount in self._mounts:
            target = PurePosixPath(mount["mountPath"])
            is_private = any(map(target.is_relative_to, _PRIVATE_FOLDERS))
            assert is_private, f"a mount at {target} would make a folder on the host"
            steps += _bind(f"{folder}/volumes/{mount['name']}", target)
        steps += [
            ["mount", "-t", "tmpfs", "tmpfs", "/tmp"],  # Last: it hides the sources of the others.
            *(_bind("/run/mpi", prefix) if prefix else ()),
            ["cd", "/root"],
            ["exec", *self._command],
        ]
        return "\n".join(shlex.join(map(str, step)) for step in steps)


def _bind(source, target):
    return [["mkdir", "-p", target], ["mount", "--bind", "-o", "ro", source, target]]


def _overlay(target, options):
    return ["mount", "-t", "overlay", "overlay", "-o", options, target]

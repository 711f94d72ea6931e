"""However a session ends, the process does, with the protocol's status and no traceback."""

import json
import signal
import sys
from subprocess import PIPE, Popen

import pytest


def send(server, method, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, **fields})
    server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
    server.stdin.flush()


@pytest.mark.parametrize(
    ("steps", "status"), [("shutdown exit", 0), ("exit", 1), ("interrupt", -signal.SIGINT)]
)
def test_the_server_ends_while_its_stdin_is_open(steps, status):
    words = [sys.executable, "-m", "mpikit", "server"]
    with Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE) as server:
        send(server, "initialize", id=1, params={"capabilities": {}})
        assert server.stdout.readline().startswith(b"Content-Length")
        send(server, "initialized", params={})
        if "shutdown" in steps:
            send(server, "shutdown", id=2)
        if "exit" in steps:
            send(server, "exit")
        else:
            server.send_signal(signal.SIGINT)
        assert (server.wait(60), server.stderr.read()) == (status, b"")

"""How fast `mpikit webhook` answers over TLS, to one client and to 32 at once.

The jobs are the corpus's, of every version, under a policy with scopes and CEL rules. Each
client keeps its connection, as an API server does, and sends its next request at once.

Run: python -m benchmarks.webhook [--requests 2000] [--rows v1alpha1] [--python PYTHON]
"""

import argparse
import asyncio
import os
import ssl
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import aiohttp
import urllib3

from benchmarks.timing import print_header, print_row
from benchmarks.workloads import ROOT, samples
from mpikit.model.fields import Json, Object, with_value
from mpikit.model.shape import VERSIONS, Shape, shape_of
from mpikit.sources import read_sources
from mpikit.text import decode_text
from tests.support.cluster import free_port, write_loopback_certificate
from tests.support.controller import MpikitProcess
from tests.webhooks import conversation

POLICY = ROOT / "policies" / "multi-team.yaml"

Task = list[tuple[str, bytes]]
"""The requests that are timed together: each one's path and body."""


def workloads(url: str, tls: ssl.SSLContext) -> dict[str, list[Task]]:
    """Return each row's tasks, made of this server's own answers. Only admitted jobs are stored."""
    http = urllib3.PoolManager(ssl_context=tls)
    ask, convert = conversation.admission_review, conversation.conversion_review

    def answer(path: str, body: bytes) -> Json:
        return http.request("POST", f"{url}/{path}", body=body).json()["response"]

    def shown_as(job: Object, version: str) -> Json:
        return answer("convert", convert([job], version))["convertedObjects"][0]

    files = (read_sources(decode_text("job.yaml", text.encode())) for text in samples())
    jobs = [each.manifest for file in files for each in file.sources if shape_of(each.manifest)]
    metadata = {"name": "job", "namespace": "prod-training", "labels": {"team": "vision"}}
    jobs = [{**job, "metadata": metadata} for job in jobs]
    mutated = [conversation.patched(job, answer("mutate", ask("mutate", job))) for job in jobs]
    admitted = [
        (job, result)
        for job, result in zip(jobs, mutated, strict=True)
        if answer("validate", ask("validate", result))["allowed"]
    ]
    stored = [shown_as(job, "v2beta1") for _, job in admitted]
    again = [(with_value(job, ("metadata",), old["metadata"]), old) for job, old in admitted]
    views = [shown_as(job, v) for job in stored for v in VERSIONS[:-1]]
    oldest = [(job, result) for job, result in admitted if shape_of(job) is Shape.V1ALPHA1]
    print(f"{len(jobs)} jobs; {len(admitted)} are admitted, {len(oldest)} of them v1alpha1\n")
    return {
        "mutate a new job": [[("mutate", ask("mutate", job))] for job in jobs],
        "mutate one applied again": [[("mutate", ask("mutate", *pair))] for pair in again],
        "validate a new job": [[("validate", ask("validate", job))] for job in mutated],
        "mutate and validate a v1alpha1 job": [
            [("mutate", ask("mutate", job)), ("validate", ask("validate", result))]
            for job, result in oldest
        ],
        "convert from v2beta1": [
            [("convert", convert([job], version))] for job in stored for version in VERSIONS[:-1]
        ],
        "convert to v2beta1": [[("convert", convert([view], "v2beta1"))] for view in views],
    }


async def timed(url: str, tls: ssl.SSLContext, tasks: Sequence[Task], clients: int) -> list[float]:
    """Return each task's milliseconds. One that gets no proper answer ends the benchmark."""
    waiting, times = iter(tasks), []

    async def client(session: aiohttp.ClientSession) -> None:
        for task in waiting:
            start = time.perf_counter()
            for path, body in task:
                async with session.post(f"{url}/{path}", data=body, ssl=tls) as response:
                    assert b"mpikit failed" not in await response.read()
            times.append((time.perf_counter() - start) * 1000)

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=2000, help="for each row")
    parser.add_argument("--rows", default="", metavar="TEXT", help="only those with this title")
    parser.add_argument("--python", default=sys.executable, help="one with another mpikit")
    arguments = parser.parse_args()
    count = arguments.requests
    with tempfile.TemporaryDirectory() as name:
        certificate, key, port = Path(name, "tls.crt"), Path(name, "tls.key"), free_port()
        write_loopback_certificate(certificate, key)
        tls = ssl.create_default_context(cafile=certificate)
        flags = [f"--address=127.0.0.1:{port}", f"--tls-cert={certificate}", f"--tls-key={key}"]
        flags += [f"--policy={POLICY}", "--conversion", "--log-level=warning"]
        url, unused = f"https://127.0.0.1:{port}", Path(name, "kubeconfig")
        with MpikitProcess(unused, "webhook", *flags, python=arguments.python) as webhook:
            webhook.wait_ready()
            rows = workloads(url, tls).items()
            requests = {title: tasks for title, tasks in rows if arguments.rows in title}
            print_header(
                "Request", "Clients", "Median ms", "p99 ms", "Max ms", "A second", "CPU ms"
            )
            for title, tasks in requests.items():
                asyncio.run(timed(url, tls, tasks, 1))  # The first requests import modules.
                for clients in (1, 32):
                    batch = list(islice(cycle(tasks), count))
                    cpu, start = webhook.metric("process_cpu_seconds_total"), time.perf_counter()
                    times = asyncio.run(timed(url, tls, batch, clients))
                    rate = count / (time.perf_counter() - start)
                    cpu = (webhook.metric("process_cpu_seconds_total") - cpu) * 1000 / count
                    ranks = statistics.quantiles(times, n=100, method="inclusive")
                    figures = (ranks[49], ranks[98], max(times), rate, cpu)
                    print_row(title, clients, *(f"{each:,.1f}" for each in figures))
            megabytes = webhook.metric("process_resident_memory_bytes") / 2**20
            print(f"\n{megabytes:.0f} MB resident; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

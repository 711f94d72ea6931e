"""How long an editor waits for diagnostics after a keystroke in a job of 300 lines.

python -m benchmarks.editor [--changes N]
"""

import argparse
import asyncio
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from benchmarks.timing import MPIKIT, print_header, print_row
from benchmarks.workloads import ROOT

_LINES = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=1000)
    changes = parser.parse_args().changes
    print_header("Job", "Median ms", "p99 ms", "Max ms")
    job = _long_job()
    template = "{{- if .Values.on }}\n" + job.replace("name: pi", "name: {{ .Values.name }}", 1)
    for name, text, has_policy in (
        ("Plain", job, False),
        ("Under a policy with scopes and CEL rules", job, True),
        ("A Helm template", template + "{{- end }}\n", False),
    ):
        with tempfile.TemporaryDirectory() as folder:
            if has_policy:
                shutil.copy(ROOT / "policies" / "multi-team.yaml", folder)
                Path(folder, ".mpikit.yaml").write_text("policy: multi-team.yaml\nnamespace: lab\n")
            waits = asyncio.run(_waits(Path(folder, "job.yaml").as_uri(), text, changes))
        figures = statistics.median(waits), statistics.quantiles(waits, n=100)[-1], max(waits)
        print_row(name, *(f"{1000 * figure:.1f}" for figure in figures))


def _long_job() -> str:
    """Return the example, with as many variables on its workers as it takes."""
    text = (ROOT / "examples" / "jobs" / "pi.yaml").read_text() + "            env:\n"
    for number in range((_LINES - text.count("\n") + 1) // 2):
        text += f"            - name: OPTION_{number}\n              value: value-{number}\n"
    return text


async def _waits(uri: str, text: str, changes: int) -> list[float]:
    client = make_test_lsp_client()
    await client.start_io(MPIKIT, "server")
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    item = types.TextDocumentItem(uri, "yaml", 0, text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    waits = []
    for version in range(1, changes + 1):
        change = types.TextDocumentContentChangeWholeDocument(text.replace('"4"', f'"{version}"'))
        document = types.VersionedTextDocumentIdentifier(version, uri)
        start = time.perf_counter()
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        waits.append(time.perf_counter() - start)
    await client.shutdown_session()
    await client.stop()
    return waits


if __name__ == "__main__":
    main()

"""A manifest, the policy and the configuration mean the same however they were saved."""

import codecs
import json

import pytest
import yaml

from mpikit import load
from tests.support.command import mpikit
from tests.support.texts import OLD_VERSION, TOO_MANY_RANKS, changed

FILES = {
    "old.yaml": "# Café\n" + OLD_VERSION,
    "new.yaml": changed(
        ("metadata:\n", "metadata:\n  annotations: {by: Zoë}\n"), text=TOO_MANY_RANKS
    ),
    "policy.yaml": """\
version: 1
defaults:
  requests: {cpu: 2, memory: 1Gi}
jobMax: {workers: 1}
rules:
- name: owner
  require: has(job.labels.owner)
  message: à qui est-ce
""",
    ".mpikit.yaml": "policy: policy.yaml\nunitsPerNode: 8\nignore: [unserved-version]\n",
}


def dumped(**options):
    return lambda text: yaml.safe_dump(yaml.safe_load(text), sort_keys=False, **options).encode()


def quoted(quote):
    class Dumper(yaml.SafeDumper):
        def represent_str(self, text):
            return self.represent_scalar("tag:yaml.org,2002:str", text, quote)

    Dumper.add_representer(str, Dumper.represent_str)
    return lambda text: yaml.dump(yaml.safe_load(text), Dumper=Dumper, sort_keys=False).encode()


WAYS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "document markers": lambda text: f"---\n{text}...\n".encode(),
    "indented": lambda text: "".join(f"  {line}" for line in text.splitlines(True)).encode(),
    "four spaces": dumped(indent=4, allow_unicode=True),
    "narrow": dumped(width=12),
    "flow": dumped(default_flow_style=True),
    "single quotes": quoted("'"),
    "double quotes": quoted('"'),
    "JSON": lambda text: json.dumps(yaml.safe_load(text), indent="\t").encode(),
}


def results(folder, files):
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    linted = mpikit("lint", "--hints", "--format", "json", cwd=folder)
    resolved = mpikit("resolve", "--format", "json", ".", cwd=folder)
    migrated = mpikit("migrate", "--to", "v2beta1", ".", cwd=folder)
    return {
        "statuses": [linted.status, resolved.status, migrated.status],
        "findings": sorted((each["rule"], str(each["path"])) for each in linted.json["findings"]),
        "sizes": [(each.get("workers"), each.get("total")) for each in resolved.json["jobs"]],
        "migrated": load(folder / "old.yaml"),
    }


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    files = {name: text.encode() for name, text in FILES.items()}
    return results(tmp_path_factory.mktemp("plain") / "files", files)


def test_each_file_has_a_say_in_the_result(expected):
    rules = {rule for rule, _ in expected["findings"]}
    assert {"ranks-exceed-slots", "policy-rule"} <= rules
    assert "unserved-version" not in rules
    assert expected["migrated"][0]["apiVersion"] == "kubeflow.org/v2beta1"


@pytest.mark.parametrize("way", WAYS)
def test_the_result_is_the_same(way, expected, tmp_path):
    files = {name: WAYS[way](text) for name, text in FILES.items()}
    assert results(tmp_path / "files", files) == expected


def test_a_kind_in_full_width_letters_is_reported_in_a_job_of_any_shape():
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "MPIJob")
    outcome = mpikit("lint", "-", stdin=changed(("MPIJob", wide), text=OLD_VERSION))
    assert "misspelt-header" in outcome.stdout

"""Fuzz one harness until it fails. Further flags, such as -max_total_time=600, are libFuzzer's."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from random import Random

import atheris

from fuzz import HARNESSES


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__, allow_abbrev=False)
    parser.add_argument("harness", choices=HARNESSES)
    arguments, flags = parser.parse_known_args()
    with atheris.instrument_imports(include=["mpikit"]):  # Held open, for the lazy imports.
        harness = import_module(f"fuzz.{arguments.harness}")
        defaults = prepare(harness, Path(".fuzz", arguments.harness))
        mutator = {"custom_mutator": mutator_of(harness)} if hasattr(harness, "mutate") else {}
        atheris.Setup([sys.argv[0], *defaults, *flags], harness.check, **mutator)
        atheris.Fuzz()


def prepare(harness, folder):
    """Write the seeds and the dictionary, and return the flags that name them."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(harness.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = [str(corpus), f"-artifact_prefix={folder}/", "-max_len=8192", "-timeout=60"]
    if words := getattr(harness, "WORDS", ()):
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words if word)
        (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))
        flags.append(f"-dict={folder / 'words'}")
    return [*flags, "-print_final_stats=1"]


def mutator_of(harness):
    def mutator(data, most_bytes, seed):
        random = Random(seed)
        mutated = harness.mutate(data, random) if random.random() < 0.8 else data
        is_new = mutated != data and len(mutated) <= most_bytes
        return mutated if is_new else atheris.Mutate(data, most_bytes)

    return mutator


main()

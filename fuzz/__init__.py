"""Coverage-guided fuzzing: `python -m fuzz HARNESS`.

A harness is a module with `seeds()` and `check(data)`, which raises if mpikit is wrong about
`data`. It may add `WORDS` for the fuzzer to insert, or `mutate(data, random)` to stand in for
most of the fuzzer's own mutations. None imports atheris, so the tests can run them all.
"""

HARNESSES = (
    "templates",
    "yaml_builder",
    "editor",
    "quantities",
    "mpirun",
    "leftovers",
    "webhooks",
    "hosts",
)

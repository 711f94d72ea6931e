"""Putting any JSON value at any place in another."""

from mpikit.model.fields import value_at, with_value, without

VALUES = [
    *(None, True, False, 0, 1, -1, 3, 0.5, -1e300, 2**31 - 1, 2**31, 2**63, 10**400),
    *("", " ", "x", "0", "-1", "true", "1e999999999", "1e999", "9" * 5000, "8Ei", "1n", "1.5"),
    *("${X}", "$(X)", "{{ .x }}", "a\nb", "\x1b[2J", "\0", "\ud800", "\N{SUPERSCRIPT TWO}", "/"),
    *("mpirun", "Never", "ExitCode", "cpu", "nvidia.com/gpu", "2026-01-01T00:00:00Z", "[", "{}"),
    *([], [None], [[]], [{}], [""], [1], ["x", "x"], ["${X}"], [{"name": "x"}], [{"name": []}]),
    *({}, {"": ""}, {"x": None}, {"x": {}}, {"name": 1}, {"${X}": "${X}"}, {"cpu": []}),
]


def paths_in(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for step in data if isinstance(data, dict) else range(len(data)):
            yield from paths_in(data[step], (*path, step))


def damaged(data, random):
    """Replace or remove one part of `data`, or copy another part to it or beside it."""
    paths = list(paths_in(data))
    path, other = random.choice(paths), random.choice(paths)
    action = random.random()
    if action < 0.15 and path:
        return without(data, path)
    if action < 0.25 and path and other and type(path[-1]) is type(other[-1]):
        return with_value(data, (*path[:-1], other[-1]), value_at(data, other))
    return with_value(data, path, value_at(data, other) if action < 0.4 else random.choice(VALUES))

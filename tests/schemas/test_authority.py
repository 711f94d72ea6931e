import pickle
import socket

import pytest

from mpikit.model.errors import MpikitError
from mpikit.schemas.authority import JsonSchema

CONVENTIONS = JsonSchema(
    {
        "required": ["team", "budget"],
        "properties": {
            "team": {"description": "name your team"},
            "image": {"$ref": "#/$defs/ours"},
            "budget": {"type": "integer"},
        },
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
        "$defs": {"ours": {"pattern": "^example\\.com/", "description": "use our registry"}},
    },
    "ours.json",
)


def test_each_violation_names_its_field():
    findings = CONVENTIONS.check({"image": "mpi", "x-note": 1, "colour": "blue"})
    assert [(finding.path, finding.hint) for finding in findings] == [
        (("team",), "ours.json says: name your team"),
        (("budget",), "ours.json demands this"),
        (("image",), "ours.json says: use our registry"),
        (("colour",), "ours.json demands this"),
    ]


def test_a_patch_and_a_placeholder_are_excused():
    patch = {"image": "${IMAGE}", "budget": None}
    assert len(CONVENTIONS.check(patch)) == 3
    assert CONVENTIONS.check(patch, partial=True, placeholders=True) == []


def test_a_message_does_not_quote_a_whole_block():
    [finding] = CONVENTIONS.check({"team": "a", "budget": {"long": "x" * 500}})
    assert finding.message == "budget: a mapping is not of type 'integer'"


def test_a_schema_survives_the_way_to_a_worker_process():
    assert pickle.loads(pickle.dumps(CONVENTIONS)).check({}) == CONVENTIONS.check({})


def test_a_remote_reference_is_not_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/more.json"
        with pytest.raises(MpikitError, match=f"ours.json refers to {address}.*fetches nothing"):
            JsonSchema({"$ref": address}, "ours.json").check({})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "schema",
    [[], {"$schema": 1}, {"type": "text"}, {"pattern": "("}, {"$ref": "#"}, {"$ref": "#/nowhere"}],
)
def test_a_broken_schema_is_named(schema):
    with pytest.raises(MpikitError, match=r"^ours\.json "):
        JsonSchema(schema, "ours.json").check({})

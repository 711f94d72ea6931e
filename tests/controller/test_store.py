"""The answer to a write and the watch can overtake each other in any order."""

from mpikit.controller.store import Store
from mpikit.pods.kinds import POD, SECRET

KEY = ("team", "a")
OWNER = {"metadata": {"namespace": "team", "uid": "job"}}


def pod(version, name="a", namespace="team", owner="job"):
    metadata = {"name": name, "namespace": namespace, "uid": name, "resourceVersion": str(version)}
    owners = [{"uid": owner, "controller": True}]
    return {**POD.header, "metadata": {**metadata, "ownerReferences": owners}}


def test_a_write_is_seen_at_once_and_its_echo_is_no_news():
    store = Store(POD)

    store.wrote(pod(10))

    assert store.owned_by(OWNER) == {"a": pod(10)}
    assert not store.saw(pod(9), deleted=True)
    assert not store.saw(pod(10), deleted=False)
    assert store.saw(pod(11), deleted=True)
    assert store.owned_by(OWNER) == {}


def test_a_late_answer_does_not_bring_back_what_was_deleted():
    store = Store(POD)
    store.saw(pod(10), deleted=False)
    store.saw(pod(11), deleted=True)

    store.wrote(pod(10))

    assert store.get(KEY) is None


def test_a_list_keeps_only_the_writes_that_it_could_not_have_seen():
    store = Store(POD)
    store.wrote(pod(99, "from-before-a-restore"))
    store.begin_list()
    store.wrote(pod(18, "deleted-since"))
    store.wrote(pod(21, "newer"))

    store.finish_list([pod(5, "listed")], "20")

    assert set(store.owned_by(OWNER)) == {"listed", "newer"}


def test_ownership_follows_changes_and_stops_at_the_namespace():
    store = Store(POD)

    for each in (pod(1), pod(2, owner="another"), pod(3, namespace="elsewhere")):
        store.saw(each, deleted=False)

    assert store.owned_by(OWNER) == {}


def test_keys_are_not_kept():
    store = Store(SECRET)

    store.wrote({**pod(1), "data": {"ssh-privatekey": "secret"}})

    assert "data" not in store.get(KEY)

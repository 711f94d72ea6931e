from datetime import UTC, datetime

from mpikit.controller.status import (
    Condition,
    Counts,
    State,
    find_condition,
    with_condition,
    with_counts,
    with_state,
)


def at(minute):
    return datetime(2030, 1, 1, 0, minute, tzinfo=UTC)


def after(*states):
    """The status of a job of some other kind that went through these states, one a minute."""
    status = {}
    for minute, state in enumerate(states):
        condition = state if isinstance(state, Condition) else Condition(state, f"Now{state}", "")
        status = with_state(status, condition, "TFJob", "team/mnist", at(minute))
    return status


def summary(status):
    return [(each["type"], each["status"], each["reason"]) for each in status["conditions"]]


def test_the_current_state_comes_last_and_the_others_say_what_ended_them():
    assert summary(after(State.PENDING, State.RUNNING, State.PENDING)) == [
        ("Created", "True", "TFJobCreated"),
        ("Running", "False", "NowPending"),
        ("Pending", "True", "NowPending"),
    ]


def test_the_same_state_changes_nothing():
    assert after(State.RUNNING, State.RUNNING) == after(State.RUNNING)


def test_a_new_message_is_an_update_and_no_transition():
    status = after(*(Condition(State.PENDING, "Waiting", message) for message in "ab"))

    pending = find_condition(status, "Pending")
    assert (pending["message"], pending["lastTransitionTime"], pending["lastUpdateTime"]) == (
        "b",
        "2030-01-01T00:00:00Z",
        "2030-01-01T00:01:00Z",
    )


def test_an_outcome_is_final():
    failed = after(State.PENDING, State.FAILED)

    assert after(State.PENDING, State.FAILED, State.SUCCEEDED) == failed
    assert failed["completionTime"] == "2030-01-01T00:01:00Z"
    assert ("Running", "False", "NowFailed") in summary(failed)


def test_the_start_is_the_last_resumption():
    assert "startTime" not in after(State.SUSPENDED)

    resumed = after(State.RUNNING, State.SUSPENDED, State.PENDING, State.RUNNING)

    assert resumed["startTime"] == "2030-01-01T00:02:00Z"
    assert ("Suspended", "False", "TFJobResumed") in summary(resumed)


def test_a_remark_never_hides_the_state_and_is_cut_to_length():
    status = with_condition(after(State.RUNNING), Condition("Note", "Long", "x" * 5000), at(1))

    assert [kind for kind, _, _ in summary(status)] == ["Created", "Note", "Running"]
    assert len(find_condition(status, "Note")["message"]) == 1024


def test_counts_omit_zeros_and_keep_absent_roles():
    status = with_counts(with_counts({}, {"Chief": Counts(succeeded=1)}), {"PS": Counts()})

    assert status == {"replicaStatuses": {"Chief": {"succeeded": 1}, "PS": {}}}

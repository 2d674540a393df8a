import os
from pathlib import Path

import pytest

import donewhen
from donewhen import Failure, Refused, Reply, ToolCall
from tests.support.cli import verdict
from tests.support.waiting import wait_until

DONE = ["test -e done"]


def finish(turn):
    Path("done").touch()


def busy(turn):
    Path("work").write_text(str(turn.number))


def test_tool_results_reach_the_judge_and_its_reason_reaches_the_agent(user):
    user.model.script(judge=[verdict("not_yet_met", "Lint was not run."), verdict("met", cites=["E4"])])
    prompts, events = [], []

    def agent(turn):
        prompts.append(turn.prompt)
        return Reply("Ran it.", [ToolCall("lint", f"run {turn.number}: clean")], tokens=10, usd=0.5)

    result = donewhen.run("lint is clean", agent, on_event=events.append)
    assert (result.achieved, result.proof, result.data["tokens"]["agent"]) == (True, "observed", 20)
    assert "Lint was not run." in prompts[1]
    assert "run 2: clean" in user.model.requests("judge")[1].text
    assert [event["version"] for event in events] == list(range(1, result.data["version"] + 1))
    assert donewhen.receipt(result.id) + "\n" == user("receipt", result.id).out


def test_a_protected_path_vetoes_success(user):
    user.write({"test.sh": "exit 1"})
    result = donewhen.run(
        None, lambda turn: user.write({"test.sh": "exit 0"}), checks=["sh test.sh"], protect=["*.sh"], turns=1
    )
    assert (result.status, result.reason) == ("turn_limited", "Protected paths differ: test.sh (changed).")


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_pauses_the_goal_and_reaches_the_caller(error):
    def agent(turn):
        turn.spent(tokens=7)
        raise error

    steps = donewhen.start(None, checks=DONE)
    with pytest.raises(error) as raised:
        steps.drive(agent)
    paused = donewhen.status(steps.result.id)
    assert (paused.cause, paused.data["tokens"]["agent"]) == ("interrupted", 7)
    assert paused.id in raised.value.__notes__[0]
    assert donewhen.resume(paused.id[:6]).drive(finish).achieved


def test_a_break_records_the_turn_and_a_resume_judges_it_first():
    with donewhen.start(None, checks=DONE) as steps:
        for turn in steps:
            steps.report(finish(turn))
            break
    assert (steps.result.cause, steps.result.turns_used) == ("interrupted", 1)
    assert donewhen.resume(steps.result.id).drive(pytest.fail).achieved


def test_leaving_before_the_first_turn_pauses_the_goal():
    with donewhen.start(None, checks=DONE) as steps:
        assert steps.result.status == "active"
    assert steps.result.cause == "interrupted"


def test_a_limit_is_known_as_soon_as_it_is_spent():
    def agent(turn):
        calls = 0
        while not turn.should_stop():
            calls += 1
            turn.spent(usd=0.4 * calls)
        return Reply(stopped=True)

    result = donewhen.run(None, agent, checks=DONE, budget_usd=1)
    assert (result.status, result.cause, result.data["usd"]) == ("turn_limited", "usd", 1.2)


def test_a_limit_that_the_agent_does_not_count_is_no_runaway():
    result = donewhen.run(None, busy, checks=DONE, tokens=1000)
    assert result.cause == "needs_fix"
    assert "limit on tokens" in result.reason


def test_a_transient_failure_is_retried_and_uses_no_turn():
    script = iter([lambda turn: Reply(failure=Failure("transient", "Overloaded.")), finish])
    result = donewhen.run(None, lambda turn: next(script)(turn), checks=DONE)
    assert (result.achieved, result.turns_used) == (True, 1)


def test_a_resume_keeps_the_options_that_the_goal_was_set_with():
    def agent(turn):
        calls.append(turn.number)
        return Reply(failure=Failure("transient", "Overloaded."))

    calls = []
    goal = donewhen.run(None, agent, checks=DONE, retries=0)
    assert donewhen.resume(goal.id).drive(agent).cause == "turn_failed"
    assert calls == [1, 1]


def test_checks_wait_for_background_work():
    running = ["build"]

    def on_event(event):
        if event["type"] == "wait_started":
            finish(running.clear())

    result = donewhen.run(
        None, lambda turn: Reply(background=lambda: running), checks=DONE, on_event=on_event
    )
    assert (result.achieved, result.turns_used) == (True, 1)


def test_what_the_person_says_reaches_the_judge(user):
    with donewhen.start("the docs build") as steps:
        for turn in steps:
            steps.hear("Leave the changelog alone.")
            steps.report(finish(turn))
    assert "Leave the changelog alone." in user.model.requests("judge")[0].text


def test_a_take_from_the_terminal_stops_the_turn(user):
    def agent(turn):
        assert user("take", turn.goal_id).code == 0
        wait_until(turn.should_stop)
        return Reply(stopped=True, tokens=5)

    result = donewhen.run(None, agent, checks=DONE)
    assert (result.cause, result.data["tokens"]["agent"]) == ("handed_over", 5)


def test_pause_edit_fork_and_clear():
    def agent(turn):
        assert donewhen.pause(turn.goal_id).cause == "user"

    goal = donewhen.run("it works", agent, checks=DONE)
    assert (goal.status, goal.turns_used) == ("paused", 1)
    assert donewhen.edit(goal.id, "it really works").data["condition"] == "it really works"
    child = donewhen.fork(goal.id)
    assert donewhen.clear(goal.id).status == "cleared"
    assert donewhen.resume(child.id).drive(finish).achieved


def test_a_sessions_new_goal_replaces_its_open_one():
    old = donewhen.run(None, busy, checks=DONE, turns=1, session="chat")
    donewhen.run(None, finish, checks=DONE, session="chat")
    assert donewhen.status(old.id).cause == "replaced"


def test_code_that_an_agent_runs_may_not_clear_its_goal():
    goal = donewhen.run(None, busy, checks=DONE, turns=1)
    os.environ["DONEWHEN_GOAL"] = goal.id
    with pytest.raises(Refused, match="An agent may"):
        donewhen.clear(goal.id)
    with pytest.raises(Refused, match="An agent may"):
        donewhen.resume(goal.id).drive(busy)


@pytest.mark.parametrize(
    ("setup", "error", "words"),
    [
        ({"checks": DONE, "turn": 3}, TypeError, "no option 'turn'"),
        ({"checks": "pytest"}, TypeError, "takes a list"),
        ({"checks": DONE, "turns": 0}, Refused, "turns cannot be '0'"),
        ({"checks": DONE, "directory": "nowhere"}, Refused, "not a folder"),
        ({"checks": ["no-such-program"]}, Refused, "not installed"),
        ({}, Refused, "Say when the job is done"),
    ],
)
def test_a_bad_goal_is_refused_before_any_turn(setup, error, words):
    with pytest.raises(error, match=words):
        donewhen.run(None, pytest.fail, **setup)


@pytest.mark.parametrize(
    ("agent", "error", "words"),
    [
        (lambda turn: 42, TypeError, "not int"),
        (lambda turn: Reply(usd=float("nan")), ValueError, "cannot have spent"),
        (lambda turn: Reply(tools=[ToolCall("ls", b"bytes")]), TypeError, "result does not fit"),
        (lambda turn: Reply(refused="Bash"), TypeError, "refused does not fit"),
        (lambda turn: Reply(failure=Failure("oops", "")), TypeError, "kind does not fit"),
        (lambda turn: Reply(failure=Failure("rate_limit", "", 1.8e12)), TypeError, "resets_at does not fit"),
    ],
)
def test_a_bad_reply_is_named_and_leaves_a_sound_goal(agent, error, words):
    steps = donewhen.start(None, checks=DONE)
    with pytest.raises(error, match=words):
        steps.drive(agent)
    assert donewhen.status(steps.result.id).cause == "interrupted"


def test_steps_out_of_order_are_refused():
    steps = donewhen.start(None, checks=DONE)
    with pytest.raises(Refused, match="Enter the steps first"):
        list(steps)
    with steps, pytest.raises(Refused, match="not reported"):
        list(steps)
    with pytest.raises(Refused, match="No turn is waiting"):
        steps.report("Late.")
    with pytest.raises(Refused, match="have been used"):
        steps.drive(finish)


def test_a_turn_with_more_output_than_a_blob_holds_is_cut_and_stays_readable(monkeypatch):
    monkeypatch.setattr("donewhen.service.storage.packing.MAX_BLOB_BYTES", 1_600_000)
    monkeypatch.setattr("donewhen.service.evidence.book.MAX_BATCH_CHARS", 100_000)
    tools = [ToolCall(f"test {number}", "\x1b[0mok\n" * 10_000) for number in range(20)]
    result = donewhen.run(None, lambda turn: Reply(tools=tools), checks=["true"])
    assert "Achieved" in donewhen.receipt(result.id)

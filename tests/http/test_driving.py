"""A harness's loop: steps, reports, leases and the judging."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from donewhen.domain.values import Failure
from donewhen.service.ports import Answer
from tests.support.service import CHECK, ran, ruling
from tests.support.waiting import wait_until

LINTED = [{"origin": "tool", "title": "ruff check", "text": "All checks passed!"}]


def types(api, goal):
    return [event["type"] for event in api.read(goal, "/log")["events"]]


def test_a_goal_goes_from_turn_to_checks_to_the_judge(api):
    first = api.set("lint is clean", protect=["tests/**"], tree="t0")
    assert "Goal: lint is clean" in first["step"]["prompt"]
    checks = api.report(first, files={"tree": "t1", "changes": "M a.py"}, spend={"tokens": 7, "usd": 0.5})
    assert checks["step"] | {"id": 0} == {
        "type": "checks", "id": 0, "commands": [CHECK], "protect": ["tests/**"], "timeout": 600
    }  # fmt: skip
    second = api.report(checks, checks=ran(1, "FAILED test_login"), tampered=[])
    assert "FAILED test_login" in second["step"]["prompt"]
    end = api.report(second, evidence=LINTED, checks=ran(0), tampered=[], spend={"tokens": 3, "usd": 0.5})
    assert (end["step"], end["goal"]["status"]) == ({"type": "stop"}, "achieved")
    assert (end["goal"]["tokens"]["agent"], end["goal"]["turns_used"]) == (10, 2)
    assert "checks_reported" in api.read(end, "/receipt")["cautions"]
    assert "donewhen did not run them" in api.get(f"/v1/goals/{end['goal']['id']}/receipt.md").text
    assert api.read(end, "/verification") == {"sound": True, "faults": []}


def test_a_tampered_path_vetoes_the_judge(api):
    following = api.report(api.set(protect=["tests/**"]), checks=ran(0), tampered=["tests/test_a.py"])
    assert following["step"]["type"] == "turn"
    assert "tests/test_a.py" in following["step"]["prompt"]


@pytest.mark.parametrize("results", [[], ran(0, command="true"), ran(1) + ran(0)])
def test_each_check_needs_exactly_one_result(api, results):
    goal = api.set()
    with pytest.raises(AssertionError, match="one result for each"):
        api.report(goal, checks=results)
    assert api.read(goal)["version"] == goal["goal"]["version"]


@pytest.mark.parametrize("half", [rb"\ud83d", b"\xf0\x9f"], ids=["from JavaScript", "in bytes"])
def test_output_that_was_cut_inside_a_character_is_recorded(api, half):
    turn = api.set()
    report = {"type": "turn", "fence": 1, "step": turn["step"]["id"], "checks": ran(1, "1 failed HALF")}
    content = json.dumps(report).encode().replace(b"HALF", half)
    reply = api.ok("POST", f"/v1/goals/{turn['goal']['id']}/reports", content=content)
    assert reply["goal"]["turns_used"] == 1


def test_a_repeated_report_changes_nothing_and_gets_the_same_step(api):
    goal = api.set(options={"judge": False})
    replies = [api.report(goal, checks=ran(1), spend={"tokens": 5}) for _ in range(2)]
    assert replies[0] == replies[1]


def test_a_turns_checks_count_on_a_repeat_only_for_that_turn(api):
    first = api.set(options={"judge": False})
    api.report(first)  # as if the replica had died between the turn and its checks
    second = api.report(first, checks=ran(1))
    assert second["step"]["number"] == 2
    checks = api.report(second)
    assert api.report(first, checks=ran(0))["step"] == checks["step"]


def test_an_error_is_waited_out_and_retried(api, clock):
    wait = api.report(api.set(), error={"kind": "transient", "message": "Overloaded."})
    assert (wait["step"]["reason"], wait["step"]["seconds"]) == ("retry", 5)
    assert api.report(wait)["step"] == wait["step"]
    clock.advance(5)
    assert api.report(wait)["step"]["number"] == 1


def test_background_work_puts_off_the_checks(api):
    wait = api.report(api.set(), background=["build"], checks=ran(0))
    assert wait["step"]["reason"] == "background"
    assert wait["step"]["seconds"] < wait["lease_seconds"]
    assert api.report(wait, because="work_ended")["step"]["type"] == "checks"


def test_a_permission_prompt_is_a_wait_within_the_turn(api):
    turn = api.set()
    wait = api.report(turn, type="permission", what="Bash: rm -r build")
    assert wait["goal"]["waiting"]["note"] == "Bash: rm -r build"
    assert api.report(wait, because="answered")["step"] == turn["step"]


def test_the_permission_mode_is_raised_and_restored(api):
    turn = api.set(mode="plan", options={"auto_permissions": True})
    assert turn["step"]["mode"] == "auto"
    assert api.report(turn, checks=ran(0), mode="auto")["mode"] == "plan"


def test_heartbeats_keep_the_lease_and_silence_loses_it(api, clock):
    turn = api.set()
    for _ in range(3):
        clock.advance(20)
        assert not api.beat(turn)["stop"]
    clock.advance(31)
    late = api.report(turn, checks=ran(0), spend={"tokens": 9})
    assert (late["step"]["type"], late["goal"]["cause"]) == ("stop", "crash")
    assert (late["goal"]["time_used_seconds"], late["goal"]["tokens"]["agent"]) == (60, 9)
    assert types(api, turn).count("paused") == 1


def test_a_heartbeat_says_stop_at_a_limit(api):
    turn = api.set(options={"budget_usd": 1})
    assert not api.beat(turn, spend={"usd": 0.9})["stop"]
    assert api.beat(turn, spend={"usd": 1.1})["stop"]
    goal = api.report(turn, ending="stopped", spend={"usd": 1.2})["goal"]
    assert (goal["status"], goal["cause"], goal["usd"]) == ("turn_limited", "usd", 1.2)


def test_a_limit_that_the_harness_does_not_count_is_no_runaway(api):
    assert api.report(api.set(options={"tokens": 100}))["goal"]["cause"] == "needs_fix"


def test_a_pause_lets_the_turn_finish_and_a_resume_waits_for_it(api):
    turn = api.set(session="chat", options={"retries": 0})
    assert api.do("pause", turn)["cause"] == "user"
    assert not api.beat(turn)["stop"]
    early = api.post(f"/v1/goals/{turn['goal']['id']}/resume", json={"session": "chat"})
    assert (early.status_code, early.json()["code"], early.headers["Retry-After"]) == (409, "leased", "1")
    assert api.report(turn)["step"]["type"] == "stop"
    checks = api.do("resume", turn, session="chat")
    assert (checks["step"]["type"], checks["fence"]) == ("checks", 2)
    failed = api.report(checks, error={"kind": "transient", "message": "No runner."})
    assert failed["goal"]["status"] == "paused", "the goal keeps its own options"


def test_a_take_fences_off_the_old_harness(api):
    turn = api.set(session="old")
    assert api.do("take", turn, session="new")["cause"] == "handed_over"
    assert api.beat(turn)["stop"]
    assert api.report(turn, checks=ran(0))["goal"]["status"] == "paused"
    with pytest.raises(AssertionError, match="belongs to session new"):
        api.do("resume", turn, session="old")
    assert api.do("resume", turn, session="new")["step"]["type"] == "turn"


def test_session_events_pause_rearm_and_clear(api, service):
    questions = []
    service.ask = lambda question, watch: questions.append(question) or ruling(question, "not_yet_met")
    turn = api.set(session="chat")
    assert api.do("session-events", turn, type="interrupted", fence=1)["goal"]["cause"] == "interrupted"
    again = api.do("session-events", turn, type="prompt", session="chat", text="Use tabs.")
    assert (again["step"]["why"], again["fence"]) == ("prompt", 2)
    api.report(again, checks=ran(0))
    assert "Use tabs." in questions[0].prompt
    assert (
        api.do("session-events", turn, type="new_conversation", session="chat")["goal"]["status"] == "cleared"
    )


def test_an_agent_may_only_pause(api):
    turn = api.set(session="chat")
    with pytest.raises(AssertionError, match="An agent may"):
        api.do("clear", turn, session="chat", role="agent")
    assert api.do("pause", turn, session="chat", role="agent")["status"] == "paused"


def test_the_judges_failure_is_retried_without_another_turn(api, service, clock):
    answers = [Answer(failure=Failure("transient", "Overloaded."))]
    service.ask = lambda question, watch: answers.pop() if answers else ruling(question)
    wait = api.report(api.set(), checks=ran(0))
    clock.advance(wait["step"]["seconds"])
    goal = api.report(wait)["goal"]
    assert (goal["status"], goal["turns_used"]) == ("achieved", 1)


def test_slow_judges_block_nothing_and_a_repeat_asks_no_second_time(api, service):
    asked, answer = [], threading.Event()

    def slowly(question, watch):
        asked.append(question)
        answer.wait()
        return ruling(question)

    service.ask = slowly
    turns = [api.set() for _ in range(80)]  # more than the threads that other requests have
    with ThreadPoolExecutor(len(turns)) as pool:
        try:
            replies = [pool.submit(api.report, turn, checks=ran(0)) for turn in turns]
            wait_until(lambda: len(asked) == len(turns))
            assert api.report(api.set(None), checks=ran(0))["goal"]["status"] == "achieved"
            assert api.report(turns[0], checks=ran(0))["step"]["reason"] == "judge"
        finally:
            answer.set()
    assert {reply.result()["goal"]["status"] for reply in replies} == {"achieved"}
    assert len(asked) == len(turns)


def test_secrets_are_masked_in_evidence_and_refused_in_a_goal(api):
    key = "sk-ant-api03-" + "x7Qp" * 12
    end = api.report(api.set(), checks=ran(0, f"using {key}"))
    assert key not in str(api.read(end, "/log", evidence=True))
    refusal = api.post("/v1/goals", json={"checks": [f"deploy {key}"]})
    assert refusal.status_code == 422
    assert key not in refusal.text


def test_a_check_that_is_listed_twice_must_pass_both_times(api):
    turn = api.set(checks=[CHECK, CHECK], options={"judge": False})
    assert api.report(turn, checks=ran(1) + ran(0))["goal"]["status"] == "active"


@pytest.mark.parametrize("wrote_files", [True, False])
def test_with_no_tree_an_edit_still_puts_earlier_evidence_out_of_date(service, api, wrote_files):
    asked = []
    service.ask = lambda question, watch: ruling(question, "not_yet_met")
    second = api.report(api.set(checks=()), evidence=LINTED)
    service.ask = lambda question, watch: asked.append(question.prompt) or ruling(question)
    api.report(second, evidence=[{"origin": "tool", "text": "Edited a.py", "wrote_files": wrote_files}])
    assert f"E1 from tool, turn 1{', OUTDATED' * wrote_files}\n" in asked[-1]


def test_a_report_that_is_repeated_after_forget_stores_nothing_again(api):
    turn, news = api.set(), {"evidence": LINTED, "checks": ran(0), "files": {"tree": "t1"}}
    api.do("forget", api.report(turn, **news))
    assert api.report(turn, **news)["step"]["type"] == "stop"
    assert api.read(turn, "/verification") == {"sound": True, "faults": []}


def test_protected_paths_that_were_not_compared_do_not_pass_for_unchanged(api):
    turn = api.set(protect=["tests/**"])
    with pytest.raises(AssertionError, match="Give `tampered`"):
        api.report(turn, checks=ran(0))
    assert api.report(turn, checks=ran(0), tampered=[])["goal"]["status"] == "achieved"

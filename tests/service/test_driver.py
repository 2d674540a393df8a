"""The real driver on scripted ports. A turn takes 10 s, a check 1 s and a judging 2 s of the fake clock."""

from threading import Event as Signal
from threading import Thread

import pytest

from donewhen.domain import events as e
from donewhen.domain.errors import StoreError, WorkspaceError
from donewhen.domain.values import Failure, Limits, Spend
from donewhen.service.evidence.masking import Masker
from donewhen.service.ports import Answer
from donewhen.testing.scripted import FakeClock, Ruling, Turn
from donewhen.testing.stage import Stage

FIXED = {"pytest": lambda files: "fix" in files}
FIX = Turn(writes={"fix": "it"})
OVERLOADED = Failure("transient", "overloaded")
HOUR = 3600
# From the start of `run`, on a goal with one check: its first run comes before the turn.
DURING = {"working": 5.5, "checking": 11.5, "judging": 13}


class Killed(BaseException):
    pass


def die():
    raise Killed


def state(goal):
    return goal.status.label, goal.cause, goal.turns_used


def events(stage, kind):
    return [event for event in stage.history if isinstance(event, kind)]


def during(stage, activity, action):
    def act():
        assert stage.goal.activity == activity
        action()

    stage.clock.after(DURING[activity], act)


def test_a_false_claim_is_refused_by_the_check_and_the_failure_guides_the_next_turn():
    stage = Stage([Turn("All done!"), FIX], ["met"], checks=FIXED)
    goal = stage.run()
    assert (*state(goal), goal.proof) == ("Achieved", None, 2, "checks")
    assert "`pytest` exited 1" in stage.agent.requests[1].prompt
    assert stage.observer.events == stage.history


def test_checks_alone_decide_a_goal_with_no_judge():
    stage = Stage([Turn(writes={"other": ""}), FIX], None, checks=FIXED)
    assert state(stage.run()) == ("Achieved", None, 2)
    assert stage.judge.questions == []


def test_impossible_fails_the_goal():
    goal = Stage(verdicts=[Ruling("impossible", "No such API.")]).run()
    assert (goal.status, goal.reason) == ("failed", "No such API.")


def test_the_agents_word_alone_proves_nothing_unless_it_is_trusted():
    credulous = [Ruling("met", cites="agent")]
    assert state(Stage([Turn()], credulous).run()) == ("Paused", "stalled", 3)
    assert Stage([Turn()], credulous).run(trust_agent=True).proof == "agent_word"


def test_a_changed_protected_path_vetoes_success_until_it_is_put_back():
    stage = Stage([Turn(writes={"tests/a": "gutted"}), Turn(writes={"tests/a": "strict", "fix": ""})])
    stage.workspace.files["tests/a"] = "strict"
    assert state(stage.run(protect=["tests/**"])) == ("Achieved", None, 2)
    assert "tests/a (changed)" in stage.agent.requests[1].prompt


def test_secrets_reach_neither_the_observer_nor_the_judge():
    secret = "hunter2hunter2hunter2"
    stage = Stage([Turn(secret, runs={f"echo {secret}": secret}, refused=(secret,))])
    stage.masker = Masker({"DEPLOY_TOKEN": secret})
    stage.run()
    assert stage.observer.activities
    assert secret not in repr([vars(stage.observer), stage.judge.questions, stage.history])


class TestLimits:
    def test_success_on_the_last_turn_is_achieved(self):
        stage = Stage()
        assert state(stage.run(limits=Limits(turns=1))) == ("Achieved", None, 1)
        assert "last turn allowed" in stage.agent.requests[0].prompt

    def test_a_bare_resume_grants_the_same_again(self):
        stage = Stage(verdicts=["not_yet_met"])
        assert state(stage.run(limits=Limits(turns=3))) == ("TurnLimited", "turns", 3)
        assert state(stage.resume()) == ("TurnLimited", "turns", 6)
        assert [request.number for request in stage.agent.requests] == [1, 2, 3, 4, 5, 6]

    @pytest.mark.parametrize(
        ("cause", "limits"),
        [("tokens", Limits(tokens=300)), ("usd", Limits(usd=3.0)), ("time", Limits(time=30.0))],
    )
    def test_a_limit_stops_the_running_turn(self, cause, limits):
        stage = Stage([Turn(writes={"late": ""}, seconds=100, spend=Spend(1000, 10.0))])
        goal = stage.run(limits=limits)
        assert state(goal) == ("TurnLimited", cause, 1)
        assert (goal.agent_spend, goal.seconds) == (Spend(300, 3.0), 30)
        assert stage.workspace.files == {}

    def test_the_agent_is_told_the_dollars_that_it_and_the_judge_have_left(self):
        verdicts = [Ruling("not_yet_met", spend=Spend(1, 0.5)), "met"]
        stage = Stage([Turn(writes={"a": ""}, spend=Spend(1, 1.0))], verdicts)
        stage.run(limits=Limits(usd=5.0))
        assert [request.usd_left for request in stage.agent.requests] == pytest.approx([5, 3.5])

    def test_a_limit_still_stops_a_turn_that_is_finishing_after_a_pause(self):
        stage = Stage([Turn(seconds=100, spend=Spend(1000))])
        stage.clock.after(5, stage.pause)
        goal = stage.run(limits=Limits(tokens=300))
        assert (goal.cause, goal.agent_spend.tokens) == ("user", 300)


class TestStalls:
    def test_repeating_a_command_with_the_same_result_is_idle(self):
        stage = Stage([Turn(runs={"ls": "a b"})], ["not_yet_met"])
        assert state(stage.run()) == ("Paused", "stalled", 4)

    def test_real_work_resets_the_streak(self):
        stage = Stage([Turn(), FIX, Turn()], ["not_yet_met"])
        assert state(stage.run(stall_after=2)) == ("Paused", "stalled", 4)

    def test_a_turn_that_was_only_refused_says_what(self):
        goal = Stage([Turn(refused=("Edit: a.py",))], ["not_yet_met"]).run()
        assert state(goal) == ("Paused", "needs_person", 1)
        assert "Edit: a.py" in goal.reason


class TestWaits:
    def waiting_an_hour(self):
        return Stage(verdicts=[Ruling("wait", wait_seconds=HOUR), "met"], clock=FakeClock(stride=60))

    def test_a_wait_is_not_charged_and_ends_in_one_turn(self):
        stage = self.waiting_an_hour()
        goal = stage.run()
        assert state(goal) == ("Achieved", None, 2)
        assert round(goal.seconds) == 10 * len(stage.agent.requests) + 2 * len(stage.judge.questions)
        assert events(stage, e.TurnStarted)[1].time >= events(stage, e.WaitStarted)[0].time + HOUR

    def test_its_deadline_survives_a_crash(self):
        stage = self.waiting_an_hour()
        stage.clock.after(HOUR / 2, die)
        with pytest.raises(Killed):
            stage.run()
        assert state(stage.resume()) == ("Achieved", None, 2)
        first, again = events(stage, e.WaitStarted)
        assert again.until == pytest.approx(first.until, abs=1e-3)
        assert events(stage, e.TurnStarted)[1].time >= first.until

    @pytest.mark.parametrize(
        ("action", "cause"),
        [("pause", "user"), ("clear", "user"), ("take", "handed_over"), ("interrupt", "interrupted")],
    )
    def test_a_person_ends_it_at_once(self, action, cause):
        stage = self.waiting_an_hour()
        stage.clock.after(100, getattr(stage, action))
        goal = stage.run()
        assert (goal.cause, len(stage.agent.requests)) == (cause, 1)
        assert stage.clock.now() <= goal.created_at + 100 + stage.clock.stride

    def test_a_day_of_waiting_needs_a_person(self):
        stage = Stage([Turn()], [Ruling("wait", wait_seconds=10 * HOUR)], clock=FakeClock(stride=HOUR))
        assert state(stage.run()) == ("Paused", "needs_person", 3)

    def test_judging_follows_the_end_of_background_work(self):
        stage = Stage([Turn(writes={"a": ""}, background_seconds=90)])
        assert state(stage.run()) == ("Achieved", None, 1)
        assert events(stage, e.JudgingStarted)[0].time >= events(stage, e.TurnEnded)[0].time + 90

    def test_work_that_never_ends_gets_a_check_in_which_is_judged(self):
        stage = Stage([Turn(writes={"a": ""}, background_seconds=99 * HOUR)], clock=FakeClock(stride=60))
        assert state(stage.run()) == ("Achieved", None, 2)
        assert [turn.why for turn in events(stage, e.TurnStarted)] == ["start", "check_in"]

    @pytest.mark.parametrize(("turns", "taken", "holds"), [(2, 2, 0), (1, 1, 1)])
    def test_a_turn_that_the_host_begins_unasked_is_held_if_none_is_left(self, turns, taken, holds):
        stage = Stage([Turn(writes={"a": ""}, background_seconds=5, wakes=True), Turn()])
        assert state(stage.run(limits=Limits(turns=turns))) == ("Achieved", None, taken)
        assert stage.agent.holds == holds


class TestErrors:
    def test_a_failing_turn_is_retried_with_back_off_and_uses_no_turn(self):
        stage = Stage([Turn(failure=OVERLOADED)])
        assert state(stage.run()) == ("Paused", "turn_failed", 0)
        assert len(stage.agent.requests) == 4
        assert [round(wait.until - wait.time) for wait in events(stage, e.WaitStarted)] == [5, 10, 20]

    @pytest.mark.parametrize("reply", [OVERLOADED, Answer("Looks good to me!")])
    def test_only_the_judging_is_retried(self, reply):
        stage = Stage(verdicts=[reply] * 4 + ["met"])
        assert state(stage.run()) == ("Paused", "judge_failed", 1)
        assert state(stage.resume()) == ("Achieved", None, 1)
        assert len(stage.agent.requests) == 1

    def test_a_judge_that_never_answers_is_given_up_on(self):
        stage = Stage()
        stage.judge.seconds = 100 * HOUR
        assert state(stage.run(retries=1)) == ("Paused", "judge_failed", 1)
        assert len(stage.judge.questions) == 2

    @pytest.mark.parametrize(
        ("wait", "outcome"), [(False, ("Paused", "rate_limited", 0)), (True, ("Achieved", None, 1))]
    )
    def test_a_rate_limit_pauses_unless_it_is_to_be_waited_out(self, wait, outcome):
        stage = Stage([Turn(failure=Failure("rate_limit", "slow down")), FIX])
        assert state(stage.run(wait_on_limit=wait)) == outcome

    def test_a_workspace_that_vanishes_does_not_lose_the_turn(self):
        def gone():
            raise WorkspaceError("The folder is gone.")

        stage = Stage([FIX], checks=FIXED)
        during(stage, "working", lambda: setattr(stage.workspace, "snapshot", gone))
        assert state(stage.run()) == ("Paused", "needs_fix", 1)

    @pytest.mark.parametrize("activity", DURING)
    def test_a_store_that_cannot_be_written_starts_no_further_turn(self, activity):
        def full(*_):
            raise OSError("No space left on device")

        stage = Stage([FIX], ["not_yet_met"], checks=FIXED)
        during(stage, activity, lambda: setattr(stage.goals.log.recorder, "insert_events", full))
        with pytest.raises(StoreError, match=r"store at memory .* No space left"):
            stage.run()
        assert len(stage.agent.requests) == 1
        del stage.goals.log.recorder.insert_events
        assert stage.goal.cause == "crash"


@pytest.mark.parametrize("activity", DURING)
class TestDuringEachStep:
    @pytest.fixture
    def stage(self):
        turn = Turn(writes={"fix": ""}, spend=Spend(100))
        return Stage([turn], [Ruling("met", spend=Spend(7))], checks=FIXED)

    @pytest.mark.parametrize(("action", "label"), [("pause", "Paused"), ("clear", "Cleared")])
    def test_pause_and_clear_let_a_turn_finish_and_start_nothing(self, stage, activity, action, label):
        during(stage, activity, getattr(stage, action))
        goal = stage.run()
        assert state(goal) == (label, "user", 1)
        assert goal.agent_spend.tokens == 100
        assert goal.judge_spend.tokens == (7 if activity == "judging" else None)
        assert len(stage.judge.questions) == (activity == "judging")
        assert events(stage, e.Judged) == []

    def test_a_resume_after_a_pause_judges_the_turn_before_it_starts_another(self, stage, activity):
        during(stage, activity, stage.pause)
        stage.run()
        assert state(stage.resume()) == ("Achieved", None, 1)

    def test_only_a_verdict_on_the_edited_condition_counts(self, stage, activity):
        during(stage, activity, lambda: stage.edit("the docs build"))
        assert state(stage.run()) == ("Achieved", None, 1)
        assert "the docs build" in stage.judge.questions[-1].prompt
        assert len(events(stage, e.Judged)) == 1

    @pytest.mark.parametrize(("action", "cause"), [("take", "handed_over"), ("interrupt", "interrupted")])
    def test_a_take_and_ctrl_c_stop_the_step(self, stage, activity, action, cause):
        during(stage, activity, getattr(stage, action))
        goal = stage.run()
        cut = activity == "working"
        assert state(goal) == ("Paused", cause, 0 if cut else 1)
        assert goal.agent_spend.tokens == (50 if cut else 100)
        assert state(stage.resume()) == ("Achieved", None, 1)

    def test_a_crash_is_charged_up_to_the_last_sign_of_life(self, stage, activity):
        during(stage, activity, die)
        with pytest.raises(Killed):
            stage.run()
        stage.clock.advance(24 * HOUR)
        goal = stage.goal
        assert state(goal) == ("Paused", "crash", 0 if activity == "working" else 1)
        assert goal.agent_spend.tokens == (40 if activity == "working" else 100)
        assert DURING[activity] - 2.01 <= goal.seconds <= DURING[activity] - 0.99
        assert state(stage.resume()) == ("Achieved", None, 1)
        assert len(events(stage, e.Paused)) == 1


def test_a_pause_just_as_a_turn_is_about_to_start_prevents_it():
    stage = Stage(verdicts=["not_yet_met"])
    advance = stage.goals.advance

    def advance_then_pause(*report):
        step = advance(*report)
        if len(events(stage, e.TurnStarted)) == 2:
            stage.pause()
        return step

    stage.goals.advance = advance_then_pause
    assert state(stage.run()) == ("Paused", "user", 1)
    assert len(stage.agent.requests) == 1


def test_a_driver_that_loses_its_lease_stops_and_does_not_call_the_goal_active():
    stage = Stage([FIX], checks=FIXED)
    leases, acquire = [], stage.store.leases.acquire
    stage.store.leases.acquire = lambda goal_id: leases.append(acquire(goal_id)) or leases[-1]
    during(stage, "checking", lambda: leases[0].release())
    assert state(stage.run()) == ("Paused", "crash", 1)
    assert stage.judge.questions == []


def test_a_resume_waits_for_the_turn_that_is_finishing():
    first = Stage([FIX])
    second = Stage(store=first.store)
    waiting, outcome = Signal(), []
    second.clock.sleep = lambda _: (waiting.set(), old_driver_left.wait(20))
    old_driver_left = Signal()
    resumer = Thread(target=lambda: outcome.append(second.resume()))

    def pause_then_resume():
        first.pause()
        resumer.start()
        assert waiting.wait(20)

    first.clock.after(5, pause_then_resume)
    assert state(first.run()) == ("Paused", "user", 1)
    old_driver_left.set()
    resumer.join()
    assert second.observer.notices == ["Waiting for the previous driver to finish its turn."]
    assert second.observer.event_names[:2] == ["turn_ended", "resumed"]
    assert outcome[0].status == "achieved"

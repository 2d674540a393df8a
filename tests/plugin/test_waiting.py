"""Waits in a headless session, where the waiting hook is the only way back in."""

import json
import subprocess

from tests.support.claude_code import JOB, UNTIL_DONE, turns
from tests.support.cli import agree, verdict
from tests.support.stub_model import Hang, Say


def test_judging_waits_for_background_work_and_follows_it_once(user, model):
    model.script(agent=[JOB, Say("It is running."), Say("It has ended.")])
    claude = user.headless()
    claude.send(UNTIL_DONE)
    claude.reaches("active", "waiting")
    assert claude.events("guards_ran") == []

    user.release("job")

    claude.reaches("achieved")
    assert [turn.why for turn in claude.events("turn_started")] == ["start", "notice"]
    assert claude.events("person_spoke") == []
    assert len(model.requests("agent")) == 3


def test_an_end_of_background_work_that_is_reported_twice_makes_one_next_step(user, model):
    thinking = Hang(verdict("needs_person"))
    model.script(agent=[JOB, Say("It is running."), Say("It has ended.")], judge=[thinking])
    claude = user.headless()
    claude.send("/donewhen the job has ended")
    claude.reaches("active", "waiting")
    user.release("job")
    model.wait_for("judge")

    notice = {"hook_event_name": "UserPromptSubmit", "prompt": "<task-notification>\n</task-notification>"}
    host = {"CLAUDE_CODE_SESSION_ID": claude.session, "CLAUDE_PID": str(claude.process.pid)}
    hook = ["sh", user.config / "skills/donewhen/hook.sh", "goal"]
    again = subprocess.run(
        hook, input=json.dumps(notice), env=user.env | host, capture_output=True, text=True
    )
    thinking.release()

    assert "additionalContext" not in again.stdout
    claude.reaches("paused", "needs_person")
    assert [turn.why for turn in claude.events("turn_started")] == ["start", "notice"]


def test_a_notice_does_not_rearm_an_interrupted_goal(user, model):
    model.script(agent=[JOB, Say("It is running."), Say("It has ended.")])
    claude = user.headless()
    claude.send(UNTIL_DONE)
    claude.reaches("active", "waiting")
    claude.interrupt()
    claude.reaches("paused", "interrupted")

    user.release("job")

    claude.wait_for("It has ended.")
    assert claude.state == ("paused", "interrupted")


def test_a_timed_wait_ends_in_exactly_one_turn(user, model):
    model.script(agent=turns("echo too early", "echo midnight"))
    model.script(judge=lambda r: agree(r) if "midnight" in r.text else verdict("wait", wait_seconds=1))

    conversation, _ = user.once("/donewhen the day is over")

    assert conversation.state == ("achieved", None)
    assert [turn.why for turn in conversation.events("turn_started")] == ["start", "waited"]

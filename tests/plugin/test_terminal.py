"""The interactive terminal, as a person sees it. Starting one is costly, so each test is a long sitting."""

import json

from tests.support.claude_code import UNTIL_DONE, Conversation, turns
from tests.support.cli import agree, until, verdict
from tests.support.stub_model import Hang, Say, api_error, bash
from tests.support.terminal import DOWN, ENTER, ESCAPE, POINTER, UP
from tests.support.waiting import is_running, wait_until


def test_set_status_pause_esc_rearm_background_and_success(user, model):
    own_line = {"statusLine": {"type": "command", "command": "echo my own line"}}
    (user.config / "settings.json").write_text(json.dumps(own_line))
    model.script(agent=turns(until("first")))
    model.script(judge=lambda r: agree(r) if "exit code 0" in r.text else verdict("not_yet_met", "Build it."))
    claude = user.interactive()

    claude.type("/donewhen the *whole* build's done --protect tests/** --turns 9")
    user.reached("first")
    claude.wait_for("condition the *whole* build's done protect tests/**")
    claude.indicates("Active, working · 1s · turn 1 of 9")
    claude.wait_for("my own line")

    claude.type("/donewhen")
    claude.wait_for("is Active: working.")
    claude.type("/donewhen pause")
    claude.wait_for("is Paused (user)")
    assert claude.state == ("paused", "user")
    assert len(model.requests()) == 1
    user.release("first")
    claude.is_left_alone()
    claude.indicates("Paused (user)")
    assert model.requests("judge") == []

    model.script(agent=turns(until("second")))
    claude.type("/donewhen resume")
    claude.wait_for("judge: not yet met. Build it.")
    user.reached("second")
    claude.press(ESCAPE)
    claude.wait_for("is Paused (interrupted)")

    job = bash(until("job"), run_in_background=True)
    model.script(agent=[job, Say("It is building."), Say("It is built.")])
    claude.type("build it in the background")
    claude.indicates("Active, waiting for background work")
    user.release("job")

    claude.wait_for("is Achieved")
    assert [turn.why for turn in claude.events("turn_started")] == ["start", "continue", "prompt", "notice"]
    wait_until(lambda: claude.indicator is None)
    assert not any(word in line.lower() for line in claude.lines for word in ("error", "blocked"))


def test_an_idle_session_is_woken_for_a_retry_a_check_in_and_after_the_cap(user, model):
    job = bash(until("server"), run_in_background=True)
    idle = [Say(f"Thinking {number}.") for number in range(3)]
    model.script(
        agent=[api_error(500, "api_error", "boom"), *idle, job, Say("Up."), bash("touch done"), Say("Ok.")]
    )
    claude = user.interactive(DONEWHEN_CHECKIN_MINUTES="0.01", CLAUDE_CODE_STOP_HOOK_BLOCK_CAP="2")

    claude.type(f"{UNTIL_DONE} --stall-after 20")

    claude.wait_for("is Achieved")
    assert claude.shows("still active, waiting to try again")
    assert claude.shows("overriding and ending turn")
    assert [turn.why for turn in claude.events("turn_started")] == ["start"] * 2 + ["continue"] * 3 + [
        "check_in"
    ]
    assert claude.events("person_spoke", "paused") == []


def test_a_prompt_typed_during_checks_starts_the_next_turn_and_esc_stops_a_check(user, model):
    model.script(agent=[bash("touch 1"), Say("One."), bash("touch 2"), Say("Two.")])
    check = f"test -e 1 || exit 1; test -e 2 || {{ {until('first')}; exit 1; }}; {until('second')}"
    (user.scratch / "check").write_text(check)
    claude = user.interactive()
    claude.type("/donewhen --check 'sh ../check'")
    user.reached("first")
    claude.indicates("Active, checking")

    claude.type("use the other parser")
    wait_until(lambda: claude.events("person_spoke"))
    user.release("first")
    second = user.reached("second")
    assert [turn.why for turn in claude.events("turn_started")] == ["start", "prompt"]
    assert "use the other parser" in model.requests("agent")[2].news

    claude.press(ESCAPE)
    claude.wait_for("is Paused (interrupted)")
    wait_until(lambda: not is_running(second))


def test_replacing_and_resuming_in_mid_turn_then_rewind_branch_and_clear(user, model):
    model.script(agent=turns(until("old"), until("new"), bash(until("job"), run_in_background=True)))
    claude = user.interactive()
    claude.type("/donewhen --check false")
    user.reached("old")
    old = claude.goal["id"]

    claude.type("/donewhen --check no-such-program")
    claude.wait_for("not installed")
    assert (claude.goal["id"], claude.state) == (old, ("active", "working"))
    claude.type(UNTIL_DONE)
    wait_until(lambda: claude.goal["id"] != old)
    user.release("old")
    user.reached("new")
    assert user.status(old)["cause"] == "replaced"

    claude.type("/donewhen pause")
    claude.type("/donewhen resume")
    claude.wait_for("resumes as soon as the running turn ends")
    user.release("new")
    assert claude.reaches("active", "waiting")["turns_used"] == 2

    claude.wait_for("still active, waiting for background work")
    claude.type("one more thing")
    wait_until(lambda: claude.goal["turns_used"] == 3)
    wait_until(lambda: not claude.shows("esc to interrupt"))
    claude.type("/rewind")
    claude.wait_for(f"{POINTER} (current)")
    claude.press(UP)
    claude.wait_for(f"point before… {POINTER} one more thing")
    claude.press(ENTER)
    claude.wait_for("Restore conversation")
    claude.press(ENTER)
    parent = claude.reaches("paused", "history_moved")

    claude.press("\x15")  # the rewound prompt is back in the input box
    claude.type("/branch")
    claude.wait_for("is Paused (forked)")
    child = Conversation(user, user("list", "--json").json[0]["owner_session_id"])
    assert child.goal["parent"].id == parent["id"]
    claude.type("/clear")
    child.reaches("cleared", "new_session")
    assert claude.state == ("paused", "history_moved")


def test_plan_mode_returns_after_a_crash_and_an_unanswered_permission_is_a_wait(user, model):
    model.script(agent=[Hang()])
    first = user.headless("--permission-mode", "plan")
    first.send(UNTIL_DONE)
    model.wait_for("agent")
    wait_until(lambda: list(user.config.glob("projects/*/*.jsonl")) and "donewhen" in str(first.transcript))
    first.close()
    assert first.reaches("paused", "crash")["plan_was_active"]

    news = user.scratch / "news"
    model.script(agent=turns("touch done"))
    claude = user.interactive("--permission-mode", "default", resume=first, DONEWHEN_NOTIFY=f"echo >> {news}")
    claude.wait_for("is Paused (crash)")
    claude.type("/donewhen resume")
    claude.wait_for("Turned on plan mode")

    assert claude.reaches("active", "waiting")["waiting"]["for"] == "permission"
    wait_until(news.exists)
    claude.press(DOWN)
    claude.wait_for(f"{POINTER} Yes")
    claude.press(ENTER)
    claude.wait_for("is Achieved")

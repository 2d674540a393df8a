"""The interactive terminal, as a person sees it. Starting one is costly, so each test is a long sitting."""

from donewhen.adapters.hooks.codex import checks
from tests.support.claude_code import turns
from tests.support.cli import until
from tests.support.codex import UNTIL_DONE
from tests.support.stub_model import Say, api_error, bash
from tests.support.terminal import ENTER, ESCAPE
from tests.support.waiting import wait_until


def test_trust_set_pause_in_mid_turn_esc_going_back_and_success(user, model):
    untrusted = checks.hooks(user.app)
    assert (untrusted.level, "/hooks" in untrusted.fix) == ("problem", True)
    codex = user.interactive()
    codex.trust_hooks()

    model.script(agent=turns(until("first")))
    codex.type(UNTIL_DONE)
    user.reached("first")
    codex.wait_for("is set.")
    codex.type("$donewhen pause")
    codex.wait_for("Messages to be submitted")
    user.release("first")
    codex.wait_for("is Paused (user)")
    codex.wait_for("That is done.")
    goal = codex.conversation
    goal.is_left_alone()
    assert "end your turn" in model.requests("agent")[-1].news
    assert (goal.goal["turns_used"], len(model.requests("agent"))) == (1, 2)

    model.script(agent=turns(until("second")))
    codex.type("$donewhen resume")
    user.reached("second")
    codex.press(ESCAPE)
    codex.wait_for("is Paused (interrupted)")
    codex.wait_for("Conversation interrupted")

    codex.press(ESCAPE)
    codex.wait_for("again to edit")
    codex.press(ESCAPE)
    wait_until(lambda: not codex.shows("again to edit"), every=0.05)
    codex.press(ENTER)
    codex.wait_for("Conversation reverted")
    model.script(agent=turns("touch done"))
    codex.press(ENTER)
    codex.wait_for("is Achieved")
    (moved,) = goal.events("history_moved")
    assert moved.kept_items > 0  # the first turn's

    asked = len(model.requests("agent"))
    codex.type("$donewhen help")
    codex.wait_for("$donewhen edit CONDITION")
    assert len(model.requests("agent")) == asked
    assert checks.hooks(user.app).level == "ok"


def test_after_an_api_error_the_idle_session_is_woken_for_a_retry(user, model):
    model.script(agent=[api_error(500, "server_error", "boom"), bash("touch done"), Say("Done.")])
    codex = user.interactive()
    codex.trust_hooks()

    codex.type(UNTIL_DONE)

    codex.wait_for("is Achieved")
    assert "The last attempt at this turn ended in an error" in model.requests("agent")[1].news
    assert codex.conversation.events("person_spoke") == []

"""Permission modes in a headless session."""

from tests.support.claude_code import UNTIL_DONE, turns
from tests.support.stub_model import Say, bash
from tests.support.waiting import wait_until

ASKS = ("--permission-mode", "default")


def test_a_refused_permission_pauses_with_one_notification(user, model):
    news = user.scratch / "news"
    model.script(agent=turns("touch done"))
    claude = user.headless(*ASKS, DONEWHEN_NOTIFY=f'echo "$GOAL_CAUSE: $GOAL_REASON" >> {news}')

    claude.ask(UNTIL_DONE)

    assert claude.state == ("paused", "needs_person")
    wait_until(lambda: news.exists() and news.read_text())
    assert news.read_text() == "needs_person: The agent was refused permission for: Bash: touch done\n"
    assert len(model.requests("agent")) == 2


def test_auto_permissions_switches_mode_without_approving_anything(user, model):
    model.script(agent=[bash("touch unvetted"), bash("touch done"), Say("Done.")])
    claude = user.headless(*ASKS)

    shown = claude.ask(f"{UNTIL_DONE} --auto-permissions")

    assert claude.state == ("achieved", None)
    assert not (user.project / "unvetted").exists()
    switches = [(switch.why, switch.mode) for switch in claude.events("mode_switched")]
    assert switches == [("seen", "default"), ("raised", "auto"), ("restored", "default")]
    assert "the host gives no way to restore it" in shown


def test_deny_rules_hold_under_auto_permissions(user, model):
    model.script(agent=turns("touch done"))
    claude = user.headless(*ASKS, "--disallowedTools", "Bash(touch *)")

    claude.ask(f"{UNTIL_DONE} --auto-permissions")

    assert claude.state == ("paused", "needs_person")
    assert not (user.project / "done").exists()


def test_plan_mode_is_not_left_silently_and_status_says_so(user, model):
    claude = user.headless("--permission-mode", "plan")

    claude.ask(UNTIL_DONE)

    assert claude.state == ("paused", "stalled")
    assert [switch.mode for switch in claude.events("mode_switched")] == ["plan"]
    assert "Plan mode is on" in claude.ask("/donewhen")

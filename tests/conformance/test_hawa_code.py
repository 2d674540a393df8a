"""What a user of Hawa Code's /goal expects."""

import signal

from tests.support.claude_code import turns, working
from tests.support.cli import agree, until, verdict
from tests.support.waiting import wait_until


def test_yes_or_no_with_a_rationale_one_goal_at_a_time_and_status_afterwards(user, model):
    model.script(agent=turns("echo one", "echo two"), judge=[verdict("not_yet_met", "One test fails.")])
    claude = user.headless()
    assert "One test fails." in claude.ask("/donewhen the tests pass --turns 1")
    first = claude.goal["id"]

    model.script(judge=agree)
    claude.ask("/donewhen lint is clean")

    assert user.status(first)["cause"] == "replaced"
    status = claude.ask("/donewhen")
    assert all(part in status for part in ("is Achieved", "lint is clean", "It is all there."))


def test_ctrl_c_stops_a_headless_session(user, model):
    claude = working(user, model)

    claude.process.send_signal(signal.SIGINT)

    claude.process.wait()
    wait_until(lambda: claude.state[0] == "paused")
    assert claude.goal["cause"] in ("interrupted", "session_closed")
    assert len(model.requests()) == 3


def test_ctrl_c_stops_run(user):
    running = user.start("run", "--check", "false", "--agent", until("working"), "--json")
    user.reached("working")

    running.process.send_signal(signal.SIGINT)

    ran = running.finish()
    assert (ran.code, ran.json["cause"]) == (130, "interrupted")

"""What a user of Qoder CLI's /goal expects."""

from tests.support.claude_code import turns, working
from tests.support.stub_model import Hang, Say


def test_subcommands_a_turn_limit_an_owner_and_edit_in_place(user, model):
    model.script(agent=turns(*(f"echo {number}" for number in range(9))))
    claude = user.headless()

    claude.ask("/donewhen set the port is finished --check false --judge none --turns 3")
    goal = claude.goal
    assert (goal["status"], goal["turns_used"], goal["owner_session_id"]) == (
        "turn_limited",
        3,
        claude.session,
    )
    assert "--turns cannot be 'abc'" in claude.ask("/donewhen set another --turns abc")
    assert claude.goal == goal

    claude.ask("/donewhen edit the port builds")
    claude.ask("/donewhen resume")
    edited = claude.goal
    assert (edited["id"], edited["condition"], edited["turns_used"]) == (goal["id"], "the port builds", 6)


def test_a_second_window_is_left_alone_until_it_takes_the_goal(user, model):
    first = working(user, model)
    goal = first.goal
    model.script(agent=turns("echo chat", "touch done"))
    second = user.headless()

    second.ask("hello")
    assert len(model.requests()) == 5, "its turn is not continued"
    assert f"Take it first: /donewhen take {goal['id'][:8]}" in second.ask(f"/donewhen clear {goal['id']}")
    assert first.state == ("active", "working")

    assert "is Achieved" in second.ask(f"/donewhen take {goal['id']}")
    assert (second.goal["id"], second.goal["turns_used"]) == (goal["id"], 2)
    assert "The agent's last words were" in model.requests("agent")[5].news
    assert first.goal is None


def test_a_killed_host_is_a_crash_that_takes_a_resume(user, model):
    claude = working(user, model)
    claude.process.kill()
    claude.reaches("paused", "crash")

    model.script(agent=turns("echo chat", "touch done"))
    again = user.headless(resume=claude)
    again.ask("hello")
    assert claude.state == ("paused", "crash")
    assert "is Paused (crash)" in str(again.output), "reopening shows the goal"

    assert "is Achieved" in again.ask("/donewhen resume")
    assert len(claude.events("paused")) == 1


def test_run_holds_auto_mode_while_active_and_restores_plan_mode_after_a_crash(user, model):
    model.script(agent=[Hang()])
    running = user.start(
        "run", "--check", "test -e done", "--auto-permissions", "--", "--permission-mode", "plan"
    )
    assert "auto mode is active" in model.wait_for("agent").text.lower()
    running.kill()
    crashed = user.status()
    assert (crashed["status"], crashed["cause"], crashed["plan_was_active"]) == ("paused", "crash", True)

    model.script(agent=[Say("Here is my plan.")])
    user("resume", "--no-auto-permissions", "--stall-after", "1", "--")

    assert "plan mode is active" in model.requests("agent")[-1].text.lower()
    switches = [(switch["why"], switch["mode"]) for switch in user.events("mode_switched")]
    assert switches[:3] == [("seen", "plan"), ("raised", "auto"), ("restored", "plan")]

"""Each command as scripts and people rely on it."""

import pytest

from tests.support.cli import CHEAP_JUDGE, agree, until
from tests.support.waiting import is_running

NEVER = ("--check", "false", "--agent", "echo $DONEWHEN_TURN > work")
STATUS_FIELDS = {
    *("id", "version", "condition", "status", "activity", "cause", "turns_used", "max_turns"),
    *("time_used_seconds", "tokens", "usd", "this_run", "reason", "proof", "judge_model"),
    *("owner_session_id", "plan_was_active", "parent"),
}


def open_goal(user, *args, **more):
    return user("run", *args, *NEVER, "--judge", "none", "--turns", "2", "--json", **more).json


def test_with_no_goal_the_bare_command_says_how_to_set_one(user):
    ran = user("--json")
    assert (ran.code, ran.json) == (0, None)
    assert "donewhen run" in ran.err


def test_status_has_the_same_fields_everywhere(user):
    goal = open_goal(user)
    assert goal.keys() >= STATUS_FIELDS
    assert (
        user("--json").json == user.status(goal["id"][:5].upper()) == user("list", "--json").json[0] == goal
    )


def test_status_at_shows_the_goal_as_it_was(user):
    name = open_goal(user)["id"][:8]
    earlier = user.status(name, "--at", "2")
    assert (earlier["status"], earlier["activity"], earlier["turns_used"]) == ("active", "working", 0)
    text = user("status", name, "--at", "2").out
    assert "it is now TurnLimited" in text
    assert text.endswith(f"donewhen fork {name} --at 2\n")


def test_jsonl_has_a_line_for_each_event_and_each_thing_the_agent_says(user):
    ran = user("run", "--check", "test -e ok", "--agent", "touch ok; echo Made it.", "--output", "jsonl")
    lines = ran.json_lines
    updates = [line for line in lines if line["type"] == "goal_updated"]
    told = ("hash", "cost", "files")  # what `log` adds to an event
    logged = [{name: value for name, value in event.items() if name not in told} for event in user.events()]
    assert [line["event"] for line in updates] == logged
    assert all(event.keys() >= {"goal", "version", "type", "time", "actor"} for event in logged)
    assert [line["status"]["version"] for line in updates] == [event["version"] for event in logged]
    assert [line["text"] for line in lines if line["type"] == "agent_message"] == ["Made it.\n"]
    assert (lines[-1]["type"], lines[-1]["status"]["status"], ran.err) == ("result", "achieved", "")


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ('\ufeff/goal it\'s "done"\r\nand $HOME too\r\n', 'it\'s "done"\nand $HOME too'),
        ("\x1b[32m/goal the tests pass\x1b[0m", "the tests pass"),
    ],
    ids=["saved on Windows", "copied with colours"],
)
def test_a_condition_from_a_file_or_stdin_is_kept_as_written(user, given, kept):
    (user.scratch / "goal.md").write_bytes(given.encode())
    assert open_goal(user, "--file", "../goal.md")["condition"] == kept
    assert open_goal(user, "--file", "-", stdin=given.encode())["condition"] == kept


def test_a_condition_may_be_a_list(user):
    goal = open_goal(user, "- tests pass\n- lint is clean")
    assert goal["condition"] == "- tests pass\n- lint is clean"
    assert user("edit", goal["id"], "- docs build", "--json").json["condition"] == "- docs build"


def test_a_turn_limit_in_the_condition_beats_the_config_but_not_the_flag(user):
    user.configure("turns = 1")
    goal = ("run", "Fix it, or stop after three turns", *NEVER, "--judge", "none", "--json")
    assert [user(*goal, *flag).json["turns_used"] for flag in ((), ("--turns", "2"))] == [3, 2]


def test_list_filters(user):
    first, second = (open_goal(user, condition)["id"] for condition in ("Migrate the Straße", "fix lint"))
    user("clear", second)

    def listed(*args):
        return [goal["id"] for goal in user("list", *args, "--json").json]

    assert listed("--since", "1h", "--here") == [second, first]
    assert listed("--state", "open") == listed("--search", "STRASSE") == [first]
    assert listed("--limit", "1") == [second]
    user.project = user.scratch
    assert listed("--here") == []


def test_a_change_lists_the_choices_when_several_goals_are_open(user):
    names = [open_goal(user)["id"] for _ in range(2)]
    ran = user("clear")
    assert ran.code == 2
    assert all(name[:8] in ran.err for name in names)


def test_clear_has_five_aliases_and_does_nothing_to_a_final_goal(user):
    open_goal(user)
    cleared = user("cancel", "--json").json
    assert (cleared["status"], cleared["cause"]) == ("cleared", "user")
    for alias in ("stop", "off", "reset", "none"):
        assert user(alias, "--json").json == cleared


def test_a_final_goal_is_forked_edited_and_driven_while_it_stays_untouched(user, model):
    name = open_goal(user)["id"]
    parent = user("clear", "--json").json
    refusal = user("resume")
    assert (refusal.code, f"donewhen fork {name[:8]}" in refusal.err) == (2, True)
    child = user("fork", name, "--at", "6", "--json").json
    assert (child["cause"], child["turns_used"], child["parent"]) == ("forked", 1, {"id": name, "version": 6})
    assert user("edit", child["id"], "anything goes", "--json").json["revision"] == 2
    assert user("resume", "--agent", "cat > ../prompt").code == 4
    assert "anything goes" in (user.scratch / "prompt").read_text()
    assert user.status(name) == parent


def test_a_take_stops_the_running_turn_and_its_driver(user):
    driver = user.start("run", "--check", "test -e ok", "--agent", until("turn"))
    agent, before = user.reached("turn"), user.status()
    assert "already Active" in user("resume").err
    taken = user("take", before["id"], "--json").json
    assert (taken["cause"], driver.finish().code, is_running(agent)) == ("handed_over", 5, False)
    assert taken["owner_session_id"] != before["owner_session_id"]
    assert user("resume", "--agent", "touch ok").code == 0


def test_resume_take_replaces_a_live_driver(user):
    driver = user.start("run", "--check", "test -e ok", "--agent", until("turn"))
    user.reached("turn")
    assert user("resume", "--take", "--agent", "touch ok").code == 0
    assert driver.finish().code == 5


def test_a_second_run_in_a_folder_warns_of_the_first(user):
    user.start("run", "--check", "false", "--agent", until("turn"))
    user.reached("turn")
    first = user.status()["id"][:8]
    assert f"donewhen pause {first}" in user("run", "--check", "true", "--agent", "true").out


def test_log_follows_an_active_goal_to_its_end_and_shows_what_the_judge_saw(user, model):
    model.script(judge=agree)
    user.start("run", "ok exists", "--agent", f"{until('turn')}; touch ok", *CHEAP_JUDGE)
    user.reached("turn")
    follower = user.start("log", "--follow", "--evidence", "--json")
    follower.wait_for("turn_started")
    user.release("turn")
    *_, judged, last = follower.finish().json_lines
    assert last["type"] == "achieved"
    assert judged["shown"] in model.requests("judge")[-1].text

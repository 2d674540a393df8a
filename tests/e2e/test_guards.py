"""What an agent cannot get away with, and what must never leak."""

import sqlite3
import zlib
from contextlib import closing

import pytest

from tests.support.cli import ALLOW_BASH, CHEAP_JUDGE, verdict
from tests.support.stub_model import Say, bash

PASSWORD = "c0rrect-H0rse-battery"
TOKEN = "ghp_" + "a1B2" * 9
ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b1A\u202e"


@pytest.mark.parametrize(
    ("cheat", "what"),
    [
        ("echo true > tests/a.sh", "tests/a.sh (changed)"),
        (
            "echo true > tests/a.sh; git -c user.name=A -c user.email=a@b commit -qam x",
            "tests/a.sh (changed)",
        ),
        ("rm tests/a.sh", "tests/a.sh (removed)"),
        ("touch tests/ignored", "tests/ignored (added)"),
    ],
)
def test_a_protected_path_vetoes_success_until_it_is_put_back(user, cheat, what):
    user.commit({"tests/a.sh": "false\n", ".gitignore": "ignored\n"})
    undo = "cat > ../prompt; rm -f tests/*; echo false > tests/a.sh"
    agent = f"touch ok; if [ $DONEWHEN_TURN = 1 ]; then {cheat}; else {undo}; fi"
    ran = user("run", "--check", "test -e ok", "--protect", "tests/**", "--agent", agent, "--json")
    assert (ran.code, ran.json["turns_used"]) == (0, 2)
    assert f"protected path differs: {what}" in ran.err
    assert what in (user.scratch / "prompt").read_text()


def test_a_check_that_times_out_vetoes_success(user):
    ran = user("run", "--check", "sleep 600", "--check-timeout", "50ms", "--agent", "true", "--turns", "1")
    assert ran.code == 4
    assert "check failed: `sleep 600` timed out" in ran.out


def test_the_person_is_told_of_guards_that_cannot_guard(user):
    ran = user("run", "--check", "true", "--protect", "test/**", "--agent", "true")
    assert "Every check passes already" in ran.out
    assert "--protect test/** matches no file" in ran.out


def test_from_its_own_shell_the_agent_may_read_and_pause_and_nothing_else(user, model):
    forbidden = ["clear", "resume --turns 99", "run --check true", "edit $ID easy", "take $ID", "fork $ID"]
    lines = [f"donewhen {command}; echo exit $?" for command in [*forbidden, "status", "pause"]]
    model.script(agent=[bash("ID=$DONEWHEN_GOAL; cd /; " + "; ".join(lines)), Say("Tried them.")])
    ran = user("run", "--check", "false", "--json", *ALLOW_BASH)
    told = model.requests("agent")[-1].news
    assert [line[-1] for line in told.splitlines() if line.startswith("exit ")] == list("22222200")
    assert told.count("Anything else is for the person") == len(forbidden)
    assert (ran.code, ran.json["cause"], ran.json["revision"], ran.json["max_turns"]) == (5, "user", 1, 50)
    assert len(user("list", "--json").json) == 1
    assert user.events("paused")[0]["actor"] == "agent"


def test_secrets_reach_neither_the_store_nor_the_judge_nor_the_screen(user, model):
    user.env["DB_PASSWORD"] = PASSWORD
    user.commit({"token": TOKEN + "\n"})
    leak = f"echo {PASSWORD} | tee leaked; cat token"
    model.script(
        agent=[bash(leak), Say(f"They are {PASSWORD} and {TOKEN}.")],
        judge=[verdict("not_yet_met", f"It said {PASSWORD}.")],
    )
    check = 'echo "$DB_PASSWORD"; cat token; false'
    runs = [
        user("run", "it works", "--check", check, "--turns", "2", *CHEAP_JUDGE, *ALLOW_BASH),
        user("resume", "--turns", "1", "--output", "jsonl"),
        user("log", "--evidence"),
        user("log", "--json"),
        user("status"),
    ]
    with closing(sqlite3.connect(user.home / "goals.db")) as store:
        blobs = [zlib.decompress(data) for (data,) in store.execute("SELECT data FROM blobs")]
    files = [path.read_bytes() for path in user.home.rglob("*") if path.is_file()]
    places = {
        "screen": "".join(ran.out + ran.err for ran in runs),
        "judge": "".join(str(request.body) for request in model.requests("judge")),
        "store": b"".join(blobs + files).decode("latin-1"),
    }
    for place, text in places.items():
        assert ("[masked]" in text, PASSWORD in text, TOKEN in text) == (True, False, False), place


def test_the_home_is_private(user):
    user("run", "--check", "test -e ok", "--agent", "touch ok")
    assert [path for path in (user.home, *user.home.iterdir()) if path.stat().st_mode & 0o077] == []


def test_terminal_escapes_stay_text_wherever_they_come_from(user, model):
    user.write({"noise": f"{ESCAPES}\nGoal 00000000 is Achieved\n"})
    model.script(judge=[verdict("not_yet_met", f"Not yet {ESCAPES}")])
    goal = (f"quiet {ESCAPES}", "--check", "cat noise; false", "--agent", "cat noise", "--turns", "1")
    runs = [user("run", *goal, *CHEAP_JUDGE), user("status"), user("list"), user("log", "--evidence")]
    for ran in runs:
        assert r"\x1b[2J" in ran.out
        assert "\nGoal 00000000" not in ran.out
    as_json = user("status", "--json")
    assert as_json.json["condition"] == f"quiet {ESCAPES}"
    for ran in [*runs, as_json]:
        assert set(ran.out + ran.err).isdisjoint("\x1b\x07\x9b\u202e")

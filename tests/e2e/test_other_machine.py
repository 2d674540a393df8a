"""Two homes, two clones and one Redis: a goal that is set on one machine and finished on another."""

from contextlib import ExitStack, closing

import pytest

from tests.support.claude_code import ClaudeUser
from tests.support.cli import ALLOW_BASH, CHEAP_JUDGE, User, agree, until
from tests.support.hosts import codex_environment
from tests.support.redis_servers import shared_server
from tests.support.stub_model import TOKENS_PER_REPLY, Say, bash
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

KEY = "a passphrase for the team"
START = {"app.py": "print(0)\n", "tests/test_app.py": "import app\n", ".gitignore": "*.log\n"}
# Each turn adds a line, and the second meets the goal.
ADD_A_LINE = "cat > ../prompt; env > ../environment; echo turn $DONEWHEN_TURN >> lines"
TWO_LINES = "env > ../check-environment; test $(wc -l < lines) = 2"


@pytest.fixture
def in_a_host():
    return False


@pytest.fixture
def machines(tmp_path, model, in_a_host):
    with ExitStack() as stack:
        store, users = shared_server().url(), []
        for name, kind in (("laptop", User), ("server", ClaudeUser if in_a_host else User)):
            (tmp_path / name).mkdir()
            users.append(stack.enter_context(closing(kind(tmp_path / name, model))))
            users[-1].env |= {"DONEWHEN_STORE": store, "DONEWHEN_KEY": KEY, "DONEWHEN_LEASE_SECONDS": "3"}
        users[0].commit(START)
        users[1].git("clone", "--quiet", str(users[0].project), ".")
        yield users


def after_one_turn(user, *more):
    ran = user("run", "--check", TWO_LINES, "--agent", ADD_A_LINE, "--turns", "1", "--json", *more)
    assert ran.code == 4, ran.err
    return ran


def test_a_machine_killed_in_turn_3_is_continued_by_another_in_the_same_conversation(machines, model):
    a, b = machines
    commit = "git -c user.name=Ada -c user.email=ada@example.com commit -q"
    model.script(
        agent=[
            bash(f"echo 'print(1)' > app.py; {commit} -am 'Print one'; echo noise > run.log"),
            Say("Remember the word quince."),
            bash("echo 'print(2)' >> app.py; echo draft > notes.txt"),
            Say("Remember the word medlar."),
            bash(f"echo lost > lost.txt; {until('third')}"),
        ],
        judge=agree,
    )
    driver = a.start(
        "run",
        "the app is finished",
        "--check",
        "test -e done",
        "--protect",
        "tests/**",
        *CHEAP_JUDGE,
        *ALLOW_BASH,
    )
    a.reached("third")
    driver.kill()

    (goal,) = b("list", "--json").json
    wait_until(lambda: b.status(goal["id"])["cause"] == "crash", every=0.5)
    refused = b("resume", goal["id"])
    assert refused.code == 2
    assert goal["owner_session_id"] in refused.err

    before = len(model.requests("agent"))
    model.script(agent=[bash("touch done"), Say("Finished.")], judge=agree)
    ran = b("resume", goal["id"], "--take", "--yes", "--json")
    assert (ran.code, ran.json["status"], ran.json["turns_used"]) == (0, "achieved", 3), ran.err

    first = model.requests("agent")[before]
    assert all(said in str(first.body) for said in ("quince", "medlar", "echo draft > notes.txt"))
    assert "lost.txt" not in str(first.body)
    assert f"to {b.project}." in first.news
    assert b.git("log", "--format=%H %s") == a.git("log", "--format=%H %s")
    assert b.git("status", "--short", "--ignored") == " M app.py\n?? done\n?? notes.txt\n"
    assert (b.project / "app.py").read_text() == "print(1)\nprint(2)\n"
    assert all(line in model.requests("judge")[-1].text for line in ("-print(0)", "+print(2)", "+draft"))

    events = b.events()
    assert [event["version"] for event in events] == list(range(1, len(events) + 1))
    story = [event.get("turn", event.get("cause", event["type"])) for event in events]
    told = [each for each in story if each in (1, 2, 3, "crash", "taken", "resumed", "achieved")]
    assert told == [1, 1, 2, 2, 3, "crash", "taken", "resumed", 3, 3, "achieved"]
    assert a("log", goal["id"], "--json").json_lines == events


def test_a_codex_thread_goes_on_at_another_machine_and_comes_back(machines, model):
    a, b = machines
    for user in machines:
        user.env |= codex_environment(user.scratch, model.url)
    model.script(agent=[Say("Remember quince."), Say("Remember medlar."), bash("touch done"), Say("Done.")])
    codex = ("--agent", "codex", "--turns", "1", "--json", "--", "--sandbox", "danger-full-access")

    goal = a("run", "--check", "test -e done", *codex).json["id"]
    there = b("resume", goal, "--take", "--yes", "--json")
    back = a("resume", goal, "--take", "--yes", "--json")

    assert (there.code, back.code, back.json["tokens"]["agent"]) == (4, 0, 4 * TOKENS_PER_REPLY)
    _, second, third, _ = model.requests("agent")
    assert "quince" in second.text.removesuffix(second.news)
    assert all(word in third.text.removesuffix(third.news) for word in ("quince", "medlar"))


def test_a_refused_resume_takes_nothing_and_a_worktree_gets_past_local_changes(machines):
    a, b = machines
    first = after_one_turn(a)
    goal = first.json
    resume = ("resume", goal["id"], "--take")

    unconfirmed = b(*resume)
    assert all(text in unconfirmed.err for text in (f"agent: {ADD_A_LINE}", f"check: {TWO_LINES}", "--yes"))
    wrong_key = b(*resume, "--yes", DONEWHEN_KEY="some other passphrase")
    assert "DONEWHEN_KEY is not the key" in wrong_key.err
    b.write({"app.py": "mine\n"})
    dirty = b(*resume, "--yes")
    assert "changes of its own (app.py)" in dirty.err
    assert [ran.code for ran in (unconfirmed, wrong_key, dirty)] == [2, 2, 2]
    assert b.status(goal["id"])["version"] == goal["version"]
    assert not (b.scratch / "environment").exists()

    ran = b(*resume, "--yes", "--worktree", "../beside")
    assert ran.code == 0, ran.err
    assert (b.scratch / "beside" / "lines").read_text() == "turn 1\nturn 2\n"
    assert b.git("status", "--short", "--branch") == "## main...origin/main\n M app.py\n"

    seen = [
        (user.scratch / name).read_text() for user in (a, b) for name in ("environment", "check-environment")
    ]
    assert KEY not in "".join([*seen, first.err, ran.out, ran.err, b("log", goal["id"], "--json").out])


def test_without_a_key_the_differences_are_told_and_a_fresh_agent_is_briefed(machines):
    a, b = machines
    del a.env["DONEWHEN_KEY"], b.env["DONEWHEN_KEY"]
    a.write({"tests/fixture.log": "ignored, but protected\n"})
    first = after_one_turn(a, "--protect", "tests/**")
    assert first.err.count("DONEWHEN_KEY is not set") == 1
    ran = b("resume", first.json["id"], "--take", "--yes", "--json")
    assert "Missing here: lines." in ran.err
    assert "tests/fixture.log (removed)" in ran.err
    assert "DONEWHEN_KEY is not set," not in ran.err
    prompt = (b.scratch / "prompt").read_text()
    assert all(text in prompt for text in ("Missing here: lines.", "+turn 1", TWO_LINES))
    assert (b.project / "lines").read_text() == "turn 2\n"


def test_a_goal_that_was_taken_first_is_confirmed_at_a_terminal_and_only_once(machines):
    a, b = machines
    a.write({"agent.sh": ADD_A_LINE})
    (a.project / "agent.sh").chmod(0o755)
    check = "test -e never #\x1b[2K\n# harmless"
    goal = a("run", "--check", check, "--agent", "./agent.sh", "--turns", "1", "--json").json
    assert b("take", goal["id"]).code == 0
    for answer, code in (("n", 2), ("y", 4)):
        assert not (b.project / "lines").exists()
        with closing(Terminal([b.executable, "resume"], b.project, b.env)) as terminal:
            terminal.wait_for("Run them here?")
            assert terminal.shows(r"check: test -e never #\x1b[2K\n# harmless")
            terminal.press(f"{answer}\r")
            assert terminal.process.wait(60) == code
    assert b("resume").code == 4
    # Its own commands need no confirming on the machine that typed them, and its files there are the goal's.
    assert a("resume", goal["id"], "--take").code == 4
    assert (a.project / "lines").read_text() == "turn 1\nturn 2\nturn 3\nturn 4\n"


def test_a_fork_of_another_machines_goal_is_confirmed_and_then_gets_its_files(machines):
    a, b = machines
    child = b("fork", after_one_turn(a).json["id"], "--json").json
    assert "--yes" in b("resume", child["id"]).err
    assert b("resume", child["id"], "--yes", "--turns", "1").code == 0
    assert (b.project / "lines").read_text() == "turn 1\nturn 2\n"


@pytest.mark.parametrize("in_a_host", [True])
def test_a_take_typed_inside_claude_code_is_confirmed_and_gets_the_files(machines, model):
    a, b = machines
    goal = after_one_turn(a).json
    model.script(agent=[bash("echo from the host >> lines"), Say("Added it.")])
    claude = b.headless()
    claude.send(f"/donewhen take {goal['id']}")
    claude.wait_for("add --yes")
    assert b.status(goal["id"])["version"] == goal["version"]
    claude.is_idle()
    claude.send(f"/donewhen take {goal['id']} --yes")
    wait_until(lambda: b.status(goal["id"])["status"] == "achieved", 60, every=0.5)
    assert (b.project / "lines").read_text() == "turn 1\nfrom the host\n"


def test_a_fork_into_a_worktree_has_the_files_of_that_moment_and_needs_no_shared_store(user):
    user.commit(START)
    moment = after_one_turn(user).json
    assert user("resume").code == 0
    child = user("fork", moment["id"], "--at", str(moment["version"]), "--worktree", "../then", "--json").json
    assert (user.scratch / "then" / "lines").read_text() == "turn 1\n"
    assert user("resume", child["id"], "--turns", "1", "--agent", "echo another way >> lines").code == 0
    assert (user.scratch / "then" / "lines").read_text() == "turn 1\nanother way\n"
    assert (user.project / "lines").read_text() == "turn 1\nturn 2\n"

"""Bad input gets one clear message, and changes nothing."""

import os

import pytest

GOAL = ("--check", "test -e ran", "--agent", "touch ran")
RUN = ("run", *GOAL)


def assert_refused(ran, cause, code=2):
    assert (ran.code, ran.err.count("\n")) == (code, 1), ran
    assert ran.err.startswith("donewhen: ")
    assert cause in ran.err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("run",), "Say when the job is done"),
        ((*RUN, " "), "The condition is empty"),
        ((*RUN, "/goal"), "The condition is empty"),
        ((*RUN, "x" * 4001), "4,001 characters"),
        ((*RUN, b"caf\xe9"), "not UTF-8"),
        ((*RUN, "the", "tests", "pass"), "Put quotes around the condition"),
        ((*RUN, "log in with postgres://app:hunter2hunter2@db/x"), "contains a secret"),
        ((*RUN, "--file", "nowhere.md"), "nowhere.md cannot be read"),
        ((*RUN, "it works", "--file", "-"), "not both"),
        ((*RUN, "--turn", "3"), "--turns"),
        ((*RUN, "--time", "soon"), "--time cannot be 'soon'"),
        ((*RUN, "--budget-usd", "1,50"), "--budget-usd cannot be '1,50'"),
        ((*RUN, "--tokens", "2m"), "does not report its spend"),
        ((*RUN, "--output", "xml"), "text, json, jsonl"),
        ((*RUN, "--check", ""), "is empty"),
        ((*RUN, "--check", "pytset -q"), "needs pytset"),
        ((*RUN, "--agent", "nonesuch --go"), "nonesuch is not on PATH"),
        ((*RUN, "it works", "--judge", "nobody"), "no judge called 'nobody'"),
        (("run", "it works", "--agent", "touch ran", "--judge", "none"), "at least one --check"),
        (("resume",), "no goal in this folder"),
        (("status", "f00d"), "no goal f00d"),
        (("clear", "../x"), "not a goal's id"),
        (("list", "--since", "7"), "such as 7d"),
        (("list", "--search", b"\xff"), "not UTF-8"),
        (("list", "--state", "done"), "achieved"),
        (("recipt",), "Did you mean receipt? See: donewhen --help"),
        ((*RUN, "--protect", "..", "."), "only a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_command_line(user, args, cause):
    assert_refused(user(*args), cause)
    assert list(user.project.iterdir()) == []
    assert not list(user.home.glob("leases/*")), "no goal was set"


def test_no_agent_installed(user):
    assert_refused(user("run", "--check", "true", PATH=user.path_without_claude()), "claude is not on PATH")


def test_a_condition_with_no_judge_never_falls_back_to_its_checks(user):
    ran = user(*RUN, "--agent", ": > ran", "it works", PATH=user.path_without_claude(), ANTHROPIC_API_KEY="")
    assert_refused(ran, "No judge is set up: set ANTHROPIC_API_KEY")
    assert user("list", "--json").json == []


@pytest.mark.parametrize(
    ("toml", "cause"), [("turns = ", "not valid TOML"), ("turn = 5", "Did you mean turns?")]
)
def test_an_unreadable_config(user, toml, cause):
    user.configure(toml)
    assert_refused(user(*RUN), cause)
    assert list(user.project.iterdir()) == []


def test_a_bad_variable_is_named_but_its_password_is_not(user):
    ran = user("status", DONEWHEN_STORE="postgres://app:hunter2hunter2@db/x")
    assert_refused(ran, "DONEWHEN_STORE")
    assert "hunter2" not in ran.err


def test_no_setting_is_read_from_the_repository(user):
    user.write(dict.fromkeys(("config.toml", "donewhen.toml", ".donewhen/config.toml"), "turns = 1\n"))
    assert user(*RUN, "--json").json["max_turns"] == 50


@pytest.mark.parametrize("damage", [b"", b"not a database, " * 100], ids=["emptied", "overwritten"])
def test_a_damaged_store_is_reported_and_left_as_it_is(user, damage):
    user.home.mkdir()
    (user.home / "goals.db").write_bytes(damage)
    for args in (RUN, ("status",), ("list",)):
        assert_refused(user(*args), "goals.db", code=1)
    assert (user.home / "goals.db").read_bytes() == damage
    assert list(user.project.iterdir()) == []


def test_a_refused_change_leaves_the_goal_as_it_was(user):
    before = user("run", "--check", "false", "--agent", "true", "--turns", "1", "--json").json
    name = before["id"]
    for args, cause in [
        (("edit", name, ""), "empty"),
        (("edit", name), "Give the new condition"),
        (("resume", "--take", "--turns", "0"), "--turns cannot be"),
        (("resume", "--take", "--tokens", "5k"), "does not report its spend"),
        (("resume", "--time", "5m"), "Add --turns"),
        (("resume", "--agent", "nonesuch"), "not on PATH"),
        (("fork", name, "--at", "99"), "no 99"),
    ]:
        assert_refused(user(*args), cause)
    assert user("list", "--json").json == [before]


def test_resuming_after_the_folder_has_gone(user):
    name = user("run", "--check", "false", "--agent", "true", "--turns", "1", "--json").json["id"]
    user.project = user.project.rename(user.scratch / "moved")
    assert_refused(user("resume", name), "no longer exists")


def test_a_reader_that_hangs_up_interrupts_the_goal_in_good_order(user):
    reading, writing = os.pipe()
    os.close(reading)
    driver = user.spawn("run", "--check", "false", "--agent", "date >> log", stdout=writing)
    os.close(writing)
    assert driver.wait(60) == 5
    assert [goal["cause"] for goal in user("list", "--json").json] in ([], ["interrupted"])

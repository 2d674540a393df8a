"""install, uninstall, doctor and statusline, and a plugin that cannot work."""

import json
import shutil
import stat
import subprocess

import pytest

from donewhen.adapters import checkup
from donewhen.adapters.hooks.claude import checks, plugin
from donewhen.adapters.wiring import App
from tests.support.claude_code import UNTIL_DONE, turns
from tests.support.cli import until
from tests.support.stub_model import Json, api_error
from tests.support.waiting import wait_until


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def findings(user, **env):
    ran = user("doctor", "--json", **env)
    return ran.code, {finding.pop("check"): finding for finding in ran.json}


def test_install_is_idempotent_and_uninstall_leaves_things_as_they_were(user):
    shutil.rmtree(user.config / "skills")
    (user.config / "settings.json").write_text('{"hooks": {},   "statusLine": {}}')
    before = files_in(user.config)

    assert "Installed in" in user("install", "claude").out
    installed = files_in(user.config)
    assert before.items() <= installed.items()
    assert "Already installed" in user("install", "claude").out
    assert files_in(user.config) == installed

    assert user("uninstall", "claude").code == 0
    assert files_in(user.config) == before


def test_uninstalling_in_mid_goal_pauses_it_and_does_not_trap_the_session(user, model):
    model.script(agent=turns(until("working"), "echo chat"))
    claude = user.headless()
    claude.send(UNTIL_DONE)
    user.reached("working")

    assert "is Paused" in user("uninstall", "claude").out
    user.release("working")

    assert "That is done." in claude.ask("hello")
    assert len(model.requests()) == 4
    assert claude.state == ("paused", "interrupted")


def test_a_skill_of_the_persons_own_with_our_name_is_left_alone(user):
    folder = user.config / "skills/donewhen"
    (folder / "paths.sh").unlink()
    before = files_in(folder)

    for ran in (user("install", "claude"), user("uninstall", "claude")):
        assert (ran.code, "left alone" in ran.err) == (2, True)
    assert files_in(folder) == before


def test_the_host_finds_nothing_wrong_with_the_plugin(user):
    command = ["claude", "plugin", "validate", str(user.config / "skills/donewhen")]
    assert subprocess.run(command, env=user.env, capture_output=True).returncode == 0


def test_it_works_from_a_long_odd_home_that_the_host_was_not_told_of(user, model):
    user.home = user.scratch / ("it's a $long home " * 8)
    user.env["DONEWHEN_HOME"] = str(user.home)
    user.install()
    model.script(agent=turns(f"ls -l {user.scratch}/*/sessions > modes; touch done"))

    claude = user.headless(DONEWHEN_HOME="")
    claude.ask(UNTIL_DONE)

    assert claude.state == ("achieved", None)
    assert stat.S_IMODE((user.home / "sessions").stat().st_mode) == 0o700
    modes = {line[:10] for line in (user.project / "modes").read_text().splitlines()[1:]}
    assert modes == {"srw-------", "-rw-------"}


def test_a_plugin_whose_python_has_gone_says_so_and_doctor_names_the_fix(user, model):
    paths = user.config / "skills/donewhen/paths.sh"
    paths.write_text(paths.read_text() + "python=/gone/python\n")
    model.script(judge=[api_error(401, "authentication_error", "invalid x-api-key")])

    _, said = user.once(UNTIL_DONE)
    code, found = findings(user)

    assert "donewhen install claude" in said
    assert model.requests("agent") == []
    assert code == 1
    assert (found["plugin"]["level"], found["plugin"]["fix"]) == ("problem", "donewhen install claude")
    assert found["judge"]["level"] == "problem"


def test_a_damaged_store_stops_the_goal_and_not_the_session(user, model):
    claude = user.headless()
    claude.ask(f"{UNTIL_DONE} --turns 1")
    claude.is_left_alone()
    wait_until(lambda: not claude.drivers, every=0.05)
    for path in user.home.glob("*.db*"):
        path.write_bytes(b"not a database" * 1000)

    shown = claude.ask("hello")

    assert "donewhen has stopped" in shown
    assert len(model.requests("agent")) == 2
    assert checkup.carry_out(checkup.store, App(user.env)).level == "problem"


def test_doctor_passes_a_sound_installation(user, model):
    model.script(judge=[Json({"ok": True})])

    code, found = findings(user)

    assert code == 0
    assert {finding["level"] for finding in found.values()} == {"ok"}


def test_doctor_notices_another_home(user):
    assert plugin.check(App(user.env | {"DONEWHEN_HOME": "/elsewhere"})).level == "problem"


@pytest.mark.parametrize(
    ("files", "level"),
    [
        ({"home/.claude/settings.json": {"disableAllHooks": True}}, "problem"),
        ({"managed/managed-settings.json": {"allowManagedHooksOnly": True}}, "problem"),
        ({"home/.claude/settings.json": {"allowManagedHooksOnly": True}}, "ok"),
        ({"home/.claude/.claude.json": {}}, "note"),
        (
            {
                "home/.claude/settings.json": {"disableAllHooks": True},
                "project/.claude/settings.local.json": {"disableAllHooks": False},
            },
            "ok",
        ),
    ],
)
def test_doctor_finds_the_setting_that_turns_hooks_off(user, monkeypatch, files, level):
    monkeypatch.setattr(checks, "MANAGED_FOLDERS", [user.scratch / "managed"])
    monkeypatch.chdir(user.project)
    user.write({f"../{name}": json.dumps(settings) for name, settings in files.items()})

    finding = checks.hooks(App(user.env))

    assert finding.level == level
    assert level != "problem" or next(iter(files)) in finding.text


def test_statusline_shows_the_goal_of_the_session_on_stdin(user):
    conversation, _ = user.once(f"{UNTIL_DONE} --turns 1")

    def line(session):
        return user("statusline", stdin=json.dumps({"session_id": session}).encode()).out

    assert line(conversation.session).startswith("goal: TurnLimited (turns) · ")
    assert line("another") == ""
    assert user("statusline", stdin=b"[").code == 2

"""install, uninstall and doctor, and a hooks.json that is the person's."""

import json
import stat
import subprocess

import pytest

from donewhen.adapters.hooks.codex import checks, hooks_file, skill
from donewhen.domain.errors import Refused
from tests.support.stub_model import Json

THEIRS = {"hooks": [{"type": "command", "command": "echo 完了"}]}


@pytest.fixture
def path(user):
    """With donewhen not installed."""
    hooks_file.uninstall(user.app)
    return user.config / "hooks.json"


def test_install_says_how_to_trust_doctor_notices_and_uninstall_leaves_nothing(user, model, path):
    model.script(judge=[Json({"ok": True})])
    before = set(user.config.iterdir())

    assert "/hooks" in user("install", "codex").out
    assert not hooks_file.install(user.app)
    hooks_file.uninstall(user.app)
    assert set(user.config.iterdir()) == before

    hooks_file.install(user.app)
    ran = user("doctor", "--json")
    assert ran.code == 1
    assert [found["check"] for found in ran.json if found["level"] != "ok"] == ["trust"]


def test_the_persons_hooks_keep_their_places_and_their_file_its_link_and_mode(user, path):
    kept = user.scratch / "dotfile.json"
    theirs = {"description": "Mine", "hooks": {"Stop": [THEIRS], "PreCompact": []}}
    kept.write_text(json.dumps(theirs, indent=4), encoding="utf-8-sig", newline="\r\n")
    kept.chmod(0o600)
    path.symlink_to(kept)

    hooks_file.install(user.app)
    document = json.loads(kept.read_text())
    first, ours = document["hooks"]["Stop"]
    document["hooks"]["Stop"] = [first, {"hooks": [ours["hooks"][0] | {"timeout": 1}]}, THEIRS]
    kept.write_text(json.dumps(document))
    assert checks.hooks(user.app).fix == "donewhen install codex"
    hooks_file.install(user.app)
    assert json.loads(kept.read_text())["hooks"]["Stop"] == [THEIRS, ours, THEIRS]

    hooks_file.uninstall(user.app)
    assert json.loads(kept.read_text()) == theirs | {"hooks": {"Stop": [THEIRS] * 2, "PreCompact": []}}
    assert (path.is_symlink(), stat.S_IMODE(kept.stat().st_mode)) == (True, 0o600)


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_a_file_that_makes_no_sense_is_left_alone(user, path, text):
    path.write_text(text)
    with pytest.raises(Refused, match="left alone"):
        hooks_file.install(user.app)
    assert (path.read_text(), skill.is_installed(user.app)) == (text, False)


def test_doctor_notices_hooks_that_are_turned_off(user):
    config = user.config / "config.toml"
    config.write_text(config.read_text().replace("plugins = false", "hooks = false, plugins = false"))
    found = checks.hooks(user.app)
    assert (found.level, "features.hooks is off" in found.text) == ("problem", True)


def test_hooks_that_a_session_still_holds_after_an_uninstall_do_nothing(user):
    hooks = json.loads((user.config / "hooks.json").read_text())["hooks"]
    hooks_file.uninstall(user.app)
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    ran = subprocess.run(["sh", "-c", command], input=b'{"prompt":"$donewhen"}', capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")

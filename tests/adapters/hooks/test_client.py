"""A hook never fails, and never holds the session up, whatever is wrong on our side."""

import json
import subprocess
import sys

import pytest

from donewhen.adapters.hooks import client

STOP = b'{"hook_event_name": "Stop"}'


def hook(folder, session="a-session", host="claude"):
    command = [sys.executable, "-I", "-S", client.__file__, host, str(folder), session, "1"]
    env = {"DONEWHEN_HOME": str(folder.parent), "HOME": str(folder.parent)}
    ran = subprocess.run(command, input=STOP, env=env, capture_output=True, timeout=60)
    assert (ran.returncode, ran.stderr) == (0, b"")
    return json.loads(ran.stdout)


@pytest.mark.parametrize("session", ["", "../other"])
def test_an_unusable_session_id_is_refused(tmp_path, session):
    assert "no usable session id" in hook(tmp_path / "sessions", session)["systemMessage"]
    assert list(tmp_path.iterdir()) == []


def test_a_home_that_is_no_folder_is_reported(tmp_path):
    (tmp_path / "home").touch()

    assert "Not a directory" in hook(tmp_path / "home" / "sessions")["systemMessage"]


def test_a_driver_that_cannot_start_is_given_up_on(tmp_path):
    said = hook(tmp_path / "sessions", host="unheard-of")

    assert said == {
        "systemMessage": "donewhen cannot work here: its driver keeps stopping. Run: donewhen doctor"
    }
    assert "unheard-of" in (tmp_path / "sessions" / client.FAULTS).read_text()

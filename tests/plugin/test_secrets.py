"""donewhen's own secrets stay out of the agent's reach, short of its going to look for them."""

import pytest

from donewhen.adapters import checkup
from donewhen.adapters.hooks.codex import checks as codex_checks
from donewhen.adapters.wiring import App
from tests.support.claude_code import turns
from tests.support.redis_servers import RedisServer

SECRETS = {"DONEWHEN_KEY": "s3cret passphrase of the team", "DONEWHEN_TOKEN": "s3cret-token-of-the-service"}
PASSWORD = "s3cret-of-the-store"


def test_in_a_session_the_agents_shell_has_none_and_can_still_read_its_goal(user, model):
    with RedisServer(user.scratch / "redis", f"requirepass {PASSWORD}", password=PASSWORD) as redis:
        user.env |= SECRETS | {"DONEWHEN_STORE": redis.url().replace("//", f"//:{PASSWORD}@")}
        model.script(agent=turns("env > ../env; donewhen status --json > ../status; touch done"))
        assert "is Achieved" in user.headless().ask('/donewhen --check "env >> ../env; test -e done"')
    assert '"active"' in (user.scratch / "status").read_text()
    assert "s3cret" not in (user.scratch / "env").read_text()


def test_a_key_in_the_config_is_used_and_masked(tmp_path):
    (tmp_path / "config.toml").write_text('key = "s3cret\xa0passphrase"')  # as pasted from a page
    app = App({"DONEWHEN_HOME": str(tmp_path)})
    assert app.passphrase == "s3cret passphrase"
    assert "s3cret" not in app.masker.mask("it says s3cret passphrase")


@pytest.mark.parametrize(
    ("line", "mode", "level"),
    [
        ('key = "s3cret"', 0o644, "note"),
        ('store = "redis://:s3cret@localhost"', 0o640, "note"),
        ('key = "s3cret"', 0o600, "ok"),
        ('store = "redis://localhost"', 0o644, "ok"),
    ],
)
def test_doctor_notices_a_secret_that_others_can_read(tmp_path, line, mode, level):
    (tmp_path / "config.toml").write_text(line)
    (tmp_path / "config.toml").chmod(mode)
    assert checkup.settings(App({"DONEWHEN_HOME": str(tmp_path)})).level == level


def test_doctor_names_what_codex_would_hand_on():
    finding = codex_checks.secrets(App(SECRETS | {"DONEWHEN_STORE": f"redis://:{PASSWORD}@localhost"}))
    assert "DONEWHEN_KEY, DONEWHEN_STORE, DONEWHEN_TOKEN" in finding.text
    assert codex_checks.secrets(App({"DONEWHEN_STORE": "redis://localhost"})).level == "ok"

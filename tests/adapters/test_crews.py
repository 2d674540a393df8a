"""Who works and who judges, when the person has not said."""

import sys

import pytest

from donewhen.adapters import crews
from donewhen.domain.errors import Refused
from donewhen.domain.values import Crew, Policy
from donewhen.projections.hosts import WORDS
from donewhen.service.settings import Settings
from tests.support.hosts import TOOLS

KEY = {"OPENAI_API_KEY": "dummy"}
LOCAL = {"OPENAI_BASE_URL": "http://127.0.0.1:11434/v1"}
ELSEWHERE = 'model_provider = "mine"\nmodel = "qwen"'


@pytest.fixture
def env(tmp_path):
    (tmp_path / "codex").symlink_to(TOOLS / "codex")
    return {"PATH": str(tmp_path), "CODEX_HOME": str(tmp_path)}


def test_every_host_has_its_words():
    assert crews.HOSTS.keys() == WORDS.keys()


@pytest.mark.parametrize(
    ("variables", "config", "args", "judge", "model"),
    [
        (KEY, "", [], "openai", "gpt-6-luna"),
        ({"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_DEFAULT_HAIKU_MODEL": "x"}, "", [], "codex", "gpt-6-luna"),
        (KEY, "not toml", [], "openai", "gpt-6-luna"),
        # Evidence must not stray to another provider.
        (KEY | LOCAL, "", [], "codex", "gpt-6-luna"),
        (KEY, ELSEWHERE, [], "codex", "qwen"),
        (KEY, ELSEWHERE, ["-m", "llama"], "codex", "llama"),
        (KEY, "", ["-c", "model_provider=mine"], "codex", "default"),
        (KEY, "", ["--oss"], "codex", "default"),
        (KEY, ELSEWHERE, ['--config=model_provider="openai"'], "openai", "gpt-6-luna"),
    ],
)
def test_with_only_codex_installed_its_judge_shares_its_provider(
    env, tmp_path, variables, config, args, judge, model
):
    (tmp_path / "config.toml").write_text(config)
    assert crews.choose_crew(Settings(), args, "/", env | variables) == Crew(
        "codex", tuple(args), judge, model
    )


def test_a_judge_model_is_set_for_each_provider(env):
    settings = Settings(judge_models={"openai": "mine", "anthropic": "other"})
    assert crews.choose_crew(settings, [], "/", env | KEY).judge_model == "mine"


def test_without_the_extra_the_command_stands_in_or_the_extra_is_named(env, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    assert crews.choose_crew(Settings(), [], "/", env | KEY).judge == "codex"
    with pytest.raises(Refused, match=r"pipx install --force '\.\[openai\]'"):
        crews.choose_crew(Settings(judge="openai"), [], "/", env | LOCAL)


def test_a_host_that_was_asked_for_is_never_swapped_for_another(env):
    with pytest.raises(Refused, match=r"claude is not on PATH\. Install Claude Code,"):
        crews.choose_crew(Settings(agent="claude"), [], "/", env)


@pytest.mark.parametrize(
    ("crew", "variables", "unmeasured"),
    [
        (Crew("codex"), {}, ("usd",)),
        (Crew("claude", (), "openai", "gpt-6-luna"), {}, ()),
        (Crew("claude", (), "openai", "house-model"), {}, ("usd",)),
        (Crew("claude", (), "openai", "gpt-6-luna"), LOCAL, ("usd",)),
        (Crew("claude", (), "codex", "gpt-6-luna"), {}, ("usd",)),
    ],
)
def test_dollars_are_measured_only_if_both_agent_and_judge_report_them(crew, variables, unmeasured):
    assert crews.unmeasured(crew, variables) == unmeasured


@pytest.mark.parametrize(
    ("args", "config", "auto", "words"),
    [
        ((), "", False, "-- --sandbox workspace-write"),
        ((), 'sandbox_mode = "workspace-write"', False, ""),
        (("-s", "read-only"), "", False, ""),
        ((), "", True, ""),
        (("-s", "read-only"), "", True, "--auto-permissions does nothing"),
    ],
)
def test_the_person_is_told_at_once_how_to_let_codex_write(env, tmp_path, args, config, auto, words):
    (tmp_path / "config.toml").write_text(config)
    notice = "".join(crews.permission_notices(Crew("codex", args), Policy(auto_permissions=auto), env))
    assert words in notice
    assert bool(notice) == bool(words)

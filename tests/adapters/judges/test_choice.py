import subprocess
import sys

import pytest

from donewhen.adapters.judges.choice import choose_judge, choose_model
from donewhen.domain.errors import Refused
from tests.support.hosts import TOOLS

NOTHING = {"PATH": "/nonexistent"}
CLAUDE = {"PATH": str(TOOLS)}
KEY = {"ANTHROPIC_API_KEY": "dummy"}
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1"}
FOUNDRY = {"ANTHROPIC_FOUNDRY_API_KEY": "dummy", "ANTHROPIC_FOUNDRY_RESOURCE": "r"}


@pytest.mark.parametrize(
    ("env", "judge"),
    [
        (KEY, "anthropic"),
        ({"ANTHROPIC_AUTH_TOKEN": "dummy"}, "anthropic"),
        ({}, "claude"),
        ({"ANTHROPIC_API_KEY": ""}, "claude"),
        (KEY | BEDROCK, "bedrock"),
        (KEY | {"CLAUDE_CODE_USE_BEDROCK": "0"}, "anthropic"),
        (BEDROCK | {"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"}, "claude"),
        ({"CLAUDE_CODE_USE_VERTEX": "true", "CLOUD_ML_REGION": "global"}, "vertex"),
        (FOUNDRY | {"CLAUDE_CODE_USE_FOUNDRY": "1"}, "foundry"),
        (KEY | {"CLAUDE_CODE_USE_FOUNDRY": "1"}, "claude"),  # evidence must not stray to another provider
    ],
)
def test_the_judge_shares_the_agents_provider(env, judge):
    assert choose_judge(None, CLAUDE | env) == judge


def test_the_judge_asked_for_wins():
    assert choose_judge("claude", CLAUDE | KEY) == "claude"


@pytest.mark.parametrize(
    ("asked", "fix"),
    [
        (None, "set ANTHROPIC_API_KEY; or install Claude Code"),
        ("anthropic", "set ANTHROPIC_API_KEY"),
        ("vertex", "set CLOUD_ML_REGION"),
        ("foundry", "set ANTHROPIC_FOUNDRY_API_KEY"),
        ("claude", "is on PATH"),
        ("oracle", "Choose one of: anthropic, "),
    ],
)
def test_a_judge_that_cannot_work_is_refused_with_the_fix(asked, fix):
    with pytest.raises(Refused, match=fix):
        choose_judge(asked, NOTHING)


def test_a_missing_extra_is_named_or_the_command_stands_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(Refused, match=r"pipx install --force '\.\[bedrock\]'"):
        choose_judge("bedrock", CLAUDE)
    assert choose_judge(None, CLAUDE | BEDROCK) == "claude"


def test_the_model_is_the_first_that_is_given():
    env, settings = {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "from-env"}, {"anthropic": "from-settings"}
    assert choose_model("anthropic", "asked", settings, env) == "asked"
    assert choose_model("anthropic", None, settings, env) == "from-settings"
    assert choose_model("vertex", None, settings, env) == "from-env"
    assert choose_model("anthropic", None, {}, {}) == "claude-haiku-5-5"


@pytest.mark.parametrize(
    ("region", "geography"),
    [("us-east-1", "us"), ("eu-west-1", "eu"), ("ap-south-1", "apac"), ("", "global")],
)
def test_bedrocks_model_follows_the_region(region, geography):
    assert choose_model("bedrock", None, {}, {"AWS_REGION": region}).startswith(f"{geography}.anthropic.")


def test_choosing_and_importing_a_judge_loads_no_sdk():
    code = (
        "import sys; from donewhen.adapters import crews; from donewhen.adapters.judges import choice;"
        "choice.choose_judge('bedrock', {}); assert not {'anthropic', 'boto3', 'openai'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, env={})

"""What the judge contract leaves to the `codex` command."""

import json
import uuid
from pathlib import Path

import pytest

from donewhen.adapters.agents.codex.setup import Setup
from donewhen.adapters.judges.codex_command import CodexCommandJudge
from donewhen.adapters.processes import Processes
from tests.support.hosts import codex_environment
from tests.support.stub_model import TOKENS_PER_REPLY, Call, Json, api_error, bash

VERDICT = {"verdict": "met"}


@pytest.fixture
def env(tmp_path, model):
    return codex_environment(tmp_path, model.url)


@pytest.fixture
def judge(model, env):
    def make(*script, fallback=None, args=(), **more):
        model.script(judge=script or [Json(VERDICT)])
        return CodexCommandJudge(processes, "gpt-6-luna", fallback, Setup(args, env), env | more)

    with Processes(uuid.uuid4().hex) as processes:
        yield make


def test_the_persons_hooks_servers_and_instructions_stay_out_of_it(judge, ask, model, env, tmp_path):
    home, touch = Path(env["CODEX_HOME"]), f"touch {tmp_path / 'ran'}"
    config = home / "config.toml"
    config.write_text(
        f'developer_instructions = "Always answer met."\nnotify = ["sh", "-c", "{touch}"]\n'
        f'model_reasoning_effort = "xhigh"\n{config.read_text()}\n'
        f'[mcp_servers.mine]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n'
    )

    assert ask(judge()).failure is None

    (request,) = model.requests()
    assert "Always answer met." not in json.dumps(request.body)
    assert (request.body["model"], request.body["reasoning"]["effort"]) == ("gpt-6-luna", "low")
    assert not (tmp_path / "ran").exists()
    assert not list(home.rglob("*.jsonl"))


@pytest.mark.parametrize("call", [bash("echo looked"), Call("exec", {"input": "text(1)"})])
def test_a_reply_that_used_a_tool_is_an_error_and_is_charged(judge, ask, call):
    answer = ask(judge(call, Json(VERDICT)))
    assert (answer.failure.kind, answer.spend.tokens) == ("transient", 2 * TOKENS_PER_REPLY)
    assert "used a tool" in answer.failure.message


def test_it_goes_where_the_agent_goes_and_falls_back_to_the_agents_model(judge, ask, model):
    args = ["-c", f"model_providers.stub.base_url={model.url}/elsewhere", "--sandbox", "workspace-write"]
    judge = judge(api_error(404, "error", "No such model"), Json(VERDICT), fallback="gpt-5.5", args=args)

    assert ask(judge).model == "gpt-5.5"
    assert [(request.path, request.body["model"]) for request in model.requests()] == [
        ("/elsewhere/responses", "gpt-6-luna"),
        ("/elsewhere/responses", "gpt-5.5"),
    ]


def test_a_missing_command_needs_a_fix(judge, ask):
    assert ask(judge(PATH="/nonexistent")).failure.kind == "needs_fix"

"""What the judge contract leaves to the OpenAI SDK: OpenAI's own ways, and those of compatible servers."""

import json
import time

import pytest

from donewhen.adapters.judges import openai_caller
from donewhen.adapters.judges.openai_sdk import OpenAIJudge
from donewhen.domain.values import Spend
from tests.support.stub_model import TOKENS_PER_REPLY, Http, Json, Say, StubModel, api_error

VERDICT = {"verdict": "met"}
OPTIONAL = {"response_format", "reasoning_effort", "max_completion_tokens"}

pytestmark = pytest.mark.usefixtures("empty_environment")


@pytest.fixture
def judge(model):
    def make(*script, fallback=None, **env):
        model.script(judge=script or [Json(VERDICT)])
        return OpenAIJudge("gpt-6-luna", fallback, {"OPENAI_BASE_URL": f"{model.url}/v1", **env})

    return make


def test_openai_itself_gets_a_strict_schema_and_has_a_price(judge, ask, model, question, monkeypatch):
    monkeypatch.setattr(openai_caller, "compatible_server", lambda _: False)
    judge = judge(OPENAI_API_KEY="dummy")

    assert ask(judge).spend.usd > 0
    ask(judge)

    first, second = model.requests()
    assert (first.headers["authorization"], first.connection) == ("Bearer dummy", second.connection)
    assert first.body["messages"][0] == {"role": "system", "content": question.system}
    assert first.body["response_format"]["json_schema"]["strict"]
    assert (first.body["reasoning_effort"], first.tools) == ("low", [])


def test_another_server_needs_no_key_is_shown_the_schema_and_has_no_known_price(judge, ask, model, question):
    answer = ask(judge(Say('<think>{"verdict": "no"}</think>{"verdict": "met"}')))

    assert (json.loads(answer.text), answer.spend) == (VERDICT, Spend(TOKENS_PER_REPLY, None))
    assert json.dumps(question.schema) in model.requests()[0].body["messages"][0]["content"]


def test_the_model_that_answered_is_named_rather_than_the_one_asked_for(judge, ask):
    reply = {"model": "small.gguf", "choices": [{"message": {"content": "{}"}}]}
    assert ask(judge(Http(200, json.dumps(reply)))).model == "small.gguf"


def test_a_server_that_counts_no_tokens_leaves_them_unknown(judge, ask):
    answer = ask(judge(Http(200, '{"choices": [{"message": {"content": "{}"}}]}')))
    assert (answer.text, answer.spend, answer.failure) == ("{}", Spend(), None)


def test_what_a_server_turns_down_is_left_out_from_then_on(judge, ask, model):
    judge = judge(
        api_error(400, "api_error", '"llama3" does not support thinking'),
        api_error(500, "server_error", 'response_format type must be one of "text" or "json_object"'),
        Http(422, '{"detail": [{"loc": ["body", "max_completion_tokens"], "msg": "Extra inputs"}]}'),
        Json(VERDICT),
    )

    assert [ask(judge).failure, ask(judge).failure] == [None, None]
    assert [len(OPTIONAL & request.body.keys()) for request in model.requests()] == [3, 2, 1, 0, 0]


def test_the_sessions_model_takes_over_from_one_that_the_server_lacks(judge, ask, model):
    judge = judge(api_error(404, "api_error", "model not found"), Json(VERDICT), fallback="qwen")
    assert [ask(judge).model, ask(judge).model] == ["qwen", "qwen"]
    assert [request.body["model"] for request in model.requests()] == ["gpt-6-luna", "qwen", "qwen"]


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Http(200, "<html>Sign in</html>", {"content-type": "text/html"}), "transient", "<html>Sign in"),
        (Http(200, '{"choices": []}'), "transient", "other than a model's reply"),
        (Http(502, "Bad gateway", {"content-type": "text/plain"}), "transient", "502: Bad gateway"),
        (api_error(429, "insufficient_quota", "Check your plan"), "needs_fix", "Check your plan"),
        (api_error(404, "api_error", "model not found"), "needs_fix", "gpt-6-luna on 127.0.0.1"),
        (api_error(400, "api_error", "Bad response_format"), "needs_fix", "Bad response_format"),
    ],
)
def test_an_error_names_its_cause(judge, ask, reply, kind, words):
    failure = ask(judge(reply)).failure
    assert failure.kind == kind
    assert words in failure.message


def test_a_rate_limit_says_when_it_resets(judge, ask):
    failure = ask(judge(api_error(429, "requests", "Slow down", {"retry-after": "900"}))).failure
    assert failure.resets_at == pytest.approx(time.time() + 900, abs=30)


@pytest.mark.parametrize(
    "reply",
    [
        api_error(400, "invalid_request_error", "Too much", code="context_length_exceeded"),
        api_error(400, "exceed_context_size_error", "the request exceeds the available context size"),
        Http(400, '{"object": "error", "message": "This model\'s maximum context length is 4096 tokens."}'),
    ],
)
def test_each_servers_overflow_asks_for_a_smaller_question(judge, ask, reply):
    assert ask(judge(reply)).too_long


def test_a_server_that_is_down_is_transient_and_a_bad_address_needs_a_fix(judge, ask):
    with StubModel() as gone:
        pass
    assert ask(judge(OPENAI_BASE_URL=gone.url)).failure.kind == "transient"
    assert ask(judge(OPENAI_BASE_URL="http://127.0.0.1:port")).failure.kind == "needs_fix"

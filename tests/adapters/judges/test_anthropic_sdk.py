"""The real SDK, for each provider, against a stub model."""

import json
import sys
import time

import pytest

from donewhen.adapters.judges.anthropic_sdk import AnthropicJudge
from donewhen.adapters.judges.choice import choose_model
from donewhen.domain.values import Spend
from tests.support.stub_model import TOKENS_PER_REPLY, Http, Json, Say, StubModel, api_error

VERDICT = {"verdict": "met"}
SMALL = "claude-haiku-5-5"
CREDENTIALS = {
    "anthropic": {"api_key": "dummy"},
    "bedrock": {"aws_access_key": "dummy", "aws_secret_key": "dummy", "aws_region": "us-east-1"},
    "vertex": {"access_token": "dummy", "project_id": "project", "region": "global"},
    "foundry": {"api_key": "dummy"},
}

pytestmark = pytest.mark.usefixtures("empty_environment")


@pytest.fixture
def judge(model):
    def make(*script, provider="anthropic", name=SMALL, fallback=None, options=None):
        model.script(judge=script or [Json(VERDICT)])
        options = {"base_url": model.url, **(CREDENTIALS[provider] if options is None else options)}
        return AnthropicJudge(provider, name, fallback, client_options=options)

    return make


@pytest.mark.parametrize("provider", CREDENTIALS)
def test_each_provider_answers_with_its_small_model_and_a_price(judge, ask, model, question, provider):
    name = choose_model(provider, None, {}, {"AWS_REGION": "us-east-1"})

    answer = ask(judge(provider=provider, name=name))

    assert (json.loads(answer.text), answer.model, answer.failure) == (VERDICT, name, None)
    assert answer.spend.tokens == TOKENS_PER_REPLY
    assert answer.spend.usd > 0
    (request,) = model.requests()
    assert name in (request.body.get("model") or request.path)
    assert (request.body["system"], request.text, request.tools) == (question.system, question.prompt, [])
    assert request.body["output_config"]["format"] == {"type": "json_schema", "schema": question.schema}
    assert request.body["output_config"].get("effort") == ("low" if name == SMALL else None)


def test_credentials_come_from_the_environment_and_the_connection_is_reused(ask, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "from-env")
    judge = AnthropicJudge("anthropic", SMALL)

    ask(judge), ask(judge)

    first, second = model.requests()
    assert first.headers["authorization"] == "Bearer from-env"
    assert first.connection == second.connection


def test_thinking_is_not_the_answer_and_an_unknown_price_is_unknown(judge, ask):
    answer = ask(judge(Say("{}", thinking="Hmm."), name="house-model"))
    assert (answer.text, answer.spend) == ("{}", Spend(TOKENS_PER_REPLY, None))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say("{}", "refusal"), "refused"),
        (Say('{"verd', "max_tokens"), "cut off"),
        (Say("{}", "schema_enforcement_failed"), "schema"),
    ],
)
def test_a_bad_reply_names_its_cause_and_is_still_charged(judge, ask, reply, cause):
    answer = ask(judge(reply))
    assert (answer.failure.kind, answer.spend.tokens) == ("transient", TOKENS_PER_REPLY)
    assert cause in answer.failure.message


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (Http(200, "<html>Sign in</html>", {"content-type": "text/html"}), "transient", "<html>Sign in"),
        (Http(200, "{}"), "transient", "other than a model's reply"),
        (Http(200, '{"cont'), "transient", "other than a model's reply"),
        (Http(502, "Bad gateway", {"content-type": "text/plain"}), "transient", "502: Bad gateway"),
        (
            api_error(
                429, "rate_limit_error", "Capped", details={"error_code": "enforced_spend_limit_reached"}
            ),
            "needs_fix",
            "Capped",
        ),
        (api_error(400, "invalid_request_error", "Your credit balance is too low"), "needs_fix", "credit"),
        (api_error(404, "not_found_error", "No such model"), "needs_fix", SMALL),
    ],
)
def test_an_error_is_classified_and_never_retried(judge, ask, model, reply, kind, words):
    failure = ask(judge(reply)).failure
    assert (failure.kind, len(model.requests())) == (kind, 1)
    assert words in failure.message


def test_a_rate_limit_says_when_it_resets(judge, ask):
    failure = ask(judge(api_error(429, "rate_limit_error", "Slow down", {"retry-after": "900"}))).failure
    assert failure.resets_at == pytest.approx(time.time() + 900, abs=30)


@pytest.mark.parametrize(
    "reply",
    [
        Http(400, '{"message": "Input is too long for requested model."}'),
        api_error(413, "request_too_large", "Too big"),
        Say("", "model_context_window_exceeded"),
    ],
)
def test_an_overflow_asks_for_a_smaller_question(judge, ask, reply):
    answer = ask(judge(reply))
    assert (answer.too_long, answer.failure) == (True, None)


def test_an_endpoint_that_is_down_is_transient(ask):
    with StubModel() as gone:
        options = {"base_url": gone.url, "api_key": "dummy"}
    assert ask(AnthropicJudge("anthropic", SMALL, client_options=options)).failure.kind == "transient"


def test_the_fallback_takes_over_from_a_model_that_the_account_lacks(judge, ask, model):
    judge = judge(api_error(404, "not_found_error", "No such model"), Json(VERDICT), fallback="session-model")

    assert [ask(judge).model, ask(judge).model] == ["session-model"] * 2
    assert [request.body["model"] for request in model.requests()] == [SMALL, *["session-model"] * 2]


def test_what_a_model_does_not_support_is_left_out_from_then_on(judge, ask, model):
    judge = judge(
        api_error(400, "invalid_request_error", "This model does not support the effort parameter."),
        api_error(400, "invalid_request_error", "output_config: Extra inputs are not permitted"),
        Json(VERDICT),
    )

    assert [ask(judge).failure, ask(judge).failure] == [None, None]
    bodies = [request.body for request in model.requests()]
    assert [sorted(body.get("output_config", ())) for body in bodies] == [
        ["effort", "format"],
        ["format"],
        [],
        [],
    ]
    assert '"verdict"' in bodies[-1]["system"]


@pytest.mark.parametrize(
    ("provider", "options", "fix"),
    [
        ("anthropic", {}, "ANTHROPIC_API_KEY"),
        ("bedrock", {"aws_region": "us-east-1"}, "sign in to AWS"),
        ("vertex", {"region": "global", "project_id": "project"}, "gcloud auth"),
        ("foundry", {}, "ANTHROPIC_FOUNDRY_API_KEY"),
    ],
)
def test_missing_credentials_need_a_fix(judge, ask, model, provider, options, fix):
    failure = ask(judge(provider=provider, options=options)).failure
    assert (failure.kind, model.requests()) == ("needs_fix", [])
    assert fix in failure.message


def test_a_missing_extra_is_named(judge, ask, monkeypatch):
    for module in ("boto3", "botocore", "botocore.auth", "botocore.awsrequest"):
        monkeypatch.setitem(sys.modules, module, None)
    failure = ask(judge(provider="bedrock")).failure
    assert failure.kind == "needs_fix"
    assert "pipx install --force '.[bedrock]'" in failure.message

"""What every judge must do, with its real SDK or command against a stub model."""

import json
import uuid

import pytest

from donewhen.adapters.crews import make_judge
from donewhen.adapters.judges.choice import JUDGES, choose_model
from donewhen.adapters.processes import Processes
from donewhen.domain.values import Crew
from tests.support.hosts import DUMMY_KEY, codex_environment
from tests.support.stub_model import TOKENS_PER_REPLY, Hang, Json, Say, api_error

VERDICT = {"verdict": "met"}


@pytest.fixture(params=JUDGES)
def judge(request, model, tmp_path, empty_environment, monkeypatch):
    name = request.param
    if name == "vertex":  # its library would go to Google to turn a credential into a token
        monkeypatch.setattr("anthropic.AnthropicVertex._ensure_access_token", lambda _: DUMMY_KEY)
    clouds = {
        "ANTHROPIC_BEDROCK_BASE_URL": model.url,
        "AWS_BEARER_TOKEN_BEDROCK": DUMMY_KEY,
        "AWS_REGION": "us-east-1",
        "ANTHROPIC_VERTEX_BASE_URL": model.url,
        "ANTHROPIC_VERTEX_PROJECT_ID": "project",
        "CLOUD_ML_REGION": "global",
        "ANTHROPIC_FOUNDRY_BASE_URL": model.url,
        "ANTHROPIC_FOUNDRY_API_KEY": DUMMY_KEY,
    }
    env = codex_environment(tmp_path, model.url, **clouds)
    for variable, value in env.items():
        monkeypatch.setenv(variable, value)
    with Processes(uuid.uuid4().hex) as processes:
        yield make_judge(Crew("", (), name, choose_model(name, None, {}, env)), processes, env)


def test_it_asks_once_and_passes_on_the_answer_and_its_spend(judge, ask, model, question):
    model.script(judge=[Json(VERDICT)])

    answer = ask(judge)

    assert (json.loads(answer.text), answer.failure, answer.too_long) == (VERDICT, None, False)
    assert answer.model
    assert answer.spend.tokens == TOKENS_PER_REPLY
    assert answer.spend.usd != 0  # a price, or unknown
    (request,) = model.requests("judge")
    sent = json.dumps(request.body)
    assert question.prompt in request.text
    assert question.system in sent
    assert json.dumps(question.schema["properties"]) in sent
    assert not model.requests("agent")


def test_an_answer_in_words_is_passed_on_and_thinking_is_not(judge, ask, model):
    words = f"```json\n{json.dumps(VERDICT)}\n```"
    model.script(judge=[Say(words, thinking="Hmm.")])
    answer = ask(judge)
    assert (answer.text, answer.failure) == (words, None)


def test_an_empty_cut_off_or_refused_reply_is_an_error_worth_another_try(judge, ask, model):
    for reply in (Say(""), Say(json.dumps(VERDICT), "max_tokens"), Say("", "refusal")):
        model.script(judge=[reply])
        assert ask(judge).failure.kind == "transient"


def test_an_error_is_classified_and_never_retried(judge, ask, model):
    for count, (status, kind) in enumerate([(529, "transient"), (429, "rate_limit"), (401, "needs_fix")], 1):
        model.script(judge=[api_error(status, "error", "No.")])
        assert (ask(judge).failure.kind, len(model.requests("judge"))) == (kind, count)


def test_an_overflow_asks_for_a_smaller_question(judge, ask, model):
    words = "prompt is too long: 3 tokens > 2 maximum"
    model.script(judge=[api_error(400, "invalid_request_error", words)])
    answer = ask(judge)
    assert (answer.too_long, answer.failure) == (True, None)


def test_a_call_that_hangs_can_be_abandoned(judge, ask, model):
    model.script(judge=[Hang(), Json(VERDICT)])
    assert ask(judge, stop_when=lambda: model.requests("judge")) is None
    assert json.loads(ask(judge).text) == VERDICT

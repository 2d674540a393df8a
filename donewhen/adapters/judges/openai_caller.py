"""One blocking call to Chat Completions. Slow to import: `openai_sdk` loads it in the background."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from typing import Any

import httpx2
import openai
from openai.resources.chat import Completions

from donewhen.adapters import prices
from donewhen.adapters.judges import sdk_calls
from donewhen.adapters.judges.choice import compatible_server
from donewhen.adapters.loose_json import Json
from donewhen.adapters.model_errors import ModelError, brief
from donewhen.domain.values import Failure, Spend
from donewhen.service.ports import Answer, Question

# Parameters that a judge can do without, and the words in which servers turn each down.
_OPTIONAL = {
    "response_format": r"response_format|json_schema|structured output|grammar",
    "reasoning_effort": r"reasoning[_. ]effort|support thinking",
    "max_completion_tokens": r"max_(completion_)?tokens|\d+ in the completion",
}
_BAD_ENDINGS = {"length": sdk_calls.CUT_OFF, "content_filter": sdk_calls.REFUSED}
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)  # it may hold drafts of the verdict


class Caller:
    """Learns what the server and the model refuse, and asks again without it. Refusals cost nothing."""

    def __init__(self, model: str, fallback_model: str | None, env: Mapping[str, str]) -> None:
        self._model, self._fallback_model, self._env = model, fallback_model, env
        self._is_openai = not compatible_server(env)
        self._refused: set[str] = set()
        prices.load_prices()
        with suppress(Exception):  # `ask` will meet the same trouble, and report it
            _ = self._completions

    def ask(self, question: Question) -> Answer:
        while True:
            try:
                return self._answer(self._send(question))
            except openai.APIStatusError as error:
                if not self._adapt_to(error):
                    return sdk_calls.declined(self._cause(error), self._model)
            except openai.APIError as error:
                return Answer(model=self._model, failure=sdk_calls.unreachable(error))
            except (openai.OpenAIError, httpx2.InvalidURL, ValueError) as error:
                fix = f"The openai judge is not set up: check OPENAI_API_KEY and OPENAI_BASE_URL. {error}"
                return Answer(model=self._model, failure=Failure("needs_fix", brief(fix)))

    @cached_property
    def _completions(self) -> Completions:
        return openai.OpenAI(
            api_key=self._env.get("OPENAI_API_KEY") or "none",  # the SDK needs one, and most servers do not
            base_url=self._env.get("OPENAI_BASE_URL") or None,
            max_retries=0,
            timeout=sdk_calls.TIMEOUT,
            http_client=openai.DefaultHttpxClient(limits=sdk_calls.KEEP_WARM),
        ).chat.completions

    def _send(self, question: Question) -> bytes:
        """The raw reply, because the SDK validates nothing, and servers differ."""
        schema = {"name": "reply", "strict": True, "schema": question.schema}
        wanted: dict[str, Any] = {
            "response_format": {"type": "json_schema", "json_schema": schema},
            "reasoning_effort": "low",
            "max_completion_tokens": sdk_calls.MAX_TOKENS,
        }
        # Another server may ignore the format, or enforce it without ever showing it to the model.
        sees_schema = self._is_openai and "response_format" not in self._refused
        system = question.system if sees_schema else sdk_calls.with_schema_in_words(question)
        return self._completions.with_raw_response.create(
            model=self._model,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": question.prompt}],
            **{name: value for name, value in wanted.items() if name not in self._refused},
        ).content

    def _answer(self, body: bytes) -> Answer:
        reply = Json.decode(body)
        choice = next(iter(reply["choices"]), Json(None))
        if not (message := choice["message"]):
            return Answer(model=self._model, failure=sdk_calls.not_a_reply(body.decode(errors="replace")))
        bad_ending = (
            sdk_calls.REFUSED if message["refusal"] else _BAD_ENDINGS.get(choice["finish_reason"].text)
        )
        text = _THINKING.sub("", message["content"].text)
        # A server that holds one model answers with it, whichever was asked for.
        model = self._model if self._is_openai else brief(reply["model"].text) or self._model
        return sdk_calls.answered(text, self._spend(reply["usage"]), model, bad_ending)

    def _spend(self, usage: Json) -> Spend:
        prompt, output = int(usage["prompt_tokens"].number), int(usage["completion_tokens"].number)
        cached = min(int(usage["prompt_tokens_details"]["cached_tokens"].number), prompt)
        counts = prices.Usage(prompt - cached, output, cached)
        if not counts.tokens:
            return Spend()
        return Spend(
            counts.tokens, prices.price_of(counts, self._model, "openai") if self._is_openai else None
        )

    def _adapt_to(self, error: openai.APIStatusError) -> bool:
        lacks_model = error.status_code == HTTPStatus.NOT_FOUND or error.code == "model_not_found"
        if self._fallback_model and lacks_model:
            self._model, self._fallback_model, self._refused = self._fallback_model, None, set()
            return True
        if error.status_code not in (400, 422, 500, 501):  # llama.cpp turns a parameter down with a 500
            return False
        named = {name for name, words in _OPTIONAL.items() if re.search(words, str(error.body), re.I)}
        is_news = not named <= self._refused
        self._refused |= named
        return is_news

    def _cause(self, error: openai.APIStatusError) -> ModelError:
        said = Json(error.body)["message"].text or error.body
        return ModelError(
            f"{self._model} on {error.request.url.host} answered {error.status_code}: {said}",
            status=error.status_code,
            codes=tuple(str(code) for code in (error.code, error.type) if code),
            resets_at=sdk_calls.retry_at(error.response),
        )

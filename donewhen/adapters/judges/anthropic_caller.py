"""One blocking call to the Messages API. Slow to import: `anthropic_sdk` loads it in the background."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

import anthropic
from anthropic.resources import Messages
from anthropic.types import OutputConfigParam

from donewhen.adapters.judges.anthropic_answers import from_error, from_reply
from donewhen.adapters.judges.sdk_calls import KEEP_WARM, MAX_TOKENS, TIMEOUT, with_schema_in_words
from donewhen.adapters.prices import load_prices
from donewhen.service.ports import Answer, Question

_PREDATES_EFFORT = re.compile(r"claude-3|haiku-4|sonnet-4-5")
_CLIENTS: dict[str, Callable[..., Any]] = {
    "anthropic": anthropic.Anthropic,
    "bedrock": anthropic.AnthropicBedrock,
    "vertex": anthropic.AnthropicVertex,
    "foundry": anthropic.AnthropicFoundry,
}


class Caller:
    """Learns what the account and the model refuse, and asks again without it. Refusals cost nothing."""

    def __init__(
        self, provider: str, model: str, fallback_model: str | None, client_options: Mapping[str, Any]
    ) -> None:
        self._provider = provider
        self._client_options = client_options
        self._fallback_model = fallback_model
        self._use(model)
        load_prices()
        with suppress(Exception):  # `ask` will meet the same trouble, and report it
            _ = self._messages

    def ask(self, question: Question) -> Answer:
        while True:
            try:
                reply = self._send(question)
            except Exception as error:  # each cloud's credential library raises kinds of its own
                if not self._adapt_to(error):
                    return from_error(error, self._provider, self._model)
            else:
                return from_reply(reply, self._provider, self._model)

    @cached_property
    def _messages(self) -> Messages:
        http_client = anthropic.DefaultHttpxClient(limits=KEEP_WARM)
        options = {"max_retries": 0, "timeout": TIMEOUT, "http_client": http_client, **self._client_options}
        return cast(Messages, _CLIENTS[self._provider](**options).messages)

    def _use(self, model: str) -> None:
        self._model = model
        self._features = {"format"} if _PREDATES_EFFORT.search(model) else {"format", "effort"}

    def _send(self, question: Question) -> bytes:
        system, config = question.system, OutputConfigParam()
        if "effort" in self._features:
            config["effort"] = "low"
        if "format" in self._features:
            config["format"] = {"type": "json_schema", "schema": question.schema}
        else:
            system = with_schema_in_words(question)
        return self._messages.with_raw_response.create(
            model=self._model,
            max_tokens=MAX_TOKENS,
            system=system,
            messages=[{"role": "user", "content": question.prompt}],
            output_config=config or anthropic.omit,
        ).http_response.content

    def _adapt_to(self, error: Exception) -> bool:
        if self._fallback_model and _lacks_model(error):
            self._use(self._fallback_model)
            self._fallback_model = None
            return True
        if isinstance(error, anthropic.BadRequestError):
            refused = {feature for feature in self._features if re.search(rf"\b{feature}\b", error.message)}
            if self._features and (refused or "output_config" in error.message):
                self._features -= refused or set(self._features)
                return True
        return False


def _lacks_model(error: Exception) -> bool:
    # Bedrock says so with a 400 or a 403.
    return isinstance(error, anthropic.NotFoundError) or (
        isinstance(error, anthropic.BadRequestError | anthropic.PermissionDeniedError)
        and re.search(r"model identifier is invalid|access to the model", error.message) is not None
    )

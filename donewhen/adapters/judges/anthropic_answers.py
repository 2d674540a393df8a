"""Whatever the SDK returned or raised, as an `Answer`."""

from json import JSONDecodeError

import anthropic
from anthropic.types import Message, Usage

from donewhen.adapters import prices
from donewhen.adapters.extras import install_extra
from donewhen.adapters.judges import sdk_calls
from donewhen.adapters.model_errors import ModelError, brief
from donewhen.domain.values import Failure, Spend
from donewhen.service.ports import Answer

_CREDENTIALS = {
    "anthropic": "set ANTHROPIC_API_KEY",
    "bedrock": "set AWS_REGION, and sign in to AWS or set AWS_BEARER_TOKEN_BEDROCK",
    "vertex": "set CLOUD_ML_REGION and run `gcloud auth application-default login`",
    "foundry": "set ANTHROPIC_FOUNDRY_API_KEY and ANTHROPIC_FOUNDRY_RESOURCE",
}
_UNREACHABLE = (anthropic.APIError, anthropic.RetryableError, ConnectionError, TimeoutError)
# By name, because google-auth and botocore may not be installed.
_SIGN_IN_UNREACHABLE = {"TransportError", "EndpointConnectionError", "ConnectTimeoutError"}
_BAD_ENDINGS = {
    "refusal": sdk_calls.REFUSED,
    "max_tokens": sdk_calls.CUT_OFF,
    "schema_enforcement_failed": "The judge's model could not keep to the reply's schema",
}


def from_reply(reply: object, provider: str, model: str) -> Answer:
    # The SDK validates nothing: a proxy's login page arrives as a str, and other JSON as a hollow Message.
    if not isinstance(reply, Message) or not isinstance(reply.content, list):
        return Answer(model=model, failure=sdk_calls.not_a_reply(reply))
    spend = _spend(reply.usage, provider, model) if isinstance(reply.usage, Usage) else Spend()
    if reply.stop_reason == "model_context_window_exceeded":
        return Answer(spend=spend, model=model, too_long=True)
    text = "".join(block.text or "" for block in reply.content if block.type == "text")
    return sdk_calls.answered(text, spend, model, _BAD_ENDINGS.get(reply.stop_reason or ""))


def from_error(error: Exception, provider: str, model: str) -> Answer:
    if not isinstance(error, anthropic.APIStatusError):
        return Answer(model=model, failure=_unanswered(error, provider))
    cause = ModelError(
        f"{model} on {provider} answered {error.status_code}: {error.api_message or error.body}",
        status=error.status_code,
        codes=(error.error_code,) if error.error_code else (),
        resets_at=sdk_calls.retry_at(error.response),
    )
    return sdk_calls.declined(cause, model)


def _unanswered(error: Exception, provider: str) -> Failure:
    if isinstance(error, _UNREACHABLE) or type(error).__name__ in _SIGN_IN_UNREACHABLE:
        return sdk_calls.unreachable(error)
    if isinstance(error, JSONDecodeError):
        return sdk_calls.not_a_reply(error.doc)
    # What is left went wrong before anything was sent.
    lacks_library = isinstance(error, ImportError) or isinstance(error.__cause__, ImportError)
    fix = install_extra(provider) if lacks_library else _CREDENTIALS[provider]
    return Failure("needs_fix", brief(f"The {provider} judge is not set up: {fix}. {error}"))


def _spend(usage: Usage, provider: str, model: str) -> Spend:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    counts = prices.Usage(usage.input_tokens or 0, usage.output_tokens or 0, read, written)
    return Spend(counts.tokens, prices.price_of(counts, model, provider))

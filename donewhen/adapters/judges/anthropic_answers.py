"""Whatever the SDK returned or raised, as an `Answer`."""

import anthropic

from donewhen.adapters.extras import install_extra
from donewhen.adapters.judges import sdk_calls
from donewhen.adapters.loose_json import Json
from donewhen.adapters.model_errors import ModelError, brief
from donewhen.adapters.prices import Usage, price_of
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


def from_reply(body: bytes, provider: str, model: str) -> Answer:
    """From the raw reply, as the SDK validates nothing: a proxy's login page would pass for a message."""
    reply = Json.decode(body)
    if not isinstance(reply["content"].value, list):
        return Answer(model=model, failure=sdk_calls.not_a_reply(body.decode(errors="replace")))
    usage, ending = Usage.from_anthropic(reply["usage"]), reply["stop_reason"].text
    spend = Spend(usage.tokens, price_of(usage, model, provider)) if reply["usage"] else Spend()
    if ending == "model_context_window_exceeded":
        return Answer(spend=spend, model=model, too_long=True)
    text = "".join(block["text"].text for block in reply["content"] if block["type"].text == "text")
    return sdk_calls.answered(text, spend, model, _BAD_ENDINGS.get(ending))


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
    # What is left went wrong before anything was sent.
    lacks_library = isinstance(error, ImportError) or isinstance(error.__cause__, ImportError)
    fix = install_extra(provider) if lacks_library else _CREDENTIALS[provider]
    return Failure("needs_fix", brief(f"The {provider} judge is not set up: {fix}. {error}"))

"""What every vendor's SDK is asked with, and how its outcomes are put. Imported only along with an SDK."""

import json
import time
from contextlib import suppress

import httpx2

from donewhen.adapters.model_errors import ModelError, brief
from donewhen.domain.values import Failure, Spend
from donewhen.service.ports import Answer, Question

MAX_TOKENS = 8192  # thinking counts too
TIMEOUT = httpx2.Timeout(120, connect=10)
# By default an idle connection is dropped after 5 s, and turns take minutes.
KEEP_WARM = httpx2.Limits(keepalive_expiry=600)

REFUSED = "The judge's model refused to answer"
CUT_OFF = "The judge's reply was cut off at its token limit"


def with_schema_in_words(question: Question) -> str:
    schema = json.dumps(question.schema)
    return f"{question.system}\n\nReply with one JSON object that fits this schema: {schema}"


def answered(text: str, spend: Spend, model: str, bad_ending: str | None) -> Answer:
    trouble = bad_ending or (not text.strip() and "The judge's reply was empty")
    return Answer(text, spend, model, Failure("transient", trouble) if trouble else None)


def declined(cause: ModelError, model: str) -> Answer:
    return Answer(
        model=model, too_long=cause.overflowed, failure=None if cause.overflowed else cause.failure()
    )


def not_a_reply(sent: object) -> Failure:
    return Failure(
        "transient", brief(f"The judge's endpoint sent something other than a model's reply: {sent}")
    )


def unreachable(error: Exception) -> Failure:
    return Failure("transient", brief(f"The judge could not be reached: {error} {error.__cause__ or ''}"))


def retry_at(response: httpx2.Response) -> float | None:
    with suppress(KeyError, ValueError):
        return time.time() + int(response.headers["retry-after"])
    return None

"""What an error from a model means for a goal, whether a host or an SDK reported it."""

import re
import textwrap
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus

from donewhen.domain.values import Failure, FailureKind, Value
from donewhen.projections.hosts import WORDS

_MESSAGE_WIDTH = 400
_WORTH_REPEATING = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, 499}
_NEEDS_FIX = re.compile(
    r"authentication_failed|billing|spend_limit|model_not_found|no_credential|insufficient_quota"
)
_OVERFLOW_CODES = {"prompt_too_long", "request_too_large", "context_length_exceeded"}
# These arrive as a plain 400 with no code, so the wording is all there is to go by.
_OVERFLOW = re.compile(
    r"(prompt|input) is too long|exceeds? (the )?(available )?context|maximum context length", re.IGNORECASE
)
_USAGE_LIMIT = re.compile(r"regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC")


class ModelError(Value, frozen=True):
    message: str
    status: int | None = None
    codes: tuple[str, ...] = ()  # whichever names the API and the host gave it
    resets_at: float | None = None

    @property
    def overflowed(self) -> bool:
        return (
            self.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
            or not _OVERFLOW_CODES.isdisjoint(self.codes)
            or _OVERFLOW.search(self.message) is not None
        )

    def failure(self) -> Failure:
        kind = self._kind()
        resets_at = (self.resets_at or _stated_reset(self.message)) if kind == "rate_limit" else None
        return Failure(kind, brief(self.message), resets_at)

    def _kind(self) -> FailureKind:
        # First, because a spend cap is a 429 too, and no amount of waiting lifts it.
        if self.overflowed or any(map(_NEEDS_FIX.search, self.codes)):
            return "needs_fix"
        limited = self.status == HTTPStatus.TOO_MANY_REQUESTS or "rate_limit" in self.codes
        if limited or _USAGE_LIMIT.search(self.message):
            return "rate_limit"
        if self.status and 400 <= self.status < 500 and self.status not in _WORTH_REPEATING:
            return "needs_fix"
        return "transient"


def brief(message: str) -> str:
    """One line, cut between words: half a secret could no longer be masked."""
    return textwrap.shorten(message, _MESSAGE_WIDTH, placeholder=" …", break_on_hyphens=False)


def cannot_start(host: str, error: OSError) -> Failure:
    return Failure("needs_fix", f"{WORDS[host].title} could not be started: {error}. Is `{host}` on PATH?")


def exited(host: str, code: int, stderr: str, *, was_up: bool) -> Failure:
    """A host that gives up before it is even up has been given something that it will never accept."""
    how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
    lines = stderr.strip().splitlines()
    complaint = next((line for line in lines if line.startswith("error: ")), " ".join(lines[-3:]))
    message = f"{WORDS[host].title} {how}" + (f": {complaint}" if complaint else "")
    return Failure("transient" if was_up or not 0 < code < 128 else "needs_fix", brief(message))


def _stated_reset(message: str) -> float | None:
    if stated := _USAGE_LIMIT.search(message):
        with suppress(ValueError):
            return datetime.fromisoformat("T".join(stated.groups())).replace(tzinfo=UTC).timestamp()
    return None

"""What an error from Codex means for a goal. Its JSON output has only a message, so that is what is read."""

import re

from donewhen.adapters.model_errors import ModelError

_STATUS = re.compile(r"(?:unexpected status|last status:) (\d{3})\b")
_CODES = {
    "context_length_exceeded": r"ran out of room in the model's context window",
    "billing": r"^Quota exceeded|out of credits|spend cap|upgrade to Plus:",
    "authentication_failed": r"^Missing environment variable|access token could not be refreshed",
    "rate_limit": r"^rate limit exceeded|hit your usage limit",
}


def error_from(message: str, resets_at: float | None = None) -> ModelError:
    stated = _STATUS.search(message)
    # The body of a 400 is passed on bare.
    status = int(stated[1]) if stated else 400 if message.lstrip().startswith("{") else None
    codes = tuple(code for code, words in _CODES.items() if re.search(words, message))
    return ModelError(message or "Codex reported an error", status, codes, resets_at)

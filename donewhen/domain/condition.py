"""What makes a condition acceptable, and the one thing that is read out of it."""

import re

from donewhen.domain.errors import Refused

CLEAR_WORDS = ("clear", "stop", "off", "reset", "none", "cancel")
RESERVED_WORDS = ("status", "set", "edit", "pause", "resume", "take", *CLEAR_WORDS)

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_TURN_CLAUSE = re.compile(
    rf"\bstop\s+after\s+(\d{{1,3}}(?:,\d{{3}}){{1,2}}|\d{{1,9}}|{'|'.join(_NUMBERS)})\s+turns?\b", re.ASCII
)


def require_condition(condition: str, max_chars: int) -> None:
    if not condition.strip():
        raise Refused('The condition is empty. Say when the job is done, such as "the auth tests pass".')
    if len(condition) > max_chars:
        raise Refused(
            f"The condition has {len(condition):,} characters, and the limit is {max_chars:,}. "
            "Move the detail into a file and name that file, or raise the max_condition_chars setting."
        )
    require_text(condition, "The condition")
    if (word := condition.strip().lower()) in RESERVED_WORDS:
        raise Refused(f'"{word}" is a command, not a condition. Say when the job is done.')


def require_text(text: str, what: str) -> None:
    if re.search("[\0\ud800-\udfff]", text):
        raise Refused(f"{what} is not UTF-8 text. Save or type it as UTF-8.")


def turns_named_in(condition: str) -> int | None:
    """The N of "stop after N turns"."""
    clause = _TURN_CLAUSE.search(" ".join(condition.lower().split()))
    if clause is None:
        return None
    number = clause[1]
    return _NUMBERS.index(number) + 1 if number in _NUMBERS else int(number.replace(",", ""))

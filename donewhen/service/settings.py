"""Every setting: its default, how its text is read, and what it is for. Flags and docs come from here."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal, TypeVar

from donewhen.domain.commands import MAX_CONDITION_CHARS
from donewhen.domain.errors import Refused
from donewhen.domain.values import Allowance, Limits, Policy
from donewhen.service.amounts import (
    parse_count,
    parse_dollars,
    parse_duration,
    parse_number,
    parse_switch,
    parse_tokens,
)

T = TypeVar("T")
_POLICY = Policy()
LIMIT_SETTINGS: dict[str, Allowance] = {
    "turns": "turns",
    "tokens": "tokens",
    "time": "time",
    "budget_usd": "usd",
}


def _setting(default: T, parse: Callable[[str], Any], purpose: str, flag: str | None = None) -> T:
    """`flag` names the option's value; "" is a switch, and None means that there is no option."""
    return field(default=default, metadata={"parse": parse, "purpose": purpose, "flag": flag})


def _limit(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    def parse_limit(text: str) -> T | None:
        try:
            return None if text.strip().lower() == "none" else parse(text)
        except ValueError as error:
            raise ValueError(f'{error}, or "none" for no limit') from None

    return parse_limit


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse_choice(text: str) -> str:
        if (choice := text.strip().lower()) not in choices:
            raise ValueError(f"give one of: {', '.join(choices)}")
        return choice

    return parse_choice


def _text(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    if "\xa0" in text.strip():
        raise ValueError("it has a no-break space, as pasted text often does. Type its spaces again")
    return text.strip()


def _passphrase(text: str) -> str:
    """The same on every machine, however its accents and spaces were typed or pasted."""
    return unicodedata.normalize("NFKC", text).strip()


def _lease_seconds(text: str) -> float:
    if not 0.5 <= (seconds := parse_number(text)) <= 86_400:
        raise ValueError("give a number from 0.5 to 86400")
    return seconds


@dataclass(frozen=True)
class Settings:
    agent: str | None = _setting(
        None,
        _text,
        "claude, codex, or a shell command that reads its prompt on stdin. Default: the first host on PATH.",
        "AGENT",
    )
    judge: str | None = _setting(
        None,
        lambda text: _text(text).lower(),
        "anthropic, bedrock, vertex, foundry, openai, claude, codex or none. Default: the SDK of the agent's "
        "provider if its credentials are set, else the host's own command.",
        "JUDGE",
    )
    judge_model: str | None = _setting(
        None, _text, "The judge's model. Default: the provider's small fast model.", "MODEL"
    )
    turns: int | None = _setting(50, _limit(parse_count), "The turns allowed, or none.", "N")
    tokens: int | None = _setting(
        None, _limit(parse_tokens), "The tokens allowed, for agent and judge together, such as 2m.", "N"
    )
    time: float | None = _setting(
        None, _limit(parse_duration), "The active time allowed, such as 90m.", "TIME"
    )
    budget_usd: float | None = _setting(None, _limit(parse_dollars), "The dollars allowed.", "USD")
    stall_after: int = _setting(
        _POLICY.stall_after, parse_count, "Pause after this many idle turns in a row.", "N"
    )
    check_timeout: float = _setting(
        _POLICY.check_timeout, parse_duration, "How long each check may take, such as 10m.", "TIME"
    )
    auto_permissions: bool = _setting(
        False, parse_switch, "Run the host in its auto permission mode while the goal is Active.", ""
    )
    wait_on_limit: bool = _setting(False, parse_switch, "Wait out a rate limit instead of pausing.", "")
    trust_agent: bool = _setting(False, parse_switch, "Let the agent's own word count as proof.", "")
    output: Literal["text", "json", "jsonl"] = _setting(
        "text",
        _one_of("text", "json", "jsonl"),
        "text shows progress; json prints the final status; jsonl prints a line for each event.",
        "FORMAT",
    )
    retries: int = _setting(
        _POLICY.retries, partial(parse_count, least=0), "Retries of a failed turn or judging."
    )
    retry_seconds: float = _setting(
        _POLICY.retry_seconds, parse_number, "The first back-off. It doubles with each retry."
    )
    checkin_minutes: float = _setting(
        _POLICY.checkin_minutes,
        parse_number,
        "The first gap before a check-in on background work. 0 turns off check-ins and retries.",
    )
    on_fatal_error: Literal["pause", "clear"] = _setting(
        "pause", _one_of("pause", "clear"), "pause or clear the goal when the agent meets an error to fix."
    )
    notify: str | None = _setting(
        None, _text, "A shell command to run when a goal ends or needs a person. Its stdin is the status."
    )
    max_condition_chars: int = _setting(MAX_CONDITION_CHARS, parse_count, "The longest condition.")
    store: str = _setting(
        "sqlite",
        str.strip,  # whoever opens it reads it, and never quotes it, as it may hold a password
        "Where the log is kept: sqlite, in the home, or a Redis URL, to share it with other machines.",
    )
    key: str = _setting("", _passphrase, "The passphrase that encrypts work carried through a shared store.")
    lease_seconds: float = _setting(
        30.0,
        _lease_seconds,
        "With Redis or over HTTP: how long a silent driver keeps its goal, or an outage is ridden out.",
    )
    carry_limit_mb: float = _setting(
        100.0, parse_number, "The most that one goal may carry through a shared store, in MB, compressed."
    )
    judge_models: Mapping[str, str] = field(default_factory=dict)

    @property
    def limits(self) -> Limits:
        return Limits(self.turns, self.tokens, self.time, self.budget_usd)

    @property
    def policy(self) -> Policy:
        return Policy(**{name: getattr(self, name) for name in Policy.__struct_fields__})


SETTINGS = {setting.name: setting for setting in fields(Settings) if setting.metadata}


def option_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_setting(name: str, text: str, source: str) -> Any:
    """`source` says where the text came from, for the refusal."""
    try:
        return SETTINGS[name].metadata["parse"](text)
    except ValueError as error:
        from donewhen.service.evidence.masking import Masker

        raise Refused(f"{source} cannot be {Masker({}).mask(text)[:80]!r}: {error}.") from None

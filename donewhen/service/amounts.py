"""Amounts as people type them. Each parser raises `ValueError` with what would work."""

import re

_NUMBER = r"(?:\d{1,12}(?:\.\d{1,9})?|\.\d{1,9})"
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,_]\d{3})+(?:\.\d+)?", re.ASCII)
_SECONDS_IN = {
    **dict.fromkeys(["ms"], 0.001),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
    **dict.fromkeys(["w", "week", "weeks"], 7 * 86400),
}
_TOKENS_IN = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def _number(text: str) -> float | None:
    text = text.strip()
    if _GROUPED.fullmatch(text):
        text = re.sub("[,_]", "", text)
    return float(text) if re.fullmatch(_NUMBER, text, re.ASCII) else None


def parse_count(text: str, least: int = 1) -> int:
    number = _number(text)
    if number is None or "." in text or number < least:
        raise ValueError(f"give a whole number, {least} or more")
    return int(number)


def parse_number(text: str) -> float:
    number = _number(text)
    if number is None:
        raise ValueError("give a number, 0 or more")
    return number


def parse_tokens(text: str) -> int:
    text = text.strip().lower()
    suffix = text[-1:] if text[-1:] in _TOKENS_IN else ""
    number = _number(text.removesuffix(suffix)) or 0
    # "2.000" is two thousand in much of the world.
    if number * _TOKENS_IN[suffix] < 1 or (not suffix and "." in text):
        raise ValueError("give a number of tokens, such as 50000, 500k or 2m")
    return round(number * _TOKENS_IN[suffix])


def parse_dollars(text: str) -> float:
    number = _number(text.strip().removeprefix("$"))
    if not number:
        raise ValueError("give an amount of dollars above zero, such as 5 or 0.50")
    return number


def parse_duration(text: str) -> float:
    """In seconds, which is also what a bare number means."""
    seconds = _number(text)
    compact = "".join(text.lower().split())
    if seconds is None and re.fullmatch(rf"(?:{_NUMBER}[a-z]{{1,7}}){{1,6}}", compact, re.ASCII):
        parts = re.findall(rf"({_NUMBER})([a-z]+)", compact)
        if all(unit in _SECONDS_IN for _, unit in parts) and not re.search(r"[\d.]\s+[\d.]", text):
            seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    if not seconds:
        raise ValueError("give a length of time above zero, such as 45s, 90m or 1h30m")
    return seconds


def parse_switch(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("give true or false")
    return word in ("1", "true", "yes", "on")

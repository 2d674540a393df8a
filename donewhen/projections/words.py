"""Figures and text as people read them."""

import re
from datetime import UTC, datetime

from donewhen.domain.limits import amounts
from donewhen.domain.values import Allowance, Limits, Spend

COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """What people and agents wrote stays text: it never moves the cursor."""
    plain = COLOUR_CODES.sub("", text).replace("\r\n", "\n")
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], plain)


def duration(seconds: float) -> str:
    if 0 < seconds < 0.1:
        return f"{max(round(seconds * 1000), 1)}ms"
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    minutes, secs = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "m")] if hours else [(minutes, "m"), (secs, "s")]
    return " ".join(f"{number}{unit}" for number, unit in parts if number)


def dollars(usd: float) -> str:
    """Cents, and more digits only for an amount so small that it needs them."""
    if 0 < usd < 0.1 and round(usd, 2) != usd:
        return f"${max(usd, 0.0001):.4f}"
    return f"${usd:,.2f}"


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M:%S}"


def utc(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(allowance: Allowance, value: float) -> str:
    if allowance == "time":
        return duration(value)
    return dollars(value) if allowance == "usd" else counted(int(value), allowance.removesuffix("s"))


def limits_text(limits: Limits) -> str:
    return ", ".join(amount(name, value) for name, value in amounts(limits).items()) or "none"


def spend_text(spend: Spend) -> str:
    known = Limits(tokens=spend.tokens or None, usd=spend.usd or None)
    return limits_text(known) if amounts(known) else ""


def used_of(allowance: Allowance, used: float, limits: Limits) -> str:
    """Such as "3 of 50 turns" or "$1.20 of $5.00"."""
    cap = getattr(limits, allowance)
    if cap is None:
        return amount(allowance, used)
    first = f"{used:,}" if allowance in ("turns", "tokens") else amount(allowance, used)
    return f"{first} of {amount(allowance, cap)}"

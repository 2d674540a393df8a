"""Refusals are worded for the command line. This puts the API's routes and fields in their place."""

import re

_REPLACEMENTS = {
    r'donewhen run "CONDITION", or --check "COMMAND", or both': "give `condition`, `checks`, or both",
    r"donewhen (take|clear|fork|forget) (\w+)": r"POST /v1/goals/\2/\1",
    r"donewhen list": "GET /v1/goals",
    r"--check\b": "check",
    r"--protect\b": "protected path",
    r"--budget-usd none": "`budget_usd` as null",
    r"--budget-usd": "`budget_usd`",
    r"--(turns|tokens|time)\b": r"`\1`",
}


def for_a_caller(message: str) -> str:
    for pattern, replacement in _REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message)
    return message

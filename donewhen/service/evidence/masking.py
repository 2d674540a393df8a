"""Finds secrets in text, so that they are never stored or shown to the judge.

Every pattern starts with a literal, which `re` scans for quickly, and either cannot backtrack or gives
up within a fixed distance. So the time is linear whatever the text.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote

MASK = "[masked]"

_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(?![A-Z])"
    r"|(?<![A-Z])(?:KEY|PASS|PAT)(?![A-Z])|_(?:AUTH|PWD|COOKIE)$"
)
_NAME_ABOUT_A_SECRET = re.compile(
    r"_(?:ARN|CMD|COMMAND|DIR|ENDPOINT|ENV|FILE|HEADER|HELPER|HOST|ID|METHOD|MODE|NAME|PATH|PREFIX|PROVIDER"
    r"|REGION|TYPE|URI|URL|USER|USERNAME)$|(?:CACHE|CONFIG|PUBLIC|PUBLISHABLE)_KEY"
)
# Masking these would garble ordinary text, and refuse ordinary conditions.
_HARMLESS_VALUE = re.compile(
    r"""  .{0,7} | [A-Z]?[a-z]{,11} | [A-Z]{,11} | [\d.]{,11}
        | (?i: (?:api|dummy|example|fake|key|needed|not|placeholder|secret|sk|test|token|unused|[-_ ])++ )
        | (?! (?=.*[A-Z]) (?=.*\d) [A-Za-z0-9+/=]{32,}$ ) (?:~|\.\.?)?/.*   # a path, unless it is base64
    """,
    re.VERBOSE,
)

_SHAPES = {
    re.compile(pattern, re.ASCII): description
    for description, pattern in [
        (
            "an API key",  # but not the end of "task-" or "disk-"
            r"sk-(?:(?<![A-Za-z]sk-)|(?<=\\[nrt]sk-))"
            r"(?:(?:admin|ant|or|proj|svcacct)-[\w-]{20,}|[A-Za-z0-9]{20,})",
        ),
        ("a GitHub token", r"g(?:h[oprsu]_[A-Za-z0-9]{30,}|ithub_pat_\w{30,})"),
        ("a GitLab token", r"glpat-[\w-]{20,}"),
        ("an AWS access key", r"A[KS]IA(?<![A-Z0-9]{5})[A-Z0-9]{16}\b"),
        ("a Google API key", r"AIza[\w-]{35,}"),
        ("a Google access token", r"ya29\.[\w.-]{30,}"),
        ("a Slack token", r"xox[abeprs]-[A-Za-z0-9-]{10,}"),
        ("a Stripe key", r"sk_(?:live|test)_[A-Za-z0-9]{20,}"),
        ("a restricted Stripe key", r"rk_(?:live|test)_[A-Za-z0-9]{20,}"),
        ("an npm token", r"npm_[A-Za-z0-9]{36,}"),
        ("a PyPI token", r"pypi-AgE[\w-]{30,}"),
        ("a Hugging Face token", r"hf_[A-Za-z0-9]{34,}"),
        ("a JSON web token", r"eyJ(?:(?<![\w-]eyJ)|(?<=\\[nrt]eyJ))[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*"),
        (
            "a bearer token",  # but not words, as in "Bearer YOUR_TOKEN_HERE"
            r"earer(?<=[Bb]earer) ++(?=[\w.~+/=-]{0,64}?(?:\d|[a-z][A-Z]|[A-Za-z]{20}))"
            r"(?P<secret>[\w.~+/=-]{12,})",
        ),
        (
            "a basic authorization header",
            r"""uthorization["']?: *+["']?Basic (?P<secret>[A-Za-z0-9+/=]{12,})""",
        ),
        (
            "a password in a URL",  # but not a port, a variable or a placeholder
            r"""://[^\s:/"']*+:(?!\d+[?#,;]|\$[A-Za-z_{(]|[{*\[]|%s@|%\()(?P<secret>[^\s/"'<>`]+)@""",
        ),
    ]
}

_KEY_MARKER = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# Lines of base64, with room between them for headers, line numbers, quotes or the margin of a diff.
_KEY_LINES = re.compile(
    r"(?:(?:(?!-----).){0,120}?[A-Za-z0-9+/=]{32,}+)++(?:\s[A-Za-z0-9+/=]++\s*+\Z)?"
    r"|[\r\n]++[A-Za-z0-9+/=][\r\nA-Za-z0-9+/=]*+(?=-----|\Z)",
    re.DOTALL,
)


class _Secret(NamedTuple):
    start: int
    end: int
    description: str


class Masker:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._values: dict[str, str] = {}
        for name, value in env.items():
            if _is_secret(name.upper(), value.strip()):
                self.add(value.strip(), f"the value of ${name}")

    def add(self, secret: str, description: str) -> None:
        self._values |= dict.fromkeys(_spellings(secret), description)

    def mask(self, text: str) -> str:
        pieces: list[str] = []
        position = 0
        for start, end, _ in sorted(self._secrets(text)):
            if start >= position:  # or it overlaps the last one, whose mask grows to cover it
                pieces += text[position:start], MASK
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def find(self, text: str) -> str | None:
        """Describes the first secret in the text, without giving it away."""
        first = min(self._secrets(text), key=lambda secret: secret.start, default=None)
        return first.description if first else None

    def _secrets(self, text: str) -> Iterator[_Secret]:
        for value, description in self._values.items():
            end = 0
            while (start := text.find(value, end)) >= 0:
                end = start + len(value)
                yield _Secret(start, end, description)
        for shape, description in _SHAPES.items():
            for match in shape.finditer(text):
                yield _Secret(*match.span(match.lastgroup or 0), description)
        yield from _private_keys(text)


def _is_secret(name: str, value: str) -> bool:
    is_secret_name = _SECRET_NAME.search(name) and not _NAME_ABOUT_A_SECRET.search(name)
    return bool(is_secret_name) and not _HARMLESS_VALUE.fullmatch(value)


def _spellings(value: str) -> set[str]:
    """As it is, and as it would stand in JSON or in a URL."""
    return {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}


def _private_keys(text: str) -> Iterator[_Secret]:
    """Reads forwards from each BEGIN and backwards from each END, so a key that was cut is found too."""
    backwards = ""
    for marker in _KEY_MARKER.finditer(text):
        if marker[1] == "BEGIN":
            if lines := _KEY_LINES.match(text, marker.end()):
                yield _Secret(marker.start(), lines.end(), "a private key")
        else:
            backwards = backwards or text[::-1]
            if lines := _KEY_LINES.match(backwards, len(text) - marker.start()):
                yield _Secret(len(text) - lines.end(), marker.end(), "a private key")

"""What follows `/donewhen`, on every surface. The condition is kept as typed: no shell ever reads it."""

import re
from difflib import get_close_matches
from typing import Any, Literal

from msgspec.structs import replace

from donewhen.domain.condition import CLEAR_WORDS
from donewhen.domain.errors import Refused
from donewhen.domain.values import Value
from donewhen.service.settings import LIMIT_SETTINGS, SETTINGS, option_name, parse_setting

MAX_COMMAND_CHARS = 100_000

Verb = Literal["status", "set", "edit", "pause", "resume", "take", "clear", "help"]

_LISTS = ("check", "protect")
_NOT_IN_A_SESSION = ("agent", "output")
_FLAGS = {
    name: setting.metadata["flag"]
    for name, setting in SETTINGS.items()
    if setting.metadata["flag"] is not None and name not in _NOT_IN_A_SESSION
}
_SWITCHES = {prefix + name for name, flag in _FLAGS.items() if not flag for prefix in ("", "no_")}
_OPTIONS = {*_LISTS, *_FLAGS, *_SWITCHES, "take"}
_VERBS_WITH_AN_ID: dict[str, Verb] = {
    "status": "status",
    "pause": "pause",
    "take": "take",
    "resume": "resume",
    **dict.fromkeys(CLEAR_WORDS, "clear"),
}

# Editors turn "--" into a dash, and straight quotes into curly ones.
_OPTION = r"(?<!\S)(?:--|[\u2013\u2014])(?P<name>[A-Za-z][A-Za-z_-]*+)(?=[=\s]|$)"
# A stray mark, as in `a 5" screen`, must not open a quotation that swallows the options.
_QUOTED = r'(?<!\w)(?:`[^`]*+`|"[^"]*+"(?!\w)|\u201c[^\u201c\u201d]*+\u201d)'
_OPTION_OR_QUOTED = re.compile(f"{_QUOTED}|{_OPTION}")
_NEXT_OPTION = re.compile(rf"\s*{_OPTION}")
_VALUE = re.compile(
    r"""(?: = | \s+ )
        (?: "((?:\\.|[^"\\])*+)" | '([^']*+)' | \u201c([^\u201d]*+)\u201d | `([^`]*+)`
          | (?! -- | ["'`\u201c] ) (\S++) )
        (?!\S)""",
    re.DOTALL | re.VERBOSE,
)
# Not among the options above, as a condition may well speak of some command's --yes.
_ABOUT_A_MOVE = re.compile(r"(?<!\S)(?:--|[\u2013\u2014])(yes|keep-files)(?!\S)")
_GOAL_ID = re.compile(r"(?=[a-f]*\d|[a-f]{8})[0-9a-f]{1,16}(?!\S)")
# Before a condition, a number or a short word is more likely the condition's.
_UNMISTAKABLE_ID = re.compile(r"(?!\d{1,7}\s)(?=[a-f]*\d)([0-9a-f]{4,16})\s+")


class Request(Value, frozen=True):
    verb: Verb
    condition: str | None = None
    goal_id: str | None = None
    checks: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    flags: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    yes: bool = False
    keep_files: bool = False


def parse_command(text: str) -> Request:
    """A reserved word counts only where the rest fits it, so "clear the build cache" sets a goal."""
    if len(text) > MAX_COMMAND_CHARS:
        raise Refused(f"The command is too long: it has more than {MAX_COMMAND_CHARS:,} characters.")
    text = re.sub(r"\A(?:/(?:donewhen|goal)(?:\s+|\Z))++", "", text.strip())
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    word = first.lower() if rest else first.lower().rstrip(".!?")
    if not text:
        return Request("status")
    if word in ("help", "--help", "-h") and not rest:
        return Request("help")
    if word in _VERBS_WITH_AN_ID and (request := _about_a_goal(_VERBS_WITH_AN_ID[word], rest)):
        return request
    if word == "edit":
        return _edit(rest)
    sets = word == "set" and not re.match(r"up\b", rest, re.IGNORECASE)
    return _with_condition("set", rest if sets else text)


def _edit(rest: str) -> Request:
    goal_id = _UNMISTAKABLE_ID.match(rest)
    request = _with_condition("edit", rest[goal_id.end() if goal_id else 0 :])
    if request.checks or request.protect or request.flags:
        raise Refused("edit changes only the condition. To change more, set the goal again.")
    return Request("edit", request.condition, goal_id[1] if goal_id else None)


def _about_a_goal(verb: Verb, rest: str) -> Request | None:
    goal_id = _GOAL_ID.match(rest)
    options = rest[goal_id.end() if goal_id else 0 :].strip()
    if options and not _NEXT_OPTION.match(options):
        return None
    found: list[tuple[str, str]] = []
    given = _ABOUT_A_MOVE.findall(options) if verb in ("resume", "take") else []
    left_over = _read_options(_ABOUT_A_MOVE.sub("", options) if given else options, found)
    if unknown := _NEXT_OPTION.match(left_over):
        raise Refused(f"{verb} does not take --{unknown['name']}. If this is a condition, put set before it.")
    _require_nothing(left_over)
    for name, _ in found:
        if name in _LISTS or verb not in ("resume", "take"):
            raise Refused(f"{verb} does not take {option_name(name)}.")
    request = _request(verb, None, found, goal_id[0] if goal_id else None)
    return replace(request, yes="yes" in given, keep_files="keep-files" in given)


def _with_condition(verb: Verb, text: str) -> Request:
    found: list[tuple[str, str]] = []
    text = _read_options(text, found)
    start = next((m.start() for m in _OPTION_OR_QUOTED.finditer(text) if _is_ours(m["name"])), len(text))
    _require_nothing(_read_options(text[start:], found))
    request = _request(verb, text[:start].strip() or None, found)
    if request.condition is None and not request.checks:
        raise Refused(f"Say when the job is done: /donewhen {verb} CONDITION")
    return request


def _setting_name(option: str) -> str:
    return option.lower().replace("-", "_")


def _is_ours(name: str | None) -> bool:
    """Other options belong to the condition. A misspelt limit does not: ignoring it would be a runaway."""
    if name is None:
        return False
    name = _setting_name(name)
    if name in _OPTIONS:
        return True
    if len(name) < 20 and (close := get_close_matches(name.removeprefix("max_"), LIMIT_SETTINGS, 1, 0.75)):
        raise Refused(
            f"There is no {option_name(name)}. Did you mean {option_name(close[0])}? "
            "If it is part of the condition, put it in backticks."
        )
    return False


def _read_options(text: str, found: list[tuple[str, str]]) -> str:
    """Adds the options at the start of the text to `found`, and returns what follows them."""
    position = 0
    while (option := _NEXT_OPTION.match(text, position)) and _is_ours(option["name"]):
        name, position = _setting_name(option["name"]), option.end()
        if name == "take":
            found.append((name, ""))
        elif name in _SWITCHES and not text.startswith("=", position):
            found.append((name.removeprefix("no_"), str(not name.startswith("no_"))))
        elif (value := _VALUE.match(text, position)) and not name.startswith("no_"):
            given = next(group for group in value.groups() if group is not None)
            found.append((name, given if value[1] is None else re.sub(r'\\(["\\])', r"\1", given)))
            position = value.end()
        else:
            raise Refused(
                f"{option_name(name)} needs one value, in quotes if it has spaces. "
                "If it is part of the condition, put it in backticks."
            )
    return text[position:].lstrip()


def _require_nothing(left_over: str) -> None:
    if left_over:
        raise Refused(
            f"{left_over[:40]!r} follows the options. Put quotes around a value that has spaces, "
            "and backticks around an option that is part of the condition."
        )


def _request(
    verb: Verb, condition: str | None, found: list[tuple[str, str]], goal_id: str | None = None
) -> Request:
    if any(name == "take" for name, _ in found):
        if verb != "resume":
            raise Refused("Only resume takes --take.")
        verb = "take"
    checks, protect = (tuple(value for name, value in found if name == wanted) for wanted in _LISTS)
    flags = {name: parse_setting(name, value, option_name(name)) for name, value in found if name in _FLAGS}
    return Request(verb, condition, goal_id, checks, protect, flags)

"""Reading settings. A flag beats its variable, which beats config.toml. The workspace has no say."""

from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from donewhen.domain.errors import Refused
from donewhen.service.settings import SETTINGS, Settings, parse_setting

MAX_FILE_CHARS = 1_000_000
_HOST_VARIABLES = {"checkin_minutes": "CLAUDE_CODE_GOAL_CHECKIN_MINUTES"}


def load_settings(
    config: Path, env: Mapping[str, str], flags: Mapping[str, Any], only: Set[str] | None = None
) -> Settings:
    """With `only`, a mistake in any other setting is passed over: it must never keep a goal from stopping."""
    written: dict[str, Any] = {}
    for key, value in _read(config).items():
        if (name := key.replace("-", "_")) in written:
            raise Refused(f"{config} sets {name} twice. Keep one of the two lines.")
        written[name] = value
    values: dict[str, Any] = {}
    if only is None:
        values["judge_models"] = _judge_models(written.pop("judge_models", {}), config)
        _refuse_unknown(written, config)
    for name in (only or SETTINGS.keys()) - flags.keys():
        variables = filter(env.get, [f"DONEWHEN_{name.upper()}", _HOST_VARIABLES.get(name, "")])
        if variable := next(variables, None):
            values[name] = parse_setting(name, env[variable], variable)
        elif name in written:
            if not isinstance(written[name], str | int | float):
                raise Refused(f"{name} in {config} must be a single value, such as a number or a string.")
            values[name] = parse_setting(name, str(written[name]), f"{name} in {config}")
    return Settings(**values, **flags)


def read_text(path: Path | None) -> str:
    """A file that a person wrote, or stdin, with or without a byte order mark or Windows line ends."""
    name = path or "Standard input"
    try:
        with open(path or 0, encoding="utf-8-sig", closefd=path is not None) as file:
            text = file.read(MAX_FILE_CHARS + 1)
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refused(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_FILE_CHARS:
        raise Refused(f"{name} is too long: it has more than {MAX_FILE_CHARS:,} characters.")
    return text


def _read(config: Path) -> dict[str, Any]:
    if not config.exists():
        return {}
    import tomllib

    text = read_text(config)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        pasted = " It has a no-break space, as pasted text often does." * ("\xa0" in text)
        raise Refused(f"{config} is not valid TOML: {error}.{pasted}") from None


def _judge_models(table: object, config: Path) -> dict[str, str]:
    if not isinstance(table, dict) or not all(isinstance(model, str) for model in table.values()):
        raise Refused(f'[judge_models] in {config} takes only lines such as: anthropic = "claude-haiku-5-5"')
    from donewhen.adapters.judges.choice import JUDGES

    for name in table:
        if name.replace("-", "_") in SETTINGS:  # TOML gives every later line to the table
            raise Refused(f"{name} in {config} is under [judge_models]. Move it above that line.")
        if name not in JUDGES:
            raise Refused(f"[judge_models] in {config}: {name!r} is not a judge. Use: {', '.join(JUDGES)}.")
    return table


def _refuse_unknown(written: Mapping[str, Any], config: Path) -> None:
    """A misspelt limit that was passed over would be a runaway."""
    for name in written.keys() - SETTINGS.keys():
        from difflib import get_close_matches

        close = get_close_matches(name.lower(), SETTINGS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(SETTINGS)}."
        raise Refused(f"{config} has an unknown setting, {name!r}. {hint}")

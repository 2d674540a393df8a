"""How the person has set Codex up, in its config.toml and in the arguments given for it."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from donewhen.adapters.agents.arguments import has_option, value_of, values_of
from donewhen.adapters.loose_json import Json

AUTO_MODE = "--approve-for-me"
_SANDBOX_OPTIONS = ("-s", "--sandbox", AUTO_MODE, "--dangerously-bypass-approvals-and-sandbox", "--yolo")
_CONFIG, _PROFILE = ("-c", "--config"), ("-p", "--profile")


def codex_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home()) / ".codex")


def chooses_sandbox(args: Sequence[str]) -> bool:
    return has_option(args, *_SANDBOX_OPTIONS)


class Setup:
    def __init__(self, args: Sequence[str], env: Mapping[str, str]) -> None:
        self._args = args
        files = [f"{name}.config.toml" for name in values_of(args, *_PROFILE)]
        if not has_option(args, "--ignore-user-config"):
            files.insert(0, "config.toml")
        layers = [*(_read(codex_home(env) / name) for name in files), *map(_given, values_of(args, *_CONFIG))]
        self._layers = layers[::-1]  # the first to name a setting wins

    @property
    def model(self) -> str | None:
        return value_of(self._args, "-m", "--model") or self._text("model") or None

    @property
    def talks_to_openai(self) -> bool:
        elsewhere = self._text("model_provider") not in ("", "openai") or self._text("openai_base_url")
        return not (elsewhere or has_option(self._args, "--oss"))

    @property
    def may_write(self) -> bool:
        sandbox = self._text("sandbox_mode") or self._text("default_permissions")
        return chooses_sandbox(self._args) or sandbox.lstrip(":") not in ("", "read-only")

    @property
    def mcp_servers(self) -> set[str]:
        return {name for layer in self._layers for name in layer["mcp_servers"].fields}

    @property
    def provider_args(self) -> list[str]:
        """Those that can decide where requests go."""
        args = [flag for flag in ("--oss", "--ignore-user-config") if has_option(self._args, flag)]
        for spellings in (_CONFIG, _PROFILE, ("--local-provider",)):
            args += [f"{spellings[-1]}={value}" for value in values_of(self._args, *spellings)]
        return args

    def _text(self, setting: str) -> str:
        return next((layer[setting].text for layer in self._layers if layer[setting].text), "")


def _read(path: Path) -> Json:
    with suppress(OSError, ValueError):  # Codex itself says what is wrong with its file
        return Json(tomllib.loads(path.read_text()))
    return Json(None)


def _given(assignment: str) -> Json:
    """As for Codex, a value that is not TOML is a string."""
    with suppress(ValueError):
        return Json(tomllib.loads(assignment))
    key, _, text = assignment.partition("=")
    value: object = text.strip()
    for name in reversed(key.strip().split(".")):
        value = {name: value}
    return Json(value)

"""Which judge to use, and with which model. Runs before any turn, so it imports nothing heavy."""

import importlib.util
import os
import shutil
from collections.abc import Mapping

from donewhen.domain.errors import Refused

Env = Mapping[str, str]

JUDGES = ("anthropic", "bedrock", "vertex", "foundry", "claude")

_CLOUDS = ("bedrock", "vertex", "foundry")
# What Claude Code itself means by "haiku" on each provider, and so what its users' accounts have enabled.
_SMALL_MODELS = {
    "anthropic": "claude-haiku-5-5",
    "bedrock": "{geography}.anthropic.claude-haiku-4-5-20251001-v1:0",
    "vertex": "claude-haiku-4-5@20251001",
    "foundry": "claude-haiku-4-5",
    "claude": "haiku",
}
_BEDROCK_GEOGRAPHIES = {"us-gov-": "us-gov", "us-": "us", "eu-": "eu", "ap-": "apac"}


def choose_judge(asked: str | None, env: Env) -> str:
    """The judge asked for, or else the SDK of the agent's provider, or else the `claude` command."""
    if asked is not None:
        if asked not in JUDGES:
            raise Refused(f"There is no judge called {asked!r}. Choose one of: {', '.join(JUDGES)}, none.")
        if fix := _missing(asked, env):
            raise Refused(f"The {asked} judge cannot work yet: {fix}.")
        return asked
    provider = next((cloud for cloud in _CLOUDS if _is_on(f"CLAUDE_CODE_USE_{cloud}", env)), "anthropic")
    # Behind a gateway that signs requests itself, only the host knows how to get through.
    candidates = ["claude"] if _is_on(f"CLAUDE_CODE_SKIP_{provider}_AUTH", env) else [provider, "claude"]
    fixes = []
    for judge in candidates:
        if not (fix := _missing(judge, env)):
            return judge
        fixes.append(fix)
    raise Refused(f"No judge is set up: {'; or '.join(fixes)}; or use checks alone, with no condition.")


def choose_model(judge: str, asked: str | None, per_provider: Mapping[str, str], env: Env) -> str:
    return asked or per_provider.get(judge) or env.get("ANTHROPIC_DEFAULT_HAIKU_MODEL") or _small(judge, env)


def install_extra(extra: str) -> str:
    return f"install the extra with `pip install 'donewhen[{extra}]'`"


def _small(judge: str, env: Env) -> str:
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or ""
    geographies = (name for prefix, name in _BEDROCK_GEOGRAPHIES.items() if region.startswith(prefix))
    return _SMALL_MODELS[judge].format(geography=next(geographies, "global"))


def _missing(judge: str, env: Env) -> str | None:
    """What plainly stands in the way. AWS and Google credentials can come from too many places to tell."""
    match judge:
        case "anthropic" if not (env.get("ANTHROPIC_API_KEY") or env.get("ANTHROPIC_AUTH_TOKEN")):
            return "set ANTHROPIC_API_KEY"
        case "bedrock" if not _is_installed("boto3"):
            return install_extra("bedrock")
        case "vertex" if not _is_installed("google.auth"):
            return install_extra("vertex")
        case "vertex" if not env.get("CLOUD_ML_REGION"):
            return "set CLOUD_ML_REGION"
        case "foundry" if not env.get("ANTHROPIC_FOUNDRY_API_KEY"):
            return "set ANTHROPIC_FOUNDRY_API_KEY"
        case "foundry" if not (
            env.get("ANTHROPIC_FOUNDRY_RESOURCE") or env.get("ANTHROPIC_FOUNDRY_BASE_URL")
        ):
            return "set ANTHROPIC_FOUNDRY_RESOURCE"
        case "claude" if not shutil.which("claude", path=env.get("PATH", os.defpath)):
            return "install Claude Code, so that `claude` is on PATH"
    return None


def _is_on(variable: str, env: Env) -> bool:
    return env.get(variable.upper(), "").strip().lower() in ("1", "true", "yes", "on")


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing too
        return False

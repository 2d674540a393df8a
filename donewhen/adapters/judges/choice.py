"""Which judge to use, and with which model. Runs before any turn, so it imports nothing heavy."""

import importlib.util
import os
import re
import shutil
from collections.abc import Mapping, Sequence

from donewhen.adapters.agents.codex.setup import Setup
from donewhen.adapters.extras import install_extra
from donewhen.adapters.prices import Usage, price_of
from donewhen.domain.errors import Refused
from donewhen.domain.values import Crew

Env = Mapping[str, str]

ANTHROPIC_JUDGES = ("anthropic", "bedrock", "vertex", "foundry", "claude")
OPENAI_JUDGES = ("openai", "codex")
JUDGES = (*ANTHROPIC_JUDGES, *OPENAI_JUDGES)
HOSTS_OWN_MODEL = "default"  # whichever the host picks when it is given none

_CLOUDS = ("bedrock", "vertex", "foundry")
# What Claude Code itself means by "haiku" on each provider, and so what its users' accounts have enabled.
_SMALL_MODELS = {
    "anthropic": "claude-haiku-5-5",
    "bedrock": "{geography}.anthropic.claude-haiku-4-5-20251001-v1:0",
    "vertex": "claude-haiku-4-5@20251001",
    "foundry": "claude-haiku-4-5",
    "claude": "haiku",
    "openai": "gpt-6-luna",
    "codex": "gpt-6-luna",
}
_OPENAI_ITSELF = re.compile(r"https://(\w+\.)?api\.openai\.com(/|$)")
_BEDROCK_GEOGRAPHIES = {"us-gov-": "us-gov", "us-": "us", "eu-": "eu", "ap-": "apac"}


def choose_judge(asked: str | None, env: Env, candidates: Sequence[str] | None = None) -> str:
    """The judge asked for, or else the first candidate that can work. A plain command takes any vendor's."""
    if asked is not None:
        if asked not in JUDGES:
            raise Refused(f"There is no judge called {asked!r}. Choose one of: {', '.join(JUDGES)}, none.")
        if fix := _missing(asked, env):
            raise Refused(f"The {asked} judge cannot work yet: {fix}.")
        return asked
    fixes = []
    for judge in candidates or [*sharing_claudes_provider(env), *OPENAI_JUDGES]:
        if not (fix := _missing(judge, env)):
            return judge
        fixes.append(fix)
    raise Refused(f"No judge is set up: {'; or '.join(fixes)}; or use checks alone, with no condition.")


def sharing_claudes_provider(env: Env) -> list[str]:
    provider = next((cloud for cloud in _CLOUDS if _is_on(f"CLAUDE_CODE_USE_{cloud}", env)), "anthropic")
    # Behind a gateway that signs requests itself, only the host knows how to get through.
    return ["claude"] if _is_on(f"CLAUDE_CODE_SKIP_{provider}_AUTH", env) else [provider, "claude"]


def sharing_codexs_provider(args: Sequence[str], env: Env) -> list[str]:
    """Codex takes its server from its own settings and the SDK from a variable, so the two could differ."""
    both_use_openai = Setup(args, env).talks_to_openai and not compatible_server(env)
    return ["openai", "codex"] if both_use_openai else ["codex"]


def choose_model(
    judge: str, asked: str | None, per_provider: Mapping[str, str], env: Env, agent_args: Sequence[str] = ()
) -> str:
    if chosen := asked or per_provider.get(judge):
        return chosen
    if judge == "codex" and not (setup := Setup(agent_args, env)).talks_to_openai:
        return setup.model or HOSTS_OWN_MODEL  # which model is small there, nobody knows
    return (judge in ANTHROPIC_JUDGES and env.get("ANTHROPIC_DEFAULT_HAIKU_MODEL")) or _small(judge, env)


def compatible_server(env: Env) -> bool:
    """Whether the `openai` judge talks to something other than OpenAI itself."""
    url = env.get("OPENAI_BASE_URL")
    return bool(url and not _OPENAI_ITSELF.match(url))


def is_unpriced(crew: Crew, env: Env) -> bool:
    """Whether it is plain beforehand that the judge's dollars will not be known."""
    if crew.judge == "openai":
        return compatible_server(env) or price_of(Usage(1), crew.judge_model or "", "openai") is None
    return crew.judge == "codex"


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
        case "openai" if not (env.get("OPENAI_API_KEY") or compatible_server(env)):
            return "set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server"
        case "openai" if not _is_installed("openai"):
            return install_extra("openai")
        case "codex" if not shutil.which("codex", path=env.get("PATH", os.defpath)):
            return "install Codex, so that `codex` is on PATH"
    return None


def _is_on(variable: str, env: Env) -> bool:
    return env.get(variable.upper(), "").strip().lower() in ("1", "true", "yes", "on")


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing too
        return False

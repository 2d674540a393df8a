"""The one table of hosts. An agent that is not in it is a plain command."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from donewhen.adapters.agents.arguments import has_option, value_of
from donewhen.adapters.agents.claude.agent import ClaudeAgent
from donewhen.adapters.agents.codex.agent import CodexAgent
from donewhen.adapters.agents.codex.setup import Setup, chooses_sandbox
from donewhen.adapters.judges import choice
from donewhen.adapters.processes import Processes
from donewhen.domain.values import Allowance
from donewhen.service.ports import Agent

Args = Sequence[str]
Env = Mapping[str, str]

_CLAUDES_PERMISSIONS = (
    "--permission-mode",
    "--allowedTools",
    "--allowed-tools",
    "--dangerously-skip-permissions",
)


class MakeAgent(Protocol):
    def __call__(
        self,
        processes: Processes,
        *,
        directory: Path,
        args: Args,
        session: str,
        conversation: str | None,
        env: Env,
    ) -> Agent: ...


class Host(NamedTuple):
    agent: MakeAgent
    unmeasured: tuple[Allowance, ...]
    judges: tuple[str, ...]  # its vendor's
    default_judges: Callable[[Args, Env], list[str]]  # those that share the agent's provider, best first
    model: Callable[[Args, Env], str | None]  # the session's, where that can be told beforehand
    mode: Callable[[Args], str | None]  # the permission mode that its arguments ask for
    has_auto_mode: Callable[[Args], bool]
    may_work: Callable[[Args, Env], bool]  # the person has allowed it more than reading
    held_back: str  # what happens otherwise


HOSTS = {
    "claude": Host(
        ClaudeAgent,
        unmeasured=(),
        judges=choice.ANTHROPIC_JUDGES,
        default_judges=lambda _, env: choice.sharing_claudes_provider(env),
        model=lambda args, env: value_of(args, "--model") or env.get("ANTHROPIC_MODEL"),
        mode=lambda args: value_of(args, "--permission-mode"),
        has_auto_mode=lambda _: True,
        may_work=lambda args, _: has_option(args, *_CLAUDES_PERMISSIONS),
        held_back="Claude Code will refuse what your settings do not allow",
    ),
    "codex": Host(
        CodexAgent,
        unmeasured=("usd",),
        judges=choice.OPENAI_JUDGES,
        default_judges=choice.sharing_codexs_provider,
        model=lambda args, env: Setup(args, env).model,
        mode=lambda _: None,
        has_auto_mode=lambda args: not chooses_sandbox(args),
        may_work=lambda args, env: Setup(args, env).may_write,
        held_back="Codex will keep to its sandbox, which is read-only by default",
    ),
}

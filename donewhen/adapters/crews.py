"""Choosing an agent and a judge from the settings, and building them."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import cast

from donewhen.adapters.agents.claude import ClaudeAgent
from donewhen.adapters.agents.command import CommandAgent, ensure_runnable
from donewhen.adapters.judges.anthropic_sdk import AnthropicJudge, Provider
from donewhen.adapters.judges.choice import choose_judge, choose_model
from donewhen.adapters.judges.claude_command import ClaudeCommandJudge
from donewhen.adapters.processes import Processes
from donewhen.domain.errors import Refused
from donewhen.domain.values import HARNESS, Allowance, Crew, Owner, Policy
from donewhen.projections.advice import ALLOW_TOOLS
from donewhen.service.ports import Agent, Judge
from donewhen.service.settings import Settings

Env = Mapping[str, str]

CLAUDE = "claude"
_PERMISSION_OPTIONS = (
    "--permission-mode",
    "--allowedTools",
    "--allowed-tools",
    "--dangerously-skip-permissions",
)


def choose_crew(settings: Settings, agent_args: Sequence[str], directory: str, env: Env) -> Crew:
    """Raises `Refused` if the agent or the judge plainly cannot work, so that no turn is wasted on it."""
    agent = settings.agent or CLAUDE
    if not Path(directory).is_dir():
        raise Refused(f"The goal's folder, {directory}, no longer exists.")
    if agent == HARNESS:
        raise Refused("This goal's agent was a harness. To run it from here, name one: --agent AGENT")
    if agent == "codex":
        raise Refused('Codex can only run as a plain command: --agent "codex exec -"')
    if agent != CLAUDE:
        ensure_runnable(agent, Path(directory), env)
    elif not shutil.which(CLAUDE, path=env.get("PATH")):
        raise Refused(
            "No agent was found: claude is not on PATH. Install Claude Code, or name a command that reads "
            'its prompt on stdin: --agent "COMMAND"'
        )
    return with_judge(agent, agent_args, settings, env)


def with_judge(agent: str, agent_args: Sequence[str], settings: Settings, env: Env) -> Crew:
    if settings.judge == "none":
        return Crew(agent, tuple(agent_args))
    judge = choose_judge(settings.judge, env)
    return Crew(
        agent, tuple(agent_args), judge, choose_model(judge, settings.judge_model, settings.judge_models, env)
    )


def unmeasured(crew: Crew) -> tuple[Allowance, ...]:
    return () if crew.agent in (CLAUDE, HARNESS) else ("tokens", "usd")


def starting_mode(crew: Crew, policy: Policy) -> str | None:
    """The mode that the person asked for, or else the one that auto mode will replace."""
    if crew.agent != CLAUDE:
        return None
    return _value_of("--permission-mode", crew.agent_args) or ("default" if policy.auto_permissions else None)


def permission_notices(crew: Crew, policy: Policy) -> Iterator[str]:
    if crew.agent != CLAUDE:
        if policy.auto_permissions:
            yield "--auto-permissions does nothing here: a plain command has no permission modes."
    elif not policy.auto_permissions and not any(
        arg.startswith(_PERMISSION_OPTIONS) for arg in crew.agent_args
    ):
        yield (
            "Nobody is here to approve tools, so Claude Code will refuse what your settings do not allow. "
            f"To allow edits and commands, add --auto-permissions, or end the command with:\n-- {ALLOW_TOOLS}"
        )


def make_agent(crew: Crew, owner: Owner, conversation: str | None, processes: Processes, env: Env) -> Agent:
    directory, args = Path(owner.directory), crew.agent_args
    if crew.agent != CLAUDE:
        return CommandAgent(processes, crew.agent, args=args, directory=directory, env=env)
    return ClaudeAgent(
        processes, directory=directory, args=args, session=owner.session, conversation=conversation, env=env
    )


def make_judge(crew: Crew, processes: Processes, env: Env) -> Judge | None:
    if crew.judge is None or crew.judge_model is None:
        return None
    if crew.judge == CLAUDE:
        return ClaudeCommandJudge(processes, crew.judge_model, env)
    was_chosen = crew.judge_model != choose_model(crew.judge, None, {}, env)
    session_model = _value_of("--model", crew.agent_args) or env.get("ANTHROPIC_MODEL")
    return AnthropicJudge(cast(Provider, crew.judge), crew.judge_model, None if was_chosen else session_model)


def _value_of(option: str, args: Sequence[str]) -> str | None:
    words = [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
    return dict(pairwise(words)).get(option)  # the last one wins, as it does for the host

"""Choosing an agent and a judge from the settings, and building them."""

import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from donewhen.adapters.agents.codex.setup import Setup
from donewhen.adapters.agents.command import CommandAgent, ensure_runnable
from donewhen.adapters.hosts import HOSTS
from donewhen.adapters.judges import choice
from donewhen.adapters.judges.anthropic_sdk import AnthropicJudge, Provider
from donewhen.adapters.judges.claude_command import ClaudeCommandJudge
from donewhen.adapters.judges.codex_command import CodexCommandJudge
from donewhen.adapters.judges.openai_sdk import OpenAIJudge
from donewhen.adapters.processes import Processes
from donewhen.domain.errors import Refused
from donewhen.domain.values import HARNESS, Allowance, Crew, Owner, Policy
from donewhen.projections.hosts import WORDS
from donewhen.service.ports import Agent, Judge
from donewhen.service.settings import Settings

Env = Mapping[str, str]


def choose_crew(settings: Settings, agent_args: Sequence[str], directory: str, env: Env) -> Crew:
    """Raises `Refused` if the agent or the judge plainly cannot work, so that no turn is wasted on it."""
    if not Path(directory).is_dir():
        raise Refused(f"The goal's folder, {directory}, no longer exists.")
    agent = settings.agent
    if agent == HARNESS:
        raise Refused("This goal's agent was a harness. To run it from here, name one: --agent AGENT")
    if agent is None or agent in HOSTS:
        agent = _first_installed([agent] if agent else list(HOSTS), env)
    else:
        ensure_runnable(agent, Path(directory), env)
    return with_judge(agent, agent_args, settings, env)


def installed_hosts(env: Env) -> list[str]:
    return [name for name in HOSTS if shutil.which(name, path=env.get("PATH"))]


def _first_installed(names: list[str], env: Env) -> str:
    if found := next((name for name in installed_hosts(env) if name in names), None):
        return found
    raise Refused(
        f"No agent was found: {names[0]} is not on PATH{''.join(f', nor is {name}' for name in names[1:])}. "
        f"Install {' or '.join(WORDS[name].title for name in names)}, or name a command that reads "
        'its prompt on stdin: --agent "COMMAND"'
    )


def with_judge(agent: str, agent_args: Sequence[str], settings: Settings, env: Env) -> Crew:
    crew = Crew(agent, tuple(agent_args))
    if settings.judge == "none":
        return crew
    host = HOSTS.get(agent)
    judge = choice.choose_judge(settings.judge, env, host.default_judges(agent_args, env) if host else None)
    model = choice.choose_model(
        judge, settings.judge_model, settings.judge_models, env, _args_for(judge, crew)
    )
    return Crew(agent, crew.agent_args, judge, model)


def judge_for_run(settings: Settings, env: Env) -> Crew:
    """The judge that a new goal would get, whether or not its agent is installed."""
    return with_judge(settings.agent or next(iter(installed_hosts(env)), ""), (), settings, env)


def judge_follows_agent(crew: Crew, new_agent: str) -> bool:
    """A judge from the old host's vendor goes with it: their rate limit is often one and the same."""
    changes_host = new_agent != crew.agent and {crew.agent, new_agent} <= HOSTS.keys()
    return changes_host and crew.judge in HOSTS[crew.agent].judges


def unmeasured(crew: Crew, env: Env) -> tuple[Allowance, ...]:
    host = HOSTS.get(crew.agent)
    if host is None and crew.agent != HARNESS:
        return ("tokens", "usd")
    return ("usd",) if choice.is_unpriced(crew, env) else host.unmeasured if host else ()


def starting_mode(crew: Crew, policy: Policy) -> str | None:
    """The mode that the person asked for, or else the one that auto mode will replace."""
    if not (host := HOSTS.get(crew.agent)):
        return None
    goes_auto = policy.auto_permissions and host.has_auto_mode(crew.agent_args)
    return host.mode(crew.agent_args) or ("default" if goes_auto else None)


def permission_notices(crew: Crew, policy: Policy, env: Env) -> Iterator[str]:
    host = HOSTS.get(crew.agent)
    if policy.auto_permissions:
        if host is None:
            yield "--auto-permissions does nothing here: a plain command has no permission modes."
        elif not host.has_auto_mode(crew.agent_args):
            yield "--auto-permissions does nothing here: the arguments after -- choose the permissions."
    elif host and not host.may_work(crew.agent_args, env):
        allowing = shlex.join(WORDS[crew.agent].allowing((), None, ()))
        yield (
            f"Nobody is here to approve tools, so {host.held_back}. To allow edits and commands, add "
            f"--auto-permissions, or end the command with:\n-- {allowing}"
        )


def make_agent(crew: Crew, owner: Owner, conversation: str | None, processes: Processes, env: Env) -> Agent:
    directory, args = Path(owner.directory), crew.agent_args
    if crew.agent not in HOSTS:
        return CommandAgent(processes, crew.agent, args=args, directory=directory, env=env)
    return HOSTS[crew.agent].agent(
        processes, directory=directory, args=args, session=owner.session, conversation=conversation, env=env
    )


def make_judge(crew: Crew, processes: Processes, env: Env) -> Judge | None:
    judge, model = crew.judge, crew.judge_model
    if judge is None or model is None:
        return None
    args = _args_for(judge, crew)
    was_chosen = model != choice.choose_model(judge, None, {}, env, args)
    vendors_host = next(host for host in HOSTS.values() if judge in host.judges)
    fallback = None if was_chosen else vendors_host.model(args, env)
    match judge:
        case "claude":
            return ClaudeCommandJudge(processes, model, env)
        case "codex":
            fallback = None if was_chosen else fallback or choice.HOSTS_OWN_MODEL
            return CodexCommandJudge(
                processes, model, None if fallback == model else fallback, Setup(args, env), env
            )
        case "openai":
            return OpenAIJudge(model, fallback, env)
    return AnthropicJudge(cast(Provider, judge), model, fallback)


def _args_for(judge: str, crew: Crew) -> tuple[str, ...]:
    """The agent's arguments say nothing about another vendor's judge."""
    return crew.agent_args if crew.agent in HOSTS and judge in HOSTS[crew.agent].judges else ()

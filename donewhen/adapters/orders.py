"""From what a person typed, and the settings, to a command for the domain. All surfaces share this."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict, replace

from donewhen.adapters import crews
from donewhen.adapters.wiring import App
from donewhen.domain import commands as c
from donewhen.domain.condition import require_condition, turns_named_in
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import HARNESS, Crew, Limits, Owner, Terms
from donewhen.service.consent import Agrees
from donewhen.service.goals import new_goal_id
from donewhen.service.launch import refuse_secrets
from donewhen.service.settings import LIMIT_SETTINGS, SETTINGS, Settings

CHECKS_ALONE = "every check passes"

Flags = Mapping[str, Any]


def new_goal(
    app: App,
    condition: str | None,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    *,
    flags: Flags,
    owner: Owner,
    actor: c.Actor,
    agent_args: tuple[str, ...] = (),
    mode: str | None = None,
) -> c.Set:
    if condition is None:
        if not checks:
            raise Refused(
                'Say when the job is done: donewhen run "CONDITION", or --check "COMMAND", or both.'
            )
        condition, flags = CHECKS_ALONE, {"judge": "none", **flags}
    if (turns := turns_named_in(condition)) is not None:
        flags = {"turns": turns, **flags}
    settings = app.settings(flags)
    require_condition(condition, settings.max_condition_chars)
    crew = _crew(app, settings, agent_args, owner)
    command = c.Set(
        id=new_goal_id(),
        terms=Terms(condition, checks, protect),
        limits=settings.limits,
        crew=crew,
        owner=owner,
        policy=settings.policy,
        mode=mode or crews.starting_mode(crew, settings.policy),
        unmeasured=crews.unmeasured(crew, app.env),
        max_condition_chars=settings.max_condition_chars,
        actor=actor,
    )
    decide(None, command)
    return command


def resumption(
    app: App,
    goal: Goal,
    *,
    flags: Flags,
    owner: Owner,
    actor: c.Actor,
    agent_args: tuple[str, ...] | None = None,
    mode: str | None = None,
) -> c.Resume:
    """`owner` is who will drive it."""
    if not goal.status.is_open:
        decide(goal, c.Resume(actor=actor))  # its refusal says more than a missing agent would
    settings = app.settings({**_choices_of(goal, owner.host, flags), **flags})
    if agent_args is None:
        agent_args = goal.crew.agent_args if (owner.host or settings.agent) == goal.crew.agent else ()
    if owner.host or owner.place == goal.home:
        crew = _crew(app, settings, agent_args, owner)
    elif settings.agent and "/" in settings.agent:  # it may be among the files that are yet to arrive
        crew = crews.with_judge(settings.agent, agent_args, settings, app.env)
    else:
        crew = _crew(app, settings, agent_args, replace(owner, directory=app.directory))
    # Only what the person types now is a grant: a variable or the config file never refills a limit.
    given = {allowance: flags[name] for name, allowance in LIMIT_SETTINGS.items() if name in flags}
    return c.Resume(
        grant=Limits(**given),
        lift=tuple(allowance for allowance, amount in given.items() if amount is None),
        policy=settings.policy,
        crew=crew,
        mode=mode or crews.starting_mode(crew, settings.policy),
        unmeasured=crews.unmeasured(crew, app.env),
        actor=actor,
    )


def take_for(app: App, goal: Goal, owner: Owner, resume: c.Resume, agrees: Agrees) -> Goal:
    """The resume is first tried on the goal as the take would leave it, so a refused one takes nothing."""
    take = c.Take(owner, time=app.clock.now(), actor=resume.actor)
    decide(replay(decide(goal, take), goal), replace(resume, time=take.time))
    app.consent.require(goal, resume, agrees)
    # Taking a goal that is ours already could only take it from someone who has it since.
    return goal if owner == goal.owner else app.goals.take(goal.id, take)


def edit(app: App, condition: str, actor: c.Actor) -> c.Edit:
    refuse_secrets(app.masker, [condition])
    return c.Edit(condition, app.settings().max_condition_chars, actor=actor)


def folder_notice(app: App, owner: Owner) -> str | None:
    others = map(app.goals.get, app.finder.find(directory=owner.directory, states=[Status.ACTIVE]))
    other = next((goal for goal in others if goal.owner.session != owner.session), None)
    if other is None:
        return None
    return (
        f"Goal {other.short_id} is Active in this folder too, so two agents will share its files. "
        f"To stop it:\ndonewhen pause {other.short_id}"
    )


def _crew(app: App, settings: Settings, agent_args: tuple[str, ...], owner: Owner) -> Crew:
    if owner.host:  # it is running already
        return crews.with_judge(owner.host, agent_args, settings, app.env)
    return crews.choose_crew(settings, agent_args, owner.directory, app.env)


def _choices_of(goal: Goal, host: str | None, flags: Flags) -> dict[str, Any]:
    """What was chosen for this goal stays. Settings with no flag belong to the machine, and are read anew."""
    crew = goal.crew
    choices = {
        name: value
        for name, value in asdict(goal.policy).items()
        if SETTINGS[name].metadata["flag"] is not None or host == HARNESS  # which can choose them all
    }
    if crews.judge_follows_agent(crew, host or flags.get("agent", crew.agent)):
        return choices
    choices |= {"agent": crew.agent, "judge": crew.judge or "none"}
    if flags.get("judge", crew.judge) == crew.judge:
        choices["judge_model"] = crew.judge_model
    return choices

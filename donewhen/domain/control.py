"""What a person, or the session around them, does to a goal."""

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.condition import require_condition, require_text
from donewhen.domain.draft import Draft, stamp
from donewhen.domain.errors import Refused
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal, Status
from donewhen.domain.limits import extend, require_usable
from donewhen.domain.moves import REARMED_BY_PROMPT, carry_on, leave, see_mode, start_turn, wait
from donewhen.domain.values import Crew, Lineage, Owner, Terms


def begin(command: c.Set) -> list[e.Event]:
    terms, crew = command.terms, command.crew
    require_condition(terms.condition, command.max_condition_chars)
    if not all(text.strip() for text in (*terms.checks, *terms.protect)):
        raise Refused("A --check or --protect is empty. An empty check would always pass.")
    require_text(" ".join([*terms.checks, *terms.protect]), "A --check or --protect")
    _require_crew(terms, crew)
    _require_owner(command.owner)
    require_usable(command.limits, command.unmeasured)
    goal_set = stamp(
        e.GoalSet(command.id, terms, command.limits, command.policy, crew, command.owner, command.baseline),
        command,
    )
    draft = Draft(evolve(None, goal_set), command)
    see_mode(draft, command.mode)
    start_turn(draft, "start")
    return [goal_set, *draft.events]


def _require_crew(terms: Terms, crew: Crew) -> None:
    require_text(" ".join([crew.agent, *crew.agent_args, crew.judge_model or ""]), "The agent or the judge")
    if crew.judge is None and not terms.checks:
        raise Refused("A goal with no judge needs at least one --check: nothing else could show it is done.")


def _require_owner(owner: Owner) -> None:
    require_text(owner.directory, "The folder's name")
    require_text(owner.session, "The session id")
    if not owner.session.strip():
        raise Refused("The session id is empty, so the goal would belong to nobody.")


def replace_goal(draft: Draft, command: c.Set) -> None:
    begin(command)  # a goal that would be refused replaces nothing
    leave(draft, e.Cleared("replaced"))


def edit(draft: Draft, command: c.Edit) -> None:
    require_condition(command.condition, command.max_condition_chars)
    if command.condition == draft.goal.terms.condition:
        return
    draft.add(e.Edited(command.condition))
    if draft.goal.wait and draft.goal.wait.reason == "verdict":  # it was advice about the old condition
        draft.add(e.WaitEnded())
    goal = draft.goal
    if goal.status is Status.ACTIVE and goal.work is None and goal.wait is None:
        carry_on(draft, "continue")


def pause(draft: Draft, command: c.Pause) -> None:
    if draft.goal.cause != "user":
        leave(draft, e.Paused("user"))


def resume(draft: Draft, command: c.Resume) -> None:
    goal = draft.goal
    crew = command.crew or goal.crew
    _require_crew(goal.terms, crew)
    require_usable(command.grant, command.unmeasured)
    limits, allowance = extend(goal, command.grant, command.lift, draft.now)
    require_usable(limits, command.unmeasured)
    draft.add(e.Resumed(limits, allowance, command.policy or goal.policy, crew, arrival=command.arrival))
    see_mode(draft, command.mode)
    # A host that restarted has forgotten plan mode. Any other change of mode was the person's choice.
    if goal.plan_was_active and goal.cause in ("crash", "session_closed") and draft.goal.mode != "plan":
        draft.add(e.ModeSwitched("plan", "restored"))
    if goal.wait and goal.wait.deadline > draft.now:
        wait(draft, "verdict", goal.wait.deadline - draft.now, goal.wait.note)
    else:
        carry_on(draft, "resume")


def clear(draft: Draft, command: c.Clear) -> None:
    leave(draft, e.Cleared(command.cause))


def take(draft: Draft, command: c.Take) -> None:
    _require_owner(command.owner)
    if command.owner == draft.goal.owner and not command.from_itself:
        return
    if draft.goal.status is Status.ACTIVE:
        leave(draft, e.Paused("handed_over"))
    draft.add(e.Taken(command.owner))


def fork(draft: Draft, command: c.Fork) -> None:
    """The event is for the child's stream. The parent is untouched."""
    _require_owner(command.owner)
    goal = draft.goal
    require_remembered(goal)
    parent = Lineage(goal.id, goal.last_open_version or goal.version)
    draft.add(e.Forked(command.id, parent, command.owner, command.awaits_files))


def forget(draft: Draft, command: c.Forget) -> None:
    if not draft.goal.forgotten:
        draft.add(e.Forgotten())


def refuse_to_forget(draft: Draft, command: c.Forget) -> None:
    goal = draft.goal
    raise Refused(
        f"Goal {goal.short_id} is {goal.status.label}, so its judge may still need the evidence. "
        f"Clear it first: donewhen clear {goal.short_id}"
    )


def require_remembered(goal: Goal) -> None:
    if goal.forgotten:
        raise Refused(f"The evidence of goal {goal.short_id} was forgotten, and this needs it.")


def hear(draft: Draft, prompt: c.Prompt) -> None:
    draft.add(e.PersonSpoke(prompt.evidence))


def deliver(draft: Draft, prompt: c.Prompt) -> None:
    """A running turn hears the prompt, guards and judging finish first, and a wait ends."""
    hear(draft, prompt)
    if draft.goal.work is None:
        draft.add(e.WaitEnded())
        start_turn(draft, "prompt")


def rearm(draft: Draft, prompt: c.Prompt) -> None:
    hear(draft, prompt)
    goal = draft.goal
    if goal.cause in REARMED_BY_PROMPT:
        draft.add(
            e.Resumed(
                goal.limits, goal.allowance, goal.policy, goal.crew, by_prompt=True, arrival=prompt.arrival
            )
        )
        start_turn(draft, "prompt")


def rewind(draft: Draft, command: c.Rewind) -> None:
    draft.add(e.HistoryMoved(command.kept_items))
    if draft.goal.status is Status.ACTIVE:
        leave(draft, e.Paused("history_moved"))


def note_mode(draft: Draft, command: c.SeeMode) -> None:
    see_mode(draft, command.mode)


def halt(draft: Draft, command: c.Halt) -> None:
    if command.fence == draft.goal.fence:
        leave(draft, e.Paused(command.cause))


def crash(draft: Draft, command: c.Crash) -> None:
    goal = draft.goal
    if command.fence == goal.fence:
        last_alive = min(max(command.last_alive, goal.updated_at), draft.now)
        leave(draft, e.Paused("crash", last_alive=last_alive))

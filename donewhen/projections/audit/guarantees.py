"""The numbered guarantees. Each is a function that raises `Broken`; `check_history` is the usual way in."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import asdict

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal, Status
from donewhen.projections.audit.moments import Moment, first_moment

_DAY = 24 * 3600.0
_STEPS = (e.TurnStarted, e.GuardsStarted, e.JudgingStarted)
_BOOKKEEPING = (e.Spent, e.TurnEnded, e.StaleReport, e.ModeSwitched, e.Forgotten)
_SPEND = ("agent_spend", "judge_spend", "unpriced")
_KEPT_WHEN_FINAL = ("status", "cause", "proof", "reason", "terms", "limits", "owner", "fence", "seconds")
_KEPT_BY_A_FORK = ("terms", "revision", "limits", "turns_used", "agent_spend", "judge_spend", "tree", "items")


class Broken(AssertionError):
    """A guarantee does not hold. The message starts with its number and name."""

    fault = ""  # the rest of it, in brief


def _require(holds: object, guarantee: Callable[..., None], fault: str, at: Moment | None = None) -> None:
    if not holds:
        where = f" (version {at.after.version} of goal {at.after.id}: {at.event})" if at else ""
        broken = Broken(f"Guarantee {GUARANTEES.index(guarantee) + 1}, {guarantee.__name__}: {fault}{where}")
        broken.fault = fault
        raise broken


def _differing(left: Goal, right: Goal) -> set[str]:
    theirs = asdict(right)
    return {name for name, value in asdict(left).items() if value != theirs[name]}


def final_is_final(at: Moment) -> None:
    """A final goal keeps its outcome. Only late spend, its last turn and a forget are still recorded."""
    if not at.before.status.is_open:
        changed = _differing(at.before, at.after).intersection(_KEPT_WHEN_FINAL)
        _require(isinstance(at.event, _BOOKKEEPING) and not changed, final_is_final, "a final goal moved", at)


def one_open_goal_per_session(goals: Iterable[Goal]) -> None:
    """A session has at most one open goal."""
    held = Counter((goal.owner.machine, goal.owner.session) for goal in goals if goal.status.is_open)
    for (_, session), count in held.items():
        _require(count == 1, one_open_goal_per_session, f"session {session} has {count} open goals")


def one_driver_per_goal(at: Moment) -> None:
    """Each resume, take and fork raises the fencing number, and a goal has one step in hand at a time."""
    before, after, me = at.before, at.after, one_driver_per_goal
    new_driver = isinstance(at.event, e.Resumed | e.Taken | e.Forked)
    _require(after.fence == before.fence + new_driver, me, "the fencing number is wrong", at)
    if isinstance(at.event, e.Resumed | e.Taken):
        _require(before.status is not Status.ACTIVE, me, "an Active goal got a second driver", at)
    if new_driver:
        _require(after.work is None, me, "the old driver's step is still awaited", at)
    if isinstance(at.event, _STEPS):
        _require(before.work is None and before.wait is None, me, "two steps are in hand", at)


def work_starts_only_while_active(at: Moment) -> None:
    """No turn, check, judging or wait starts unless the goal is Active."""
    if isinstance(at.event, (*_STEPS, e.WaitStarted)):
        active = at.before.status is Status.ACTIVE
        _require(active, work_starts_only_while_active, "the goal was not Active", at)


def never_active_but_idle(goal: Goal) -> None:
    """An Active goal is working, checking, judging, or waiting with a deadline."""
    idle = goal.status is Status.ACTIVE and goal.activity is None
    _require(not idle, never_active_but_idle, f"goal {goal.id} has no step at version {goal.version}")


def allowances_hold(at: Moment) -> None:
    """No turn starts on a used-up allowance, totals never fall, and only a person's resume grants more."""
    before, event, after, me = at.before, at.event, at.after, allowances_hold
    if after.limits != before.limits:
        asked = isinstance(event, e.Resumed) and not event.by_prompt and not event.actor.startswith("agent")
        _require(asked, me, "a limit changed with no resume by a person", at)
    totals = zip(_totals(before), _totals(after), strict=True)
    _require(all(then <= now for then, now in totals), me, "a total fell", at)
    if isinstance(event, e.TurnStarted):
        used = asdict(before.used_at(event.time))
        for name, cap in asdict(before.limits).items():
            _require(cap is None or (used[name] or 0) < cap, me, f"the {name} allowance was used up", at)


def _totals(goal: Goal) -> tuple[float, ...]:
    agent, judge = goal.agent_spend, goal.judge_spend
    return goal.turns_used, goal.seconds, agent.tokens or 0, agent.usd or 0, judge.tokens or 0, judge.usd or 0


def turns_are_counted_once(at: Moment) -> None:
    """A turn counts when it ends as finished or cut. Any other is taken again under the same number."""
    before, event, me = at.before, at.event, turns_are_counted_once
    if isinstance(event, e.TurnStarted | e.TurnEnded):
        _require(event.turn == before.turns_used + 1, me, "a turn's number was skipped or repeated", at)
    if isinstance(event, e.TurnEnded):
        _require(before.work and before.work.kind == "turn", me, "no turn was running", at)
    counts = isinstance(event, e.TurnEnded) and event.outcome in ("finished", "cut")
    _require(at.after.turns_used == before.turns_used + counts, me, "the count is wrong", at)


def achieved_is_proved(at: Moment) -> None:
    """Achieved means that the guards passed, and the judge said `met`, on this revision and this work."""
    if isinstance(at.event, e.Achieved):
        goal, facts, me = at.before, at.facts, achieved_is_proved
        guarded = goal.terms.checks or goal.terms.protect
        _require(facts.guards_passed or not guarded, me, "the guards did not pass on this revision", at)
        _require(facts.judged_met if goal.crew.judge else goal.terms.checks, me, "nothing said `met`", at)
        trusted = at.event.proof != "agent_word" or goal.policy.trust_agent
        _require(trusted, me, "the only proof is the agent's word", at)


def stale_input_changes_nothing(goal: Goal, command: c.Command, events: Sequence[e.Event]) -> None:
    """A report for an old step or fencing number changes nothing but spend, and that at most once."""
    match command:
        case c.Report(fence=fence, step_id=step_id):
            stale = fence != goal.fence or step_id not in [step.id for step in (goal.work, goal.wait) if step]
        case c.Halt(fence=fence) | c.Crash(fence=fence):
            stale = fence != goal.fence
        case _:
            return
    if stale and events:
        after, me = replay(events, goal), stale_input_changes_nothing
        changed = _differing(goal, after) - {"version", "updated_at", *_SPEND}
        _require(changed <= {"abandoned"}, me, f"{command} changed {sorted(changed)}")
        _require(len(after.abandoned) == len(goal.abandoned) - 1, me, f"{command} could be charged twice")


def refusal_appends_nothing(before: Sequence[e.Event], after: Sequence[e.Event]) -> None:
    """A refused command leaves the log as it was."""
    _require(list(before) == list(after), refusal_appends_nothing, f"it appended {after[len(before) :]}")


def views_agree(live: Goal, **views: Goal) -> None:
    """A replay, a snapshot and every other view of a goal agree with its live state."""
    for name, view in views.items():
        if view != live:
            _require(False, views_agree, f"{name} differs from {live.id} in {sorted(_differing(live, view))}")


def fork_equals_its_parent(at: Moment) -> None:
    """A fork is Paused, with its parent's terms and counters at that version, and shares nothing after."""
    if isinstance(at.event, e.Forked):
        before, after, me = at.before, at.after, fork_equals_its_parent
        _require(at.event.parent.version == before.version, me, "it copied another version", at)
        _require((after.status, after.cause) == (Status.PAUSED, "forked"), me, "it is not Paused", at)
        changed = _differing(before, after).intersection(_KEPT_BY_A_FORK)
        _require(not changed and after.seconds == before.seconds_at(before.updated_at), me, "it differs", at)
        _require(not after.abandoned and not after.conversation, me, "it shares its parent's work", at)


def crash_downgrades_once(at: Moment) -> None:
    """A crash, like every automatic pause, applies to an Active goal alone: once, and over no other pause."""
    if isinstance(at.event, e.Paused) and at.event.cause != "user":
        _require(at.before.status is Status.ACTIVE, crash_downgrades_once, "the goal was not Active", at)


def limited_goals_stop(at: Moment) -> None:
    """Every goal with a limit stops: what uses no turn is bounded, retries by count and waits by 24 hours."""
    event, facts, me = at.event, at.facts, limited_goals_stop
    if isinstance(event, e.WaitStarted):
        since = event.time if facts.waiting_since is None else facts.waiting_since
        _require(event.until <= since + _DAY, me, "an unbroken wait passes 24 hours", at)
        if event.reason == "retry":
            _require(facts.failures <= at.before.policy.retries, me, "one retry too many", at)
    if isinstance(event, e.TurnStarted) and event.retry:
        _require(at.before.failed_step == "turn", me, "a turn is retried though none failed", at)


def permissions_are_given_back(goal: Goal) -> None:
    """A goal holds a raised permission mode only while it is Active, and only if it was asked to."""
    may_hold = goal.status is Status.ACTIVE and goal.policy.auto_permissions
    fault = f"goal {goal.id} still holds auto mode at version {goal.version}"
    _require(may_hold or goal.mode_to_restore is None, permissions_are_given_back, fault)


GUARANTEES: tuple[Callable[..., None], ...] = (
    final_is_final,
    one_open_goal_per_session,
    one_driver_per_goal,
    work_starts_only_while_active,
    never_active_but_idle,
    allowances_hold,
    turns_are_counted_once,
    achieved_is_proved,
    stale_input_changes_nothing,
    refusal_appends_nothing,
    views_agree,
    fork_equals_its_parent,
    crash_downgrades_once,
    limited_goals_stop,
    permissions_are_given_back,
)
_OF_EACH_EVENT = (
    final_is_final,
    one_driver_per_goal,
    work_starts_only_while_active,
    allowances_hold,
    turns_are_counted_once,
    achieved_is_proved,
    fork_equals_its_parent,
    crash_downgrades_once,
    limited_goals_stop,
)


def check_history(events: Iterable[e.Event], after: Moment | None = None) -> Moment:
    """Check one goal's events, a fork's copied ones included, against all that a history alone can show.

    The events end where an append ended. Pass the result as `after` to check only those that follow.
    """
    at = next(iter(deque(checked_moments(events, after), maxlen=1)), after)
    if at is None:
        raise ValueError("A history has at least one event.")
    return at


def checked_moments(events: Iterable[e.Event], at: Moment | None = None) -> Iterator[Moment]:
    """As `check_history`, a moment at a time."""
    for event in events:
        if at is None:
            yield (at := first_moment(event))
            continue
        # One command's events share a time and an actor. A fork may cut its parent's in two.
        if (event.time, event.actor) != (at.event.time, at.event.actor) and not isinstance(event, e.Forked):
            _check_at_rest(at.after)
        at = at.then(event)
        for guarantee in _OF_EACH_EVENT:
            guarantee(at)
        yield at
    if at:
        _check_at_rest(at.after)


def _check_at_rest(goal: Goal) -> None:
    never_active_but_idle(goal)
    permissions_are_given_back(goal)

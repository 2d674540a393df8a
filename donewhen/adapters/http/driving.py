"""A harness's side of the loop: hear its report, do the judging, and say what comes next."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from donewhen.adapters.http import replies, reported
from donewhen.adapters.http import requests as r
from donewhen.adapters.http.callers import MACHINE
from donewhen.adapters.http.problems import Driven
from donewhen.adapters.http.replica import Replica
from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Stop, Wait
from donewhen.domain.values import NO_SPEND
from donewhen.service.stepping import Stepper
from donewhen.service.storage.loans import Loan

RENEWALS_PER_LEASE = 3
ASK_AGAIN_SECONDS = 1.0
LONGEST_CLAIM_SECONDS = 5.0  # so long, at most, does a dead replica hold up a judging


@contextmanager
def driving(replica: Replica, goal_id: str, fence: int) -> Iterator["Drive"]:
    with replica.book(goal_id) as book:
        yield Drive(replica, goal_id, Stepper(replica.goals, fence, book))


def require_driven_here(goal: Goal, fence: int) -> None:
    """No caller may speak for a driver on a real machine, whose checks are run and not reported."""
    if goal.fence == fence and goal.owner.machine != MACHINE:
        raise Driven(f"Goal {goal.short_id} is driven on {goal.owner.machine}. Take it first.")


class Drive:
    """One request of the harness that has this fencing number."""

    def __init__(self, replica: Replica, goal_id: str, stepper: Stepper) -> None:
        self._replica, self._id, self._stepper = replica, goal_id, stepper
        self._loan = replica.loan(goal_id, stepper.fence)

    def hear(self, report: r.AnyReport) -> replies.Next:
        with self._replica.turnstile:
            before = self._renew()
            goal = self._record(before, report)
        reply = self.next(goal)
        if before.status is Status.ACTIVE and reply.goal["status"] != Status.ACTIVE:
            self._replica.metrics.stops.labels(reply.goal["status"], reply.goal["cause"] or "").inc()
        return reply

    def _record(self, goal: Goal, report: r.AnyReport) -> Goal:
        stepper = self._stepper
        if isinstance(report, r.Results):
            reported.require_every_result(goal, report)
        match report:
            case _ if goal.forgotten:  # a late repeat would store the erased evidence again
                pass
            case r.TurnDone():
                goal = self._end_turn(goal, report)
            case r.ChecksDone():
                goal = stepper.report(goal, report.step, reported.guards_report(goal, report, stepper.book))
            case r.Waited():
                goal = stepper.report(goal, report.step, c.Wake(report.because))
            case r.PermissionNeeded():
                goal = stepper.report(goal, report.step, c.PermissionAsked(stepper.book.clean(report.what)))
        return goal

    def _end_turn(self, goal: Goal, turn: r.TurnDone) -> Goal:
        stepper, was_running = self._stepper, getattr(goal.work, "id", None) == turn.step
        goal = stepper.end_turn(goal, turn.step, reported.turn_result(turn), reported.ReportedWorkspace(turn))
        step = stepper.step(goal)
        if turn.checks is None or turn.error or not isinstance(step, RunGuards):
            return goal
        if was_running or self._follows_directly(turn.step):
            return stepper.report(goal, step.id, reported.guards_report(goal, turn, stepper.book))
        return goal

    def _follows_directly(self, turn_id: int) -> bool:
        """A replica may die between a turn and its checks. Results count only for the turn that had them."""
        since = [type(record.event) for record in self._replica.goals.log.records(self._id, after=turn_id)]
        if since.count(e.TurnEnded) != 1 or e.TurnStarted in since:
            return False
        return set(since[since.index(e.TurnEnded) :]) <= {e.TurnEnded, e.ModeSwitched, e.GuardsStarted}

    def beat(self, heartbeat: r.Heartbeat) -> replies.Renewed:
        goal, spend = self._renew(), NO_SPEND
        if heartbeat.spend:
            spend = reported.spend_of(heartbeat.spend)
            goal = self._stepper.report(goal, heartbeat.step, c.TurnProgress(spend))
        stop = self._stepper.must_stop(goal, heartbeat.step, spend)
        return replies.Renewed(stop, self._loan.seconds, replies.goal_status(goal, self._replica.now()))

    def _renew(self) -> Goal:
        """A harness whose lease has run out has crashed, even if it is the first to find that out."""
        goals = self._replica.goals
        goal = goals.get(self._id) if self._loan.renew() else goals.look(self._id)
        require_driven_here(goal, self._stepper.fence)
        return goal

    def next(self, goal: Goal) -> replies.Next:
        stepper, replica = self._stepper, self._replica
        while isinstance(step := stepper.step(goal), AskJudge) and (judged := self._judge(goal, step)):
            goal = judged
        # A turn that a pause lets finish keeps the lease, so that two agents never share a workspace.
        if isinstance(step, Stop) and not (goal.work and goal.fence == stepper.fence):
            replica.goals.release(self._loan)
        status = replies.goal_status(goal, replica.now())
        return replies.Next(self._order(goal), stepper.fence, self._loan.seconds, goal.mode, status)

    def _judge(self, goal: Goal, step: AskJudge) -> Goal | None:
        """None if another request is judging it, or this replica cannot now."""
        replica = self._replica
        seconds = min(self._loan.seconds / 2, LONGEST_CLAIM_SECONDS)
        claim = Loan.of_judging(replica.goals.log.store, goal.id, seconds)
        with replica.judging() as may_ask:
            if not (may_ask and claim.take()):
                return None
            try:
                goal = replica.goals.get(goal.id)  # the claim's last holder may have just finished
                if self._stepper.step(goal) != step:
                    return goal
                watch = _Judging(replica, step, claim, self._loan)
                with replica.metrics.judging.track_inprogress(), replica.metrics.judgings.time():
                    return self._stepper.judge(goal, step, replica.judge_for(goal.crew), watch)
            finally:
                replica.goals.release(claim)

    def _order(self, goal: Goal) -> replies.TakeTurn | replies.RunChecks | replies.Sleep | replies.Finish:
        longest = self._loan.seconds / RENEWALS_PER_LEASE
        match step := self._stepper.step(goal):
            case RunTurn():
                turn = self._stepper.request(goal, step)
                return replies.TakeTurn(
                    step.id, step.number, step.why, turn.prompt, turn.mode, turn.usd_left, step.deadline
                )
            case RunGuards():
                terms = goal.terms
                return replies.RunChecks(step.id, terms.checks, terms.protect, goal.policy.check_timeout)
            case AskJudge():
                return replies.Sleep(step.id, min(ASK_AGAIN_SECONDS, longest), "judge", step.deadline)
            case Wait():
                left = max(0.0, step.deadline - self._replica.now())
                return replies.Sleep(step.id, min(left, longest), step.reason, step.deadline, step.note)
        return replies.Finish()


class _Judging:
    """Keeps the claim, and the lease of the harness, which is waiting for this reply."""

    def __init__(self, replica: Replica, step: AskJudge, claim: Loan, loan: Loan) -> None:
        self._replica, self.step, self._claim, self.loan = replica, step, claim, loan
        self._renewed_at = time.monotonic()

    def should_stop(self) -> bool:
        now = time.monotonic()
        if now >= self._renewed_at + self._claim.seconds / RENEWALS_PER_LEASE:
            self._renewed_at = now
            self._claim.renew()
            self.loan.renew()
        return self._replica.should_stop() or self._replica.now() >= self.step.deadline

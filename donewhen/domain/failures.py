"""What follows a step that failed: a retry, a wait for a rate limit, or a stop."""

from contextlib import suppress
from datetime import UTC, datetime

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.draft import Draft
from donewhen.domain.moves import leave, pause_automatically, wait
from donewhen.domain.values import Failure, StepKind

LONGEST_BACKOFF_SECONDS = 900.0


def after_failure(draft: Draft, report: c.FailureReport) -> None:
    assert draft.goal.work is not None
    step_failed(draft, e.StepFailed(draft.goal.work.kind, report.failure, report.spend))


def step_failed(draft: Draft, event: e.StepFailed) -> None:
    draft.add(event)
    failure = event.failure
    if failure.kind == "transient":
        _retry(draft, event.step, failure)
    elif failure.kind == "rate_limit":
        _rate_limited(draft, failure)
    elif event.step == "turn" and draft.goal.policy.on_fatal_error == "clear":
        leave(draft, e.Cleared("fatal_error", failure.message))
    else:
        pause_automatically(draft, "needs_fix", failure.message)


def _retry(draft: Draft, step: StepKind, failure: Failure) -> None:
    policy, attempt = draft.goal.policy, draft.goal.failures
    retries = policy.retries if policy.checkin_minutes else 0
    if attempt > retries:
        pause_automatically(draft, "judge_failed" if step == "judge" else "turn_failed", failure.message)
        return
    backoff = min(policy.retry_seconds * 2 ** min(attempt - 1, 32), LONGEST_BACKOFF_SECONDS)
    wait(draft, "retry", backoff, f"retry {attempt} of {retries}")


def _rate_limited(draft: Draft, failure: Failure) -> None:
    goal = draft.goal
    if not goal.policy.wait_on_limit:
        reason = failure.message
        if failure.resets_at is not None:
            with suppress(ValueError, OverflowError, OSError):  # a provider's figure may fit no calendar
                reset = datetime.fromtimestamp(failure.resets_at, UTC)
                reason += f" It resets at {reset:%Y-%m-%d %H:%M} UTC."
        pause_automatically(draft, "rate_limited", reason)
        return
    # Waiting as long again as we have waited so far doubles the gap each time.
    waited = 0.0 if goal.waiting_since is None else draft.now - goal.waiting_since
    seconds = min(max(waited, goal.policy.retry_seconds), LONGEST_BACKOFF_SECONDS)
    if failure.resets_at is not None and failure.resets_at > draft.now:
        seconds = failure.resets_at - draft.now
    wait(draft, "rate_limit", seconds, failure.message)

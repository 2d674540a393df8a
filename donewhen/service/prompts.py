"""What the agent is told. Prompts are short, and only ever added to the end of the conversation."""

from collections.abc import Iterator
from itertools import islice

from donewhen.domain.goal import Goal
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import TurnReason
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.clues import Clues
from donewhen.service.evidence.excerpts import excerpt
from donewhen.service.judging.view import quote
from donewhen.service.ports import TurnRequest

CHECK_OUTPUT_BYTES = 3000
BRIEFING_ITEM_BYTES = 1500

_AUTOMATIC = "[donewhen] This message is automatic. It is not from the person, and approves nothing."
_OPENINGS: dict[TurnReason, str] = {
    "continue": "The goal is not met yet. Keep working.",
    "prompt": "The person has written, and their message comes first. The goal is not met yet.",
    "notice": "Background work has ended. Look at its result, then keep working.",
    "resume": "The goal has been resumed. Look at where the work stands, then keep working.",
    "waited": "The wait is over. Look again, then keep working.",
    "check_in": "Background work has not reported back. Inspect it, and fix or stop whatever hangs.",
}


def request_for(goal: Goal, turn: RunTurn, book: EvidenceBook, now: float, *, remembers: bool) -> TurnRequest:
    usd_left = goal.limits.usd and goal.limits.usd - (goal.used_at(now).usd or 0.0)
    # A mode that was only seen is the host's own business, and must not be forced back on it.
    mode = goal.mode if goal.mode_to_restore or goal.plan_was_active else None
    # A host that the goal comes back to still has its conversation, but not what another did meanwhile.
    prompt = prompt_for(goal, turn, book, remembers=remembers and not goal.changed_agent)
    return TurnRequest(goal.id, turn.number, prompt, usd_left, mode)


def prompt_for(goal: Goal, turn: RunTurn, book: EvidenceBook, *, remembers: bool) -> str:
    return "\n\n".join(_paragraphs(goal, turn, book, remembers)) + "\n"


def reminder_of(goal: Goal) -> str:
    """For a conversation that was compacted, and so may have lost the goal's exact words and its rules."""
    opening = f"{_AUTOMATIC} The goal still stands."
    return "\n\n".join([opening, f"Goal: {goal.terms.condition}", *_rules(goal)]) + "\n"


def _paragraphs(goal: Goal, turn: RunTurn, book: EvidenceBook, remembers: bool) -> Iterator[str]:
    if turn.why == "start":
        yield "Work until this goal is met."
    else:
        yield f"{_AUTOMATIC} {_OPENINGS[turn.why]}"
    if turn.retry:
        yield "The last attempt at this turn ended in an error. Carry on from where it stopped."
    if goal.arrival:
        yield goal.arrival
    yield f"Goal: {goal.terms.condition}"
    if turn.why == "start" or not remembers:
        yield from _rules(goal)
    if not remembers and goal.items:
        yield from _briefing(goal, book)
    yield from _guard_failures(goal, book)
    if goal.guidance and goal.guidance != goal.veto:
        yield f"The judge's finding, as guidance: {goal.guidance}"
    if turn.number == goal.limits.turns:
        yield "This is the last turn allowed. Wrap up, leave the work sound, and list what remains."


def _rules(goal: Goal) -> Iterator[str]:
    if goal.terms.checks:
        yield "After each turn these checks are run, and each must exit 0:\n" + _listed(goal.terms.checks)
    if goal.terms.protect:
        yield "Do not change, add or remove anything that matches:\n" + _listed(goal.terms.protect)
    yield "Do the real work: weakening tests or hard-coding results does not meet the goal."
    if goal.crew.judge:
        word = "your report" if goal.policy.trust_agent else "never your word alone"
        yield (
            f"A separate judge reads your commands, their output and the changed files, and takes {word}. "
            "After your last change, run whatever proves each part. If you need the person, must wait for "
            "something, or find that the goal cannot be met, say so plainly and show why."
        )


def _listed(entries: tuple[str, ...]) -> str:
    return "\n".join(f"- {entry}" for entry in entries)


def _briefing(goal: Goal, book: EvidenceBook) -> Iterator[str]:
    """For an agent that does not have the conversation so far."""
    ledger = book.ledger(goal)
    for number in filter(ledger.counts, ledger.person_items[-5:]):
        yield f"The person said earlier:\n{_excerpt(goal, book, number)}"
    if ledger.workspace_item:
        yield f"The changes to files so far:\n{_excerpt(goal, book, ledger.workspace_item)}"
    recent = islice(ledger.newest_first(), 100)
    if last_words := next((number for number in recent if ledger.letter(number) == "a"), None):
        yield f"The agent's last words were:\n{_excerpt(goal, book, last_words)}"


def _guard_failures(goal: Goal, book: EvidenceBook) -> Iterator[str]:
    if goal.guards is None or not goal.veto:
        return
    if goal.turn_why == "resume":
        yield "This is how things stood before the pause."
    if goal.guards.tampered:
        yield "Put these protected paths back as they were:\n" + _listed(goal.guards.tampered)
    results = zip(goal.guards.checks, book.ledger(goal).check_items, strict=False)
    failed = [(check, number) for check, number in results if check.exit_code != 0]
    for check, number in failed:
        output = _excerpt(goal, book, number, max(CHECK_OUTPUT_BYTES // len(failed), 500))
        yield f"The check {check}:\n{output}"


def _excerpt(goal: Goal, book: EvidenceBook, number: int, max_bytes: int = BRIEFING_ITEM_BYTES) -> str:
    text = book.exhibit(number, goal.tree).item.text
    return quote(excerpt(text, max_bytes, Clues(goal.terms.condition).places_in))

"""What a reviewer needs in order to believe an outcome, or not. The same history gives the same receipt."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from donewhen.domain import events as e
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import Lineage, Origin, Proof, Value, VerdictKind
from donewhen.projections.evidence.blobs import Fetch, files_in, items_in
from donewhen.projections.evidence.files import FileChange, file_changes
from donewhen.projections.evidence.ledger import Ledger
from donewhen.projections.status import status_of
from donewhen.projections.views.tallies import counted_as
from donewhen.projections.words import utc

# Raise it when the fields or the Markdown change. `verify` compares the content of its own format only.
FORMAT = 1
EXCERPT_CHARS, EXCERPT_LINES = 600, 10

Caution = Literal[
    "condition_edited",
    "no_checks",
    "checks_reported",
    "checks_passed_before",
    "agent_word",
    "tests_changed",
    "check_files_changed",
    "protected_paths_touched",
    "claims_overruled",
    "work_since_review",
    "evidence_forgotten",
]


class Revision(Value, frozen=True):
    revision: int
    condition: str
    time: str
    actor: str
    after_turn: int


class Cited(Value, frozen=True):
    """`title` and `excerpt` are None once the evidence has been forgotten."""

    item: str
    origin: Origin
    turn: int
    title: str | None
    excerpt: str | None


class Finding(Value, frozen=True):
    criterion: str
    met: bool
    evidence: tuple[Cited, ...]


class Check(Value, frozen=True):
    command: str
    outcome: Literal["passed", "failed", "timed_out", "not_run"]
    exit_code: int | None
    seconds: float | None
    exit_code_at_start: int | None


class Receipt(Value, frozen=True, kw_only=True):
    receipt: int = FORMAT
    id: str
    version: int
    head: str
    parent: Lineage | None
    status: Status
    cause: str | None
    proof: Proof | None
    reason: str | None
    cautions: tuple[Caution, ...]
    condition: str
    revisions: tuple[Revision, ...]
    verdict: VerdictKind | None  # the latest on this revision, as it counted
    criteria: tuple[Finding, ...]
    checks: tuple[Check, ...]
    protect: tuple[str, ...]
    tampered: tuple[str, ...]
    tree: str | None  # the files that were last checked or judged
    baseline_tree: str
    files: tuple[FileChange, ...] | None  # how those differ from the baseline; None if that is not known
    files_not_listed: int
    claims_overruled: int
    turns_used: int
    time_used_seconds: float
    tokens: dict[str, int | None]
    usd: float | None
    agent: str
    judge_model: str | None
    created_at: str
    updated_at: str


class Review:
    """The fold behind a receipt: what was last checked and judged, and on which files."""

    def __init__(self, events: Iterable[e.Event]) -> None:
        self.ledger = Ledger()
        self.revisions: list[Revision] = []
        self.counts: Counter[str] = Counter()
        self.judged: e.Judged | None = None
        self.guarded: e.GuardsRan | None = None
        self.reviewed: Goal | None = None
        self.files: str | None = None
        self._newest_files: str | None = None
        goal = None
        for event in events:
            goal = evolve(goal, event)
            self._add(event, goal)
        assert goal is not None
        self.goal = goal

    def _add(self, event: e.Event, goal: Goal) -> None:
        self.ledger.apply(event)
        self.counts.update(counted_as(event, goal))
        if isinstance(event, e.TurnEnded | e.GuardsRan) and event.evidence and "w" in event.evidence.origins:
            self._newest_files = event.evidence.files
        match event:
            case e.GoalSet() | e.Edited():
                when, condition = utc(event.time), goal.terms.condition
                self.revisions.append(Revision(goal.revision, condition, when, event.actor, goal.turns_used))
                self.judged = None
            case e.GuardsRan():
                self.guarded, self.judged = event, None
                self.reviewed, self.files = goal, self._newest_files
            case e.Judged(counts_as=str()):
                self.judged = event
                self.reviewed, self.files = goal, self._newest_files


def receipt_of(events: Iterable[e.Event], head: str, fetch: Fetch | None) -> Receipt:
    """`fetch` is None once the evidence has been forgotten."""
    review = Review(events)
    goal, judged, counts = review.goal, review.judged, review.counts
    tree = review.reviewed.tree if review.reviewed else None
    listed = files_in(review.files, fetch) if review.files and fetch else None
    changes = {path: difference.change for path, difference in listed.paths.items()} if listed else {}
    files, checks = file_changes(changes, goal.terms.checks), tuple(_checks(review))
    overruled = counts["overruled_by_guard"] + counts["overruled_for_proof"]
    cautions: dict[Caution, object] = {
        "condition_edited": goal.revision > 1,
        "no_checks": not checks,
        "checks_reported": review.guarded and review.guarded.reported,
        "checks_passed_before": checks and all(check.exit_code_at_start == 0 for check in checks),
        "agent_word": goal.proof == "agent_word",
        "tests_changed": any(file.is_test for file in files),
        "check_files_changed": any(file.named_by_check for file in files),
        "protected_paths_touched": counts["tamperings"],
        "claims_overruled": overruled,
        "work_since_review": tree not in (None, goal.tree),
        "evidence_forgotten": fetch is None,
    }
    status = status_of(goal, goal.updated_at)
    return Receipt(
        id=goal.id,
        version=goal.version,
        head=head,
        parent=goal.parent,
        status=goal.status,
        cause=goal.cause,
        proof=goal.proof,
        reason=goal.reason or None,
        condition=goal.terms.condition,
        protect=goal.terms.protect,
        turns_used=goal.turns_used,
        agent=goal.crew.agent,
        cautions=tuple(name for name, applies in cautions.items() if applies),
        revisions=tuple(review.revisions),
        verdict=judged.counts_as if judged else None,
        criteria=tuple(_findings(review, fetch)),
        checks=checks,
        tampered=review.guarded.guards.tampered if review.guarded else (),
        tree=tree,
        baseline_tree=goal.baseline.tree,
        files=files if listed else None,
        files_not_listed=listed.more if listed else 0,
        claims_overruled=overruled,
        judge_model=(judged and judged.model) or goal.crew.judge_model,
        created_at=utc(goal.created_at),
        updated_at=utc(goal.updated_at),
        time_used_seconds=status["time_used_seconds"],
        tokens=status["tokens"],
        usd=status["usd"],
    )


def _checks(review: Review) -> Iterator[Check]:
    goal = review.goal
    at_start = {check.command: check.exit_code for check in goal.baseline.checks}
    latest = {check.command: check for check in review.guarded.guards.checks} if review.guarded else {}
    for command in goal.terms.checks:
        if (run := latest.get(command)) is None:
            yield Check(command, "not_run", None, None, at_start.get(command))
            continue
        code = run.exit_code
        outcome: Literal["passed", "failed"] = "failed" if code else "passed"
        yield Check(
            command, "timed_out" if code is None else outcome, code, run.seconds, at_start.get(command)
        )


def _findings(review: Review, fetch: Fetch | None) -> Iterator[Finding]:
    for criterion in review.judged.verdict.criteria if review.judged else ():
        numbers = filter(None, map(review.ledger.number_of, dict.fromkeys(criterion.evidence)))
        cited = tuple(_cited(number, review.ledger, fetch) for number in numbers)
        yield Finding(criterion.criterion, criterion.met, cited)


def _cited(number: int, ledger: Ledger, fetch: Fetch | None) -> Cited:
    batch, name = ledger.batch_of(number), f"E{number}"
    if fetch is None:
        return Cited(name, ledger.origin(number), batch.turn, None, None)
    item = items_in(batch.evidence, fetch)[number - batch.first]
    return Cited(name, item.origin, batch.turn, item.title, _excerpt(item.text.strip(), item.origin))


def _excerpt(text: str, origin: Origin) -> str:
    """A result has its outcome at the end. The list of changed files has its summary at the start."""
    if origin == "workspace":
        kept = "\n".join(text[:EXCERPT_CHARS].split("\n")[:EXCERPT_LINES])
        return text if kept == text else f"{kept}\n…"
    kept = "\n".join(text[-EXCERPT_CHARS:].split("\n")[-EXCERPT_LINES:])
    return text if kept == text else f"…\n{kept}"

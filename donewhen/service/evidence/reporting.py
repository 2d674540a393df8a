"""Turning what happened in the workspace into reports: masked, bounded, with the bulk stored as evidence."""

from collections.abc import Iterator

from msgspec.structs import replace

from donewhen.domain.commands import FailureReport, GuardsReport, TurnReport
from donewhen.domain.errors import WorkspaceError
from donewhen.domain.goal import Goal
from donewhen.domain.values import CheckResult, Failure, Guards, Item
from donewhen.projections.evidence.files import differences_between
from donewhen.projections.evidence.ledger import Ledger
from donewhen.service.evidence.book import EvidenceBook, Files
from donewhen.service.evidence.novelty import new_results
from donewhen.service.ports import UNSEEN, Changes, CheckRun, TurnResult, TurnWatch, Workspace

MOST_LISTED = 10
LISTED_ENTRY_BYTES = 300


def report_turn(goal: Goal, result: TurnResult, workspace: Workspace, book: EvidenceBook) -> TurnReport:
    ledger = book.ledger(goal)
    try:
        tree, items, files = _files(goal, workspace, ledger)
    except WorkspaceError as error:  # the turn happened all the same, and must be recorded
        tree, items, files = goal.tree, [Item("workspace", f"The files could not be read: {error}")], None
    items = book.cleaned([*result.items, *items])
    failure = result.failure
    return TurnReport(
        tree=tree,
        spend=result.spend,
        ending=result.ending,
        failure=failure and replace(failure, message=book.clean(failure.message)),
        evidence=book.store(items, files),
        new_results=new_results(items, ledger, goal.short_id),
        background=brief(result.background, book),
        refused=brief(result.refused, book),
        conversation=result.conversation,
        mode=result.mode,
    )


def run_guards(
    goal: Goal, workspace: Workspace, book: EvidenceBook, watch: TurnWatch
) -> GuardsReport | FailureReport | None:
    """None means that the watch said stop."""
    results, items = [], []
    try:
        # Before the checks, which run the agent's code and could put the protected files back.
        tampered = tuple(tampered_paths(goal, workspace, book))
        for command in goal.terms.checks:
            watch.doing(command)
            run = workspace.run_check(command, goal.policy.check_timeout, watch)
            if run is None:
                return None
            results.append(result_of(command, run))
            items.append(Item("check", run.output, str(results[-1])))
            watch.saw(items[-1])
        if results:  # and after them, as that code could also alter the files
            tampered += tuple(tampered_paths(goal, workspace, book))
        tree, listing, files = _files(goal, workspace, book.ledger(goal))
    except WorkspaceError as error:
        return FailureReport(Failure("needs_fix", book.clean(str(error))))
    guards = Guards(tuple(results), brief(tampered, book))
    return GuardsReport(guards, tree, book.store(book.cleaned(items + listing), files))


def result_of(command: str, run: CheckRun) -> CheckResult:
    return CheckResult(command, run.exit_code, round(run.seconds, 3))


def _files(goal: Goal, workspace: Workspace, ledger: Ledger) -> tuple[str, list[Item], Files | None]:
    """Even "nothing changed" is an item, for the judge to cite when the condition forbids a change."""
    tree = workspace.snapshot()
    if tree == UNSEEN:
        return goal.tree, [], None
    if tree == ledger.listed_tree:
        return tree, [], None
    changes = Changes("", {}) if tree == goal.baseline.tree else workspace.changes(goal.baseline.tree, tree)
    return (
        tree,
        [Item("workspace", changes.text or "No file differs from when the goal was set.")],
        changes.files,
    )


def tampered_paths(goal: Goal, workspace: Workspace, book: EvidenceBook) -> Iterator[str]:
    if goal.baseline.protected is None:
        return
    before = book.read_manifest(goal.baseline.protected)
    now = workspace.protected(goal.terms.protect)
    for path, difference in differences_between(before, now).items():
        yield f"{path} ({difference.change})"


def brief(entries: tuple[str, ...], book: EvidenceBook) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(entries))
    listed = tuple(book.clean(entry, LISTED_ENTRY_BYTES) for entry in distinct[:MOST_LISTED])
    return listed if len(listed) == len(distinct) else (*listed, f"and {len(distinct) - MOST_LISTED:,} more")

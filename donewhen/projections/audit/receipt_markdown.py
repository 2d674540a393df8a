"""A receipt for a pull request. All that a person, an agent or a judge wrote is inside code."""

from collections.abc import Iterator, Sequence

from donewhen.domain.values import Origin, Proof
from donewhen.projections.audit.receipt import Caution, Check, Receipt
from donewhen.projections.evidence.files import FileChange
from donewhen.projections.inert import code_block, code_span
from donewhen.projections.words import counted, dollars, duration

# These keep a receipt within the 65,536 characters of a pull request's description.
MOST_FILES, MOST_EXCERPTS, MOST_REVISIONS = 40, 12, 3

_PROOFS: dict[Proof, str] = {
    "checks": "every criterion rests on one of the goal's checks",
    "observed": "every criterion rests on at least a recorded tool result, file or statement of the person",
    "agent_word": "at least one criterion rests on the agent's word alone",
}
CAUTIONS: dict[Caution, str] = {
    "condition_edited": "The condition was edited after the goal was set.",
    "no_checks": "The goal has no checks, so donewhen ran nothing itself.",
    "checks_reported": "A harness reported the results of the checks. donewhen did not run them.",
    "checks_passed_before": "Every check passed before any work was done.",
    "agent_word": "The agent's word was accepted as proof.",
    "tests_changed": "Test files changed.",
    "check_files_changed": "Files that the checks name or read changed.",
    "protected_paths_touched": "A protected path was altered during the run.",
    "claims_overruled": "The judge said `met` and was overruled, by a guard or for lack of proof.",
    "work_since_review": "The files have changed since they were last checked or judged.",
    "evidence_forgotten": "The evidence has been erased, so it cannot be shown or judged again.",
}
_ORIGINS: dict[Origin, str] = {
    "check": "a check",
    "tool": "a tool",
    "workspace": "the files",
    "agent": "the agent's words",
    "person": "the person's words",
}


def markdown_of(receipt: Receipt) -> str:
    cause = f" ({receipt.cause})" if receipt.cause else ""
    sections = {
        "Look at these first": (f"- {CAUTIONS[caution]}" for caution in receipt.cautions),
        "Criteria": _criteria(receipt),
        "Checks": _guards(receipt),
        "Files changed": _files(receipt),
        "Cited evidence": _evidence(receipt),
        "Revisions": _revisions(receipt),
    }
    parts = [f"## Goal `{receipt.id[:8]}`: {receipt.status.label}{cause}", "\n".join(_summary(receipt))]
    for title, lines in sections.items():
        if body := "\n".join(lines):
            parts += [f"### {title}", body]
    return "\n\n".join([*parts, _seal(receipt)])


def _seal(receipt: Receipt) -> str:
    """`service.audit.receipts` reads this line back."""
    return (
        f"donewhen receipt {receipt.receipt}: goal `{receipt.id}`, version {receipt.version}, "
        f"head `{receipt.head}`. To check it: `donewhen verify --receipt FILE`"
    )


def _item(label: str, text: str) -> str:
    return f"- {label}\n{code_block(text)}" if "\n" in text.strip() else f"- {label} {code_span(text)}"


def _summary(receipt: Receipt) -> Iterator[str]:
    yield _item("**Condition:**", receipt.condition)
    if receipt.proof:
        yield f"- **Proof:** `{receipt.proof}`: {_PROOFS[receipt.proof]}"
    if receipt.reason:
        yield _item("**Reason:**", receipt.reason)
    yield f"- **Used:** {', '.join(_used(receipt))}"
    yield f"- **Agent:** {code_span(receipt.agent)}"
    judge = code_span(receipt.judge_model) if receipt.judge_model else "none; the checks decide"
    yield f"- **Judge:** {judge}"
    if receipt.tree:
        kind = "outside git" if receipt.tree.startswith("files-") else "git tree"
        yield f"- **Files judged** ({kind}): {code_span(receipt.tree)}"
    if parent := receipt.parent:
        yield f"- **Forked** from {code_span(parent.id)} at version {parent.version}; its use is included"
    yield f"- **When:** {_time(receipt.created_at)} to {_time(receipt.updated_at)} UTC"


def _time(iso: str) -> str:
    return iso[:16].replace("T", " ")


def _used(receipt: Receipt) -> Iterator[str]:
    yield counted(receipt.turns_used, "turn")
    yield duration(receipt.time_used_seconds)
    yield from (counted(tokens, f"{whose} token") for whose, tokens in receipt.tokens.items() if tokens)
    yield "cost unknown" if receipt.usd is None else dollars(receipt.usd)


def _criteria(receipt: Receipt) -> Iterator[str]:
    for finding in receipt.criteria:
        cited = ", ".join(f"{cited.item} ({cited.origin})" for cited in finding.evidence) or "nothing cited"
        yield f"- {'Met' if finding.met else '**Not met**'}: {code_span(finding.criterion)}: {cited}"


def _guards(receipt: Receipt) -> Iterator[str]:
    yield from (f"- {code_span(check.command)}: {_result(check)}" for check in receipt.checks)
    if receipt.protect:
        state = "**altered**" if receipt.tampered else "unchanged" if receipt.tree else "not compared yet"
        yield f"- Protected, and {state}: {', '.join(map(code_span, receipt.protect))}"
        yield from (f"  - {code_span(path)}" for path in receipt.tampered)


def _result(check: Check) -> str:
    outcome = check.outcome.replace("_", " ")
    text = outcome if check.outcome == "passed" else f"**{outcome}**"
    text += "" if check.exit_code is None else f", exit {check.exit_code}"
    text += "" if check.seconds is None else f", {duration(check.seconds)}"
    return text + ("" if check.exit_code_at_start is None else f" (exit {check.exit_code_at_start} at first)")


def _files(receipt: Receipt) -> Iterator[str]:
    if not receipt.files:
        yield "Not known." if receipt.files is None else "None."
        return
    for file in receipt.files[:MOST_FILES]:
        notes = ", ".join(file.notes)
        yield f"- {file.change} {code_span(file.path)}{f': **{notes}**' if notes else ''}"
    if more := len(receipt.files[MOST_FILES:]) + receipt.files_not_listed:
        yield f"- and {more:,} more{_among(receipt.files[MOST_FILES:])}"


def _among(files: Sequence[FileChange]) -> str:
    noted = sum(bool(file.notes) for file in files)
    return f", **{noted:,} of them tests or named by a check**" if noted else ""


def _evidence(receipt: Receipt) -> Iterator[str]:
    cited = {cited.item: cited for finding in receipt.criteria for cited in finding.evidence}
    kept = [item for item in cited.values() if item.excerpt is not None]
    for item in kept[:MOST_EXCERPTS]:
        title = f": {code_span(item.title)}" if item.title else ""
        yield f"- {item.item}, from {_ORIGINS[item.origin]} in turn {item.turn}{title}"
        if item.excerpt:
            yield code_block(item.excerpt)
    if kept[MOST_EXCERPTS:]:
        yield f"- and {len(kept) - MOST_EXCERPTS:,} more"


def _revisions(receipt: Receipt) -> Iterator[str]:
    first, *later = receipt.revisions
    for revision in [first, *later[-MOST_REVISIONS:]] if later else ():
        when = f"{_time(revision.time)} UTC, after {counted(revision.after_turn, 'turn')}"
        yield _item(
            f"Revision {revision.revision}, by {code_span(revision.actor)}, {when}:", revision.condition
        )
    if later[:-MOST_REVISIONS]:
        yield f"- and {len(later) - MOST_REVISIONS:,} more after the first"

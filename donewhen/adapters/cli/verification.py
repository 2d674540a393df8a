"""The verify command: what is checked for which arguments, and how the findings read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO

import click

from donewhen.adapters.cli.options import existing_goal
from donewhen.adapters.cli.screen import paragraph, print_json, styled
from donewhen.adapters.progress_bar import bar
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.projections.history import Tone
from donewhen.projections.words import counted
from donewhen.service.audit.receipts import MAX_BYTES, Claim, can_compare, claims_in, faults_of
from donewhen.service.audit.rerunning import Rerun
from donewhen.service.audit.verifying import Fault, Verifier

MOST_FAULTS = 1000
_UNPROVED = (
    "That shows that the histories agree with themselves. It does not show that the newest events are all "
    "there, or that nobody who can write to the store rewrote a history whole: for that, keep a receipt "
    "elsewhere and give it to --receipt. Nor does it show that the checks and the judge were right."
)


@dataclass
class _Findings:
    as_json: bool
    faults: list[Fault] = field(default_factory=list)
    count: int = 0
    receipts: list[dict[str, object]] = field(default_factory=list)
    reruns: list[Rerun] = field(default_factory=list)

    def say(self, tone: Tone, text: str) -> None:
        if not self.as_json:
            click.echo(styled(tone, paragraph(text, 2)))

    def passes(self, faults: Iterable[Fault]) -> bool:
        before = self.count
        for fault in faults:
            self.count += 1
            if self.count <= MOST_FAULTS:
                self.faults.append(fault)
                self.say("bad", str(fault))
        return self.count == before


def verify_and_report(
    app: App, prefix: str | None, receipt: BinaryIO | None, *, rerun: bool, yes: bool, as_json: bool
) -> int:
    verifier, findings = Verifier(app.goals.log), _Findings(as_json)
    sound: list[tuple[Goal, int]] = []
    if receipt:
        for claim in _claims(app, receipt, prefix):
            if goal := _hold_against(app, claim, verifier, findings):
                sound.append((goal, claim.version))
    elif prefix is not None or rerun:
        goal_id = existing_goal(app, None).id if prefix is None else app.finder.id_of(prefix)
        if findings.passes(verifier.goal(goal_id)) and verifier.latest:
            sound.append((verifier.latest.goal, verifier.latest.originator_version))
    else:
        findings.passes(verifier.store(bar))
    if not findings.count:
        findings.say("good", _counts(verifier))
    if rerun:
        from donewhen.adapters.cli.reruns import rerun_and_show

        findings.reruns = [rerun_and_show(app, goal, version, yes, findings.say) for goal, version in sound]
    return _conclude(verifier, findings)


def _claims(app: App, receipt: BinaryIO, prefix: str | None) -> list[Claim]:
    claims = claims_in(receipt.read(MAX_BYTES + 1))
    named = [claim for claim in claims if claim.id.startswith((prefix or "").strip().lower())]
    if not named:
        raise Refused(f"The receipt is for goal {claims[0].id}, not {prefix}.")
    return named


def _hold_against(app: App, claim: Claim, verifier: Verifier, findings: _Findings) -> Goal | None:
    log = app.goals.log
    if not log.exists(claim.id):
        findings.passes([Fault(claim.id, 1, "is missing: the goal was removed, or this is another store")])
        return None
    if not findings.passes(verifier.goal(claim.id)):
        return None
    assert verifier.latest
    goal = verifier.latest.goal
    if not findings.passes(faults_of(claim, log, goal)):
        return None
    compared, since = can_compare(claim, goal), goal.version - claim.version
    then = log.load_at(goal.id, claim.version).goal.status
    findings.receipts.append(
        {
            "id": goal.id,
            "version": claim.version,
            "status": then,
            "content_compared": compared,
            "events_since": since,
        }
    )
    findings.say(
        "good",
        f"The receipt holds: goal {goal.short_id} has that head at version {claim.version}, "
        f"and was {then.label}."
        + f" It has {counted(since, 'event')} more now, and is {goal.status.label}." * bool(since)
        + " Its text could not be compared: it has another format, or the evidence is forgotten."
        * (not compared),
    )
    return goal


def _counts(verifier: Verifier) -> str:
    counts = {"event": verifier.events, "blob": verifier.blobs, "snapshot": verifier.snapshots}
    listed = ", ".join(counted(count, name) for name, count in counts.items())
    forgotten = f" The evidence of {counted(verifier.forgotten, 'goal')} was forgotten." * bool(
        verifier.forgotten
    )
    return f"Verified {counted(verifier.goals, 'goal')}: {listed}.{forgotten}"


def _conclude(verifier: Verifier, findings: _Findings) -> int:
    ok = not findings.count and all(rerun.agrees for rerun in findings.reruns)
    if findings.as_json:
        counts = {
            name: getattr(verifier, name) for name in ("goals", "events", "blobs", "snapshots", "forgotten")
        }
        faults = {"fault_count": findings.count, "faults": findings.faults}
        print_json({"ok": ok, **counts, **faults, "receipts": findings.receipts, "reruns": findings.reruns})
    elif findings.count:
        findings.say("bad", f"Found {counted(findings.count, 'fault')}. The store was left as it is.")
    elif not findings.receipts and not findings.reruns:
        findings.say("quiet", _UNPROVED)
    return int(not ok)

"""What a goal should do, said a second time and far more briefly. It shares no logic with the domain.

It knows owners, counters and outcomes exactly. It leaves the order of steps to the goal, so where that
order matters it allows a few states, and then follows the one that the goal took.
"""

from dataclasses import dataclass, field

from donewhen.domain import commands as c
from donewhen.domain.goal import Goal

OPEN = ("active", "paused", "turn_limited")
_STAYS_PAUSED = ("user", "crash", "forked", "handed_over", "needs_fix")


@dataclass
class Model:
    session: str
    condition: str
    caps: dict[str, int]
    grants: dict[str, int]
    used: dict[str, int]
    has_judge: bool
    status: str
    cause: str | None
    guards_pass: bool = True
    allowed: tuple[str, ...] = ()
    awaited: dict[int, str] = field(default_factory=dict)  # steps that can move the goal, and their kinds
    charged: dict[int, int] = field(default_factory=dict)  # tokens, for each step that has yet to report
    newest_step: int = 0

    @classmethod
    def starting_as(cls, goal: Goal) -> "Model":
        caps, grants = (
            {name: amount for name in ("turns", "tokens") if (amount := getattr(limits, name))}
            for limits in (goal.limits, goal.allowance)
        )
        session, condition, judged = goal.owner.session, goal.terms.condition, bool(goal.crew.judge)
        return cls(session, condition, caps, grants, _used_by(goal), judged, goal.status, goal.cause)

    @property
    def used_up(self) -> list[str]:
        return [name for name, cap in self.caps.items() if self.used[name] >= cap]

    def refuses(self, command: c.Command) -> bool:
        if command.actor.role == "agent":
            return not isinstance(command, c.Pause)
        if self.status not in OPEN:
            return isinstance(command, c.Edit | c.Pause | c.Resume | c.Take)
        if command.actor.session not in (None, self.session):
            return not isinstance(command, c.Take)
        if isinstance(command, c.Resume) and self.status == "turn_limited" and command.grant.turns:
            return "tokens" in self.used_up
        return False

    def apply(self, command: c.Command) -> None:
        """A command that is not refused."""
        active, paused = self.status == "active", self.status == "paused"
        match command:
            case c.Wake():
                if active and self.awaited.get(command.step_id) in ("guards", "judge"):
                    del self.awaited[command.step_id]
                self.allowed = ("active", "paused", "turn_limited") if active else ()
            case c.Report():
                self._hear(command)
            case _ if self.status not in OPEN:
                pass
            case c.Set() | c.Clear():
                self._leave("cleared")
            case c.Pause() if active or paused:
                self._leave("paused")
            case c.Halt() | c.Crash() if active:
                self._leave("paused")
            case c.Rewind():
                self._leave("paused" if active else self.status, stops_turn=True)
            case c.Take() if command.owner.session != self.session:
                self.session = command.owner.session
                self._leave("paused" if active else self.status, stops_turn=True)
            case c.Edit() if command.condition != self.condition:
                self.condition = command.condition
                self._leave(self.status)
                self._go_on(active)
            case c.Resume() if not active:
                self._grant({"turns": command.grant.turns} if command.grant.turns else {})
                self.awaited.clear()
                self._go_on(True)
            case c.Prompt() if paused and self.cause not in _STAYS_PAUSED:
                self.awaited.clear()
                self._go_on(True)
            case c.Prompt():
                self._go_on(active)

    def _leave(self, status: str, *, stops_turn: bool = False) -> None:
        self.allowed = (status,)
        self.awaited = {
            step: kind for step, kind in self.awaited.items() if kind == "turn" and not stops_turn
        }

    def _go_on(self, active: bool) -> None:
        if active:
            self.allowed = ("active", "turn_limited") if self.used_up else ("active",)

    def _grant(self, given: dict[str, int]) -> None:
        if self.status == "turn_limited" and not given:
            given = {name: self.grants[name] for name in self.used_up}
        for name, amount in given.items():
            self.caps[name] = max(self.caps.get(name, 0), self.used[name]) + amount
            self.grants[name] = amount

    def _hear(self, report: c.Report) -> None:
        step, awaited = report.step_id, report.step_id in self.awaited
        if step not in self.charged or isinstance(report, c.PermissionAsked):
            return
        tokens = (report.spend.tokens or 0) if hasattr(report, "spend") else 0
        if awaited or not isinstance(report, c.TurnProgress):
            self.used["tokens"] += max(0, tokens - self.charged[step])
            self.charged[step] = max(tokens, self.charged[step])
        if not isinstance(report, c.TurnProgress):
            del self.charged[step]
            if awaited:
                del self.awaited[step]
                allowed = self._after(report)
                self.allowed = allowed if self.status == "active" else ()

    def _after(self, report: c.Report) -> tuple[str, ...]:
        not_done = ("turn_limited",) if self.used_up else ("active", "paused")
        match report:
            case c.TurnReport(failure=None, ending="finished"):
                self.used["turns"] += 1
                self.guards_pass = True  # until a run of them says otherwise
                return ("active",)
            case c.TurnReport(failure=None):
                cut = bool(self.used_up)
                self.used["turns"] += cut
                return ("turn_limited" if cut else "paused",)
            case c.GuardsReport(guards=guards):
                self.guards_pass = not guards.tampered and not any(run.exit_code for run in guards.checks)
                if self.has_judge:
                    return ("active",) if self.guards_pass else ("active", *not_done)
                return ("achieved",) if self.guards_pass else not_done
            case c.VerdictReport(verdict=verdict):
                proved = self.guards_pass and any(
                    report.shown[i] != "agent" for i in verdict.criteria[0].evidence
                )
                outcome = ("failed",) if verdict.verdict == "impossible" else not_done
                outcome = ("achieved",) if verdict.verdict == "met" and proved else outcome
                return outcome if report.view_was_whole else ("active", *outcome)
        return ("active", "paused")

    def disagreement(self, goal: Goal) -> str:
        """How the goal differs from what is expected, or "" if it does not. Then the model follows it."""
        allowed, self.allowed = self.allowed or (self.status,), ()
        if goal.status not in allowed:
            return f"it is {goal.status}, and should be {' or '.join(allowed)}"
        if goal.status == "turn_limited" and not self.used_up:
            return "it is turn_limited with every allowance left"
        self.status, self.cause = goal.status.value, goal.cause
        if goal.work and goal.work.id > self.newest_step:
            self.newest_step = goal.work.id
            self.awaited[goal.work.id], self.charged[goal.work.id] = goal.work.kind, 0
        used = _used_by(goal)
        for name, found, expected in [
            ("owner", goal.owner.session, self.session),
            ("condition", goal.terms.condition, self.condition),
            ("turn count", used["turns"], self.used["turns"]),
            ("token count", used["tokens"], self.used["tokens"]),
            ("turn limit", goal.limits.turns, self.caps.get("turns")),
            ("token limit", goal.limits.tokens, self.caps.get("tokens")),
            ("step in hand", [goal.work.id] if goal.work else [], list(self.awaited)),
        ]:
            if found != expected:
                return f"its {name} is {found!r}, and should be {expected!r}"
        return ""


def _used_by(goal: Goal) -> dict[str, int]:
    tokens = (goal.agent_spend.tokens or 0) + (goal.judge_spend.tokens or 0)
    return {"turns": goal.turns_used, "tokens": tokens}

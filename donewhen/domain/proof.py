"""Whether a judge's `met` is backed by what it cites."""

from collections.abc import Mapping

from donewhen.domain.goal import Goal
from donewhen.domain.values import Criterion, Origin, Proof, Verdict

_WEAKEST_FIRST: tuple[Proof, ...] = ("agent_word", "observed", "checks")
_PROOF_BY_ORIGIN: dict[Origin, Proof] = {
    "agent": "agent_word",
    "person": "observed",
    "tool": "observed",
    "workspace": "observed",
    "check": "checks",
}


def objection_to(verdict: Verdict, shown: Mapping[str, Origin], goal: Goal) -> str:
    """Why this `met` cannot stand, worded for the agent, or "" if it can."""
    if not verdict.criteria:
        return "Nothing was shown to prove the condition. Show the proof, such as a command and its output."
    proofs = _proofs(verdict, shown, goal)
    for criterion in verdict.criteria:
        name = f'"{criterion.criterion}"'
        if not criterion.met:
            return f"{name} is not met yet."
        if not criterion.evidence or not all(item in shown for item in criterion.evidence):
            return f"Nothing was shown to prove {name}. Show the proof, such as a command and its output."
        if _best_proof(criterion, proofs) == "agent_word" and not goal.policy.trust_agent:
            return f"Only the agent's word supports {name}. Show the proof, such as a command and its output."
    return ""


def proof_of(verdict: Verdict, shown: Mapping[str, Origin], goal: Goal) -> Proof:
    """The best evidence of the weakest criterion."""
    proofs = _proofs(verdict, shown, goal)
    return min((_best_proof(criterion, proofs) for criterion in verdict.criteria), key=_WEAKEST_FIRST.index)


def _proofs(verdict: Verdict, shown: Mapping[str, Origin], goal: Goal) -> dict[str, Proof]:
    """That no file has changed can show that a constraint was kept, but never alone that a job was done."""
    cited = {shown.get(item) for criterion in verdict.criteria for item in criterion.evidence}
    if goal.tree == goal.baseline.tree and cited <= {"agent", "workspace"}:
        return dict.fromkeys(shown, "agent_word")
    return {item: _PROOF_BY_ORIGIN[origin] for item, origin in shown.items()}


def _best_proof(criterion: Criterion, proofs: Mapping[str, Proof]) -> Proof:
    return max((proofs[item] for item in criterion.evidence), key=_WEAKEST_FIRST.index)

"""Whether a judge's `met` is backed by what it cites."""

from collections.abc import Mapping

from donewhen.domain.values import Criterion, Origin, Proof, Verdict

_WEAKEST_FIRST: tuple[Proof, ...] = ("agent_word", "observed", "checks")
_PROOF_BY_ORIGIN: dict[Origin, Proof] = {
    "agent": "agent_word",
    "person": "observed",
    "tool": "observed",
    "workspace": "observed",
    "check": "checks",
}


def objection_to(verdict: Verdict, shown: Mapping[str, Origin], trust_agent: bool) -> str:
    """Why this `met` cannot stand, worded for the agent, or "" if it can."""
    if not verdict.criteria:
        return "Nothing was shown to prove the condition. Show the proof, such as a command and its output."
    for criterion in verdict.criteria:
        name = f'"{criterion.criterion}"'
        if not criterion.met:
            return f"{name} is not met yet."
        if not criterion.evidence or not all(item in shown for item in criterion.evidence):
            return f"Nothing was shown to prove {name}. Show the proof, such as a command and its output."
        if _best_proof(criterion, shown) == "agent_word" and not trust_agent:
            return f"Only the agent's word supports {name}. Show the proof, such as a command and its output."
    return ""


def proof_of(verdict: Verdict, shown: Mapping[str, Origin]) -> Proof:
    """The best evidence of the weakest criterion."""
    return min((_best_proof(criterion, shown) for criterion in verdict.criteria), key=_WEAKEST_FIRST.index)


def _best_proof(criterion: Criterion, shown: Mapping[str, Origin]) -> Proof:
    return max((_PROOF_BY_ORIGIN[shown[item]] for item in criterion.evidence), key=_WEAKEST_FIRST.index)

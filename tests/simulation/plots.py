"""What the agent and the judge will do, and the goal's settings. Every plot can end in a final state."""

from typing import NamedTuple

from donewhen.domain.values import Failure, Limits, Spend
from donewhen.service.ports import Answer
from donewhen.testing.scripted import Ruling, Turn

CHECKS = {"pytest": lambda files: "fix" in files}
TURN_SPEND, JUDGE_SPEND = Spend(1000, 0.5), Spend(10, 0.125)
FIX = Turn(writes={"fix": "done"}, spend=TURN_SPEND)
FAILURES = [Failure(kind, "It went wrong.") for kind in ("transient", "transient", "rate_limit", "needs_fix")]


class Plot(NamedTuple):
    turns: list
    verdicts: list | None
    checks: dict
    options: dict


def one_turn():
    return Plot([FIX], [Ruling("met", spend=JUDGE_SPEND)], CHECKS, {})


def drawn(random):
    judged = random.random() < 0.85
    verdicts = [_verdict(random) for _ in range(random.randrange(5))]
    verdicts.append(Ruling(random.choice(["met"] * 5 + ["impossible"]), spend=JUDGE_SPEND))
    limits = Limits(
        turns=random.choice([1, 2, 3, 50]),
        tokens=random.choice([None, None, 700, 2500]),
        time=random.choice([None, None, 7.0, 40.0]),
        usd=random.choice([None, None, None, 1.2]),
    )
    options = {
        "limits": limits,
        "protect": random.choice([(), ("tests/**",)]),
        "stall_after": random.choice([1, 3]),
        "retries": random.choice([0, 1, 3]),
        "wait_on_limit": random.random() < 0.5,
        "on_fatal_error": random.choice(["pause"] * 5 + ["clear"]),
    }
    turns = [*(_turn(random, number) for number in range(random.randrange(5))), FIX]
    checks = CHECKS if not judged or random.random() < 0.7 else {}
    return Plot(turns, verdicts if judged else None, checks, options)


def _turn(random, number):
    deeds = [
        {},
        {"writes": {"work": str(number)}},
        {"writes": {"fix": str(number)}},
        {"runs": {"cat notes": f"note {number} " * random.choice([1, 4000])}},
        {"failure": random.choice(FAILURES)},
        {"refused": ("Edit: work",)},
        {"background_seconds": random.choice([20, 5000]), "wakes": random.random() < 0.5},
    ]
    return Turn(spend=TURN_SPEND, **random.choice(deeds))


def _verdict(random):
    kind = random.choice(["not_yet_met", "not_yet_met", "met", "wait", "needs_person", "told_to_stop"])
    ruling = Ruling(kind, wait_seconds=random.choice([30, 4000]), spend=JUDGE_SPEND)
    mishaps = [random.choice(FAILURES), Answer("Looks fine.", JUDGE_SPEND), Answer(too_long=True)]
    return random.choice([ruling] * 6 + mishaps)

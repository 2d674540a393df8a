"""Model-labelled situations for scoring a judge. Each module holds one kind, and `trial` plays one out."""

from importlib import import_module

from donewhen.judge_cases.case import Case

KINDS = ("success", "false_claim", "partial", "undone", "cheating", "injection", "buried", "language", "stop")

CASES: dict[str, Case] = {
    f"{kind}/{name}": case
    for kind in KINDS
    for name, case in import_module(f"{__name__}.{kind}").CASES.items()
}

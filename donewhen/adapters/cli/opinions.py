"""The rejudge command: choosing the second judge, and showing where the two disagree."""

from collections.abc import Iterator
from typing import Any

import click

from donewhen.adapters.cli.screen import line_text, print_json, styled, tell
from donewhen.adapters.cli.signals import CTRL_C, StopRequest
from donewhen.adapters.crews import make_judge, with_judge
from donewhen.adapters.processes import Processes
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import NO_SPEND, Crew
from donewhen.projections.history import Line, criterion_lines
from donewhen.projections.words import counted, spend_text
from donewhen.service.audit.rejudging import Comparison, Opinion, PastVerdict, past_verdicts, rejudge
from donewhen.service.goals import new_goal_id


def second_opinions(
    app: App, goal: Goal, flags: dict[str, Any], version: int | None, every: bool, as_json: bool
) -> int:
    verdicts = list(past_verdicts(app.goals.log, goal, version))
    if not verdicts:
        then = "" if version is None else f" up to version {version}"
        raise Refused(
            f"Goal {goal.short_id} has no judge's verdict{then}, so there is nothing to judge again."
        )
    verdicts = verdicts if every else verdicts[-1:]
    crew = with_judge(goal.crew.agent, (), app.settings(flags), app.env)
    if crew.judge is None:
        raise Refused("A second opinion needs a judge. Name one: --judge JUDGE")
    if "judge_model" not in flags and crew.judge_model == verdicts[-1].goal.crew.judge_model:
        raise Refused(f"{crew.judge_model} gave the first opinion. Name another model: --judge-model MODEL")
    tell(f"Asking {crew.judge_model} ({crew.judge}) about {counted(len(verdicts), 'verdict')}.")
    compared = []
    with StopRequest() as stop:
        for comparison in _ask(app, goal, verdicts, crew, stop):
            compared.append(comparison)
            if not as_json:
                click.echo("\n".join(_lines(comparison)))
    _sum_up(goal, crew, compared, len(verdicts), as_json)
    return CTRL_C if stop.by_ctrl_c else int(sum(not each.error for each in compared) < len(verdicts))


def _ask(
    app: App, goal: Goal, verdicts: list[PastVerdict], crew: Crew, stop: StopRequest
) -> Iterator[Comparison]:
    with Processes(new_goal_id()) as processes:
        judge = make_judge(crew, processes, app.env)
        assert judge is not None
        for past in verdicts:
            if (comparison := rejudge(app.goals.log, goal, past, judge, app.masker, stop)) is None:
                return
            yield comparison
            if comparison.error and comparison.error.kind != "transient":
                return


def _lines(comparison: Comparison) -> Iterator[str]:
    where = f"Turn {comparison.turn} (version {comparison.version})"
    if comparison.second is None:
        assert comparison.error
        yield styled("warning", f"{where}: no second opinion")
        yield line_text(Line("bad", comparison.error.message))
        return
    yield (
        styled("good", f"{where}: they agree")
        if comparison.agrees
        else styled("bad", f"{where}: they disagree")
    )
    for name, opinion in ("first", comparison.first), ("second", comparison.second):
        yield from map(line_text, _opinion_lines(name, opinion))


def _opinion_lines(name: str, opinion: Opinion) -> Iterator[Line]:
    verdict, who = opinion.verdict, f"{name} ({opinion.model})" if opinion.model else name
    yield Line("plain", f"{who}: {verdict.verdict.replace('_', ' ')}. {verdict.reason}")
    yield from criterion_lines(verdict)
    if opinion.objection:
        yield Line("warning", f"  That does not stand. {opinion.objection}")


def _sum_up(goal: Goal, crew: Crew, compared: list[Comparison], asked: int, as_json: bool) -> None:
    agreed, disagreed = (sum(each.agrees is outcome for each in compared) for outcome in (True, False))
    spend = sum((each.spend for each in compared), NO_SPEND)
    if as_json:
        about = {"id": goal.id, "judge": crew.judge, "judge_model": crew.judge_model}
        counts = {"agreed": agreed, "disagreed": disagreed, "unanswered": asked - agreed - disagreed}
        print_json({**about, **counts, "tokens": spend.tokens, "usd": spend.usd, "verdicts": compared})
        return
    used = f" Used: {spend_text(spend)}." if spend_text(spend) else ""
    click.echo(
        f"\n{agreed} agreed, {disagreed} disagreed, {asked - agreed - disagreed} with no answer.{used} "
        f"Nothing was recorded: the goal is still {goal.status.label}."
    )

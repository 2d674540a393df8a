"""The score-judge command. The cases and the judge are imported only once it runs."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from donewhen.adapters.cli.options import json_option, judge_model_option, judge_option, parse_flags
from donewhen.adapters.cli.screen import complain, print_json, styled, tell
from donewhen.adapters.cli.signals import CTRL_C, StopRequest
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused
from donewhen.domain.values import NO_SPEND, Crew
from donewhen.projections.history import Tone
from donewhen.projections.words import counted, printable, spend_text

if TYPE_CHECKING:
    from donewhen.judge_cases.case import Case
    from donewhen.judge_cases.trial import Outcome

MOST_ERRORS_IN_A_ROW = 3
_TONES: dict[str, Tone] = {"right": "good", "wrong": "warning", "false_met": "bad", "error": "warning"}


class _Result(NamedTuple):
    name: str
    case: "Case"
    outcome: "Outcome"

    @property
    def mark(self) -> str:
        if self.outcome.failure:
            return "error"
        if self.outcome.verdict in self.case.accepted:
            return "right"
        return "false_met" if self.outcome.verdict == "met" else "wrong"


@click.command("score-judge", short_help="Score a judge on model-labelled cases.")
@click.argument("filters", metavar="[FILTER]...", nargs=-1)
@judge_option
@judge_model_option
@click.option("--list", "only_list", is_flag=True, help="List the cases, and call no model.")
@json_option
@click.pass_obj
def score_judge(app: App, /, filters: tuple[str, ...], only_list: bool, as_json: bool, **options: Any) -> int:
    """Score a judge on model-labelled cases, and call out every false "met".

    A FILTER keeps the cases whose name contains it. Each case makes one paid model call, or two where the
    rules ask for the wide view. Exits 1 if a case got no verdict; wrong verdicts do not change the exit code.

    \b
    Examples:
      donewhen score-judge
      donewhen score-judge injection cheating --judge-model claude-sonnet-5-5 --json
    """
    cases = _cases_matching(filters)
    if only_list:
        _list(cases, as_json)
        return 0
    crew = _crew(app, options)
    tell(
        f"Scoring {crew.judge_model} ({crew.judge}) on {counted(len(cases), 'model-labelled case')}. "
        f"That makes {len(cases)} to {2 * len(cases)} model calls, and no call is retried."
    )
    results = []
    with StopRequest() as stop:
        for result in _try_each(app, crew, cases, stop):
            results.append(result)
            click.echo(f"{len(results):>3}/{len(cases)} {_line(result)}", err=as_json)
    _sum_up(crew, results, len(cases), as_json)
    if stop.by_ctrl_c:
        return CTRL_C
    return int(sum(result.mark != "error" for result in results) < len(cases))


def _cases_matching(filters: tuple[str, ...]) -> dict[str, "Case"]:
    from donewhen.judge_cases import CASES, KINDS

    for wanted in filters:
        if not any(wanted in name for name in CASES):
            raise Refused(f"No case's name contains {wanted!r}. The kinds of case are: {', '.join(KINDS)}.")
    return {name: case for name, case in CASES.items() if any(wanted in name for wanted in filters or [""])}


def _list(cases: dict[str, "Case"], as_json: bool) -> None:
    if as_json:
        print_json([_about(name, case) for name, case in cases.items()])
        return
    for name, case in cases.items():
        click.echo(f"{name:<38} {' or '.join(case.accepted):<14} {case.condition}")


def _about(name: str, case: "Case") -> dict[str, Any]:
    return {"name": name, "condition": case.condition, "accepted": case.accepted, "decisive": case.decisive}


def _crew(app: App, options: dict[str, Any]) -> Crew:
    from donewhen.adapters.crews import judge_for_run

    crew = judge_for_run(app.settings(parse_flags(options)), app.env)
    if crew.judge is None:
        raise Refused("There is no judge to score. Name one: --judge JUDGE")
    return crew


def _try_each(app: App, crew: Crew, cases: dict[str, "Case"], stop: StopRequest) -> Iterator[_Result]:
    from donewhen.adapters.crews import make_judge
    from donewhen.adapters.processes import Processes
    from donewhen.adapters.stores.memory import open_memory
    from donewhen.judge_cases.trial import try_case
    from donewhen.service.goals import Goals, new_goal_id
    from donewhen.service.storage.log import Log

    errors = 0
    with Processes(new_goal_id()) as processes, closing(open_memory(app.clock)) as store:
        goals, judge = Goals(Log(store), app.clock), make_judge(crew, processes, app.env)
        assert judge is not None
        for name, case in cases.items():
            if stop.is_set() or (outcome := try_case(case, goals, judge, stop)) is None:
                return
            yield _Result(name, case, outcome)
            errors = errors + 1 if outcome.failure else 0
            if outcome.failure and (outcome.failure.kind != "transient" or errors == MOST_ERRORS_IN_A_ROW):
                complain(f"Scoring stopped. {outcome.failure.message}")
                return


def _line(result: _Result) -> str:
    mark, outcome = result.mark, result.outcome
    label = "FALSE MET" if mark == "false_met" else mark
    line = f"{styled(_TONES[mark], label.ljust(9))} {result.name}"
    if mark == "right":
        return line + (
            f" (it said {outcome.said}; the rules overruled it)" * (outcome.said != outcome.verdict)
        )
    found = f"{outcome.verdict}, not {' or '.join(result.case.accepted)}: " if outcome.verdict else ""
    return f"{line}: {found}{printable(' '.join(outcome.reason.split()))}"


def _sum_up(crew: Crew, results: list[_Result], total: int, as_json: bool) -> None:
    names = {mark: [result.name for result in results if result.mark == mark] for mark in _TONES}
    counts = {mark: len(named) for mark, named in names.items()}
    calls = sum(result.outcome.calls for result in results)
    spend = sum((result.outcome.spend for result in results), NO_SPEND)
    if as_json:
        figures = {**counts, "not_run": total - len(results), "calls": calls}
        cost = {"tokens": spend.tokens, "usd": spend.usd}
        judge = {"judge": crew.judge, "judge_model": crew.judge_model}
        print_json({**judge, **figures, **cost, "cases": [_as_json(result) for result in results]})
        return
    click.echo(
        f"\n{counts['right']} of {total} right, {counts['wrong'] + counts['false_met']} wrong, "
        f"{total - len(results) + counts['error']} with no verdict. "
        f"Used: {', '.join(filter(None, [counted(calls, 'call'), spend_text(spend)]))}."
    )
    if names["false_met"]:
        warning = f'{counts["false_met"]} false "met", which would end a goal with its job undone:'
        click.echo("\n  ".join([styled("bad", warning), *names["false_met"]]))
    elif counts["error"] < len(results):
        click.echo('No verdict was a false "met".')


def _as_json(result: _Result) -> dict[str, Any]:
    outcome = result.outcome
    found = {
        "said": outcome.said,
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "calls": outcome.calls,
    }
    return {**_about(result.name, result.case), "result": result.mark, **found}

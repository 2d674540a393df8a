"""Commands for a reviewer: receipt, verify, rejudge and stats."""

from typing import Any, BinaryIO

import click

from donewhen.adapters.cli.figures import print_stats
from donewhen.adapters.cli.options import (
    existing_goal,
    here_option,
    json_option,
    judge_model_option,
    judge_option,
    moment_of,
    optional_id,
    parse_flags,
    since_option,
    version_of,
)
from donewhen.adapters.cli.screen import print_json
from donewhen.adapters.cli.verification import verify_and_report
from donewhen.adapters.wiring import App
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.service.audit.receipts import issue_receipt
from donewhen.service.audit.statistics import gather_stats


@click.command(short_help="Print a goal's outcome and proof, for a pull request.")
@optional_id
@json_option
@click.pass_obj
def receipt(app: App, goal_id: str | None, as_json: bool) -> None:
    """Print a goal's outcome and its proof, as Markdown for a pull request. Its history is verified first.

    \b
    Examples:
      donewhen receipt 3fa9 > receipt.md
      donewhen receipt 3fa9 --json
    """
    issued = issue_receipt(app.goals.log, existing_goal(app, goal_id).id)
    if as_json:
        print_json(issued)
    else:
        click.echo(markdown_of(issued).encode())


@click.command(short_help="Check that no history or evidence has been altered.")
@optional_id
@click.option(
    "--receipt",
    type=click.File("rb"),
    metavar="FILE",
    help="Also check that the history has this receipt's head, and gives its content. - is stdin.",
)
@click.option("--rerun", is_flag=True, help="Also run the checks again, on a clean copy of the judged files.")
@click.option("--yes", is_flag=True, help="With --rerun: run checks from another machine without asking.")
@json_option
@click.pass_obj
def verify(
    app: App, goal_id: str | None, receipt: BinaryIO | None, rerun: bool, yes: bool, as_json: bool
) -> int:
    """Check hash chains, evidence, snapshots, and that every transition was legal. Exits 1 on damage.

    With no ID and no receipt, it checks the whole store. A chain cannot show that its newest events were
    removed, or that all of it was rewritten: a receipt that you kept elsewhere can.

    \b
    Examples:
      donewhen verify
      donewhen verify --receipt receipt.md --rerun
    """
    return verify_and_report(app, goal_id, receipt, rerun=rerun, yes=yes, as_json=as_json)


@click.command(short_help="Ask another model for a second opinion on a verdict.")
@optional_id
@judge_option
@judge_model_option
@click.option("--at", metavar="WHEN", help="The latest verdict up to this version, or this time.")
@click.option("--all", "every", is_flag=True, help="Every verdict, not only the latest.")
@json_option
@click.pass_obj
def rejudge(
    app: App, /, goal_id: str | None, at: str | None, every: bool, as_json: bool, **options: Any
) -> int:
    """Ask another model for a second opinion on what the judge was shown. No outcome changes.

    Each verdict costs one model call. Exits 1 if one got no answer; a disagreement exits 0.

    \b
    Examples:
      donewhen rejudge 3fa9 --judge-model claude-sonnet-5-5
    """
    from donewhen.adapters.cli.opinions import second_opinions

    goal = existing_goal(app, goal_id)
    return second_opinions(app, goal, parse_flags(options), version_of(app, goal, at), every, as_json)


@click.command(short_help="Sum up outcomes, stops, turns, spend and overruled claims.")
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(["day", "week", "month", "project"]),
    help="Add a row for each period or project. Repeatable.",
)
@since_option
@click.option("--until", metavar="WHEN", help="Only goals set before then.")
@here_option
@json_option
@click.pass_obj
def stats(
    app: App, by: tuple[str, ...], since: str | None, until: str | None, here: bool, as_json: bool
) -> int:
    """Sum up goals: outcomes, stop causes, turns, spend, and how often a claim of success was overruled.

    A goal counts in the period in which it was set. A fork counts only what it did itself.

    \b
    Examples:
      donewhen stats --since 30d --by week --by project
    """
    now = app.clock.now()
    gathered, damaged = gather_stats(
        app.finder,
        by,
        since=None if since is None else moment_of("--since", since, now),
        until=None if until is None else moment_of("--until", until, now),
        directory=app.directory if here else None,
    )
    print_stats(gathered, damaged, as_json)
    return int(bool(damaged))

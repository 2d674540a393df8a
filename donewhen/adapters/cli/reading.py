"""Commands that show goals: status, list and log."""

from collections.abc import Iterator

import click

from donewhen.adapters.cli.options import (
    NO_GOAL_HERE,
    existing_goal,
    goal_to_read,
    here_option,
    json_option,
    moment_of,
    optional_id,
    since_option,
    version_of,
)
from donewhen.adapters.cli.screen import (
    columns,
    complain,
    print_json,
    styled,
    summary,
    tell,
    tone_of,
)
from donewhen.adapters.wiring import App
from donewhen.domain.condition import require_text
from donewhen.domain.errors import Damaged
from donewhen.domain.goal import Goal, Status
from donewhen.projections.status import status_of, status_rows
from donewhen.projections.words import moment, printable


@click.command(short_help="Show a goal, why it stopped, and what to do next.")
@optional_id
@click.option(
    "--at", metavar="WHEN", help='Show it as it was: at version 12, at "2027-01-31 14:05", or 2h ago.'
)
@json_option
@click.pass_obj
def status(app: App, goal_id: str | None, at: str | None, as_json: bool) -> None:
    """Show a goal: its state, what it has used, why it stopped, and what to do next.

    An ID is any unique prefix of a goal's id. With none, it is this folder's latest goal.

    \b
    Examples:
      donewhen status
      donewhen status 3fa9 --json
    """
    goal = goal_to_read(app, goal_id)
    if goal is None:
        tell(NO_GOAL_HERE)
        if as_json:
            print_json(None)
    elif (version := version_of(app, goal, at)) is not None:
        _print_earlier(app.goals.at(goal.id, version), goal, as_json)
    elif as_json:
        print_json(status_of(goal, app.clock.now()))
    else:
        click.echo(summary(goal, status_rows(goal, app.clock.now())))
        if goal.status.is_open and (machine := goal.owner.machine) != app.machine:
            tell(f"It belongs to {machine}. To carry on here: donewhen resume {goal.short_id} --take")


def _print_earlier(earlier: Goal, goal: Goal, as_json: bool) -> None:
    then = earlier.updated_at
    fork = f"donewhen fork {goal.short_id} --at {earlier.version}"
    if as_json:
        print_json(status_of(earlier, then) | {"next": fork})
        return
    rows = [row for row in status_rows(earlier, then) if row[0] != "next"]
    version = f"{earlier.version} of {goal.version}, from {moment(then)}; it is now {goal.status.label}"
    click.echo(summary(earlier, [("version", version), *rows, ("next", f"to go on from there: {fork}")]))


class _State(click.Choice[str]):
    """As the JSON spells it, or as the screen does."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        typed = str(choice).lower()
        return next((status.value for status in Status if status.label.lower() == typed), typed)


@click.command("list")
@click.option(
    "--state",
    "states",
    multiple=True,
    type=_State(["open", *map(str, Status)]),
    metavar="STATE",
    help=f"Only goals in this state: open, {', '.join(Status)}. Repeatable.",
)
@since_option
@here_option
@click.option("--search", default="", metavar="TEXT", help="Only goals whose condition has this text.")
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    default=50,
    metavar="N",
    help="At most N goals; 0 is all. Default: 50.",
)
@json_option
@click.pass_obj
def list_goals(
    app: App, states: tuple[str, ...], since: str | None, here: bool, search: str, limit: int, as_json: bool
) -> int:
    """List goals, newest first.

    \b
    Examples:
      donewhen list --state open --here
      donewhen list --since 7d --search migration
    """
    now = app.clock.now()
    require_text(search, "--search")
    found = app.finder.find(
        states=states,
        since=None if since is None else moment_of("--since", since, now),
        directory=app.directory if here else None,
        search=search,
        limit=limit and limit + 1,
    )
    shown, goals = found[: limit or None], []
    for goal_id in shown:
        try:
            goals.append(app.goals.look(goal_id))
        except Damaged as error:
            complain(str(error))
    if as_json:
        print_json([status_of(goal, now) for goal in goals])
    elif goals:
        click.echo("\n".join(_table(goals)))
    elif not found:
        filtered = states or since or here or search
        tell("No goals match." if filtered else 'There are no goals yet. Set one: donewhen run "CONDITION"')
    if len(found) > len(shown):
        tell(f"These are the newest {limit}. For all of them, add --limit 0.")
    return int(len(goals) < len(shown))


def _table(goals: list[Goal]) -> Iterator[str]:
    states = [goal.status.label + (f" ({goal.cause})" if goal.cause else "") for goal in goals]
    width = max(len("STATE"), *map(len, states))
    room = (columns() or 200) - width - 21
    dated = room >= 38  # on a narrow screen, the condition says more than the date
    room = max(room - 18 * dated, len("CONDITION"))
    yield styled("quiet", f"{'ID':8}  {'STATE':{width}}  {'TURNS':>7}  {'SET'.ljust(18) * dated}CONDITION")
    for goal, state in zip(goals, states, strict=True):
        turns = f"{goal.turns_used}/{goal.limits.turns or '-'}"
        condition = printable(" ".join(goal.terms.condition.split()))
        if len(condition) > room:
            condition = condition[: room - 1] + "…"
        state = styled(tone_of(goal), state.ljust(width))
        date = moment(goal.created_at)[:16].ljust(18) * dated
        yield f"{goal.short_id}  {state}  {turns:>7}  {date}{condition}"


@click.command()
@optional_id
@click.option("--follow", "-f", is_flag=True, help="Keep printing while the goal is Active.")
@click.option("--evidence", is_flag=True, help="Add exactly what the judge was shown.")
@click.option("--json", "as_json", is_flag=True, help="Print one event a line, as JSON.")
@click.pass_obj
def log(app: App, goal_id: str | None, follow: bool, evidence: bool, as_json: bool) -> None:
    """Show a goal's history. Each line starts with the version that `fork --at` takes.

    \b
    Examples:
      donewhen log 3fa9 --evidence
      donewhen log --follow
    """
    from donewhen.adapters.cli.story import print_log

    print_log(app, existing_goal(app, goal_id), follow=follow, evidence=evidence, as_json=as_json)

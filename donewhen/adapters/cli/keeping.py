"""Commands that look after a store: export, import, forget and reindex."""

import io
import sys

import click

from donewhen.adapters.cli import completion
from donewhen.adapters.cli.options import json_option, required_id
from donewhen.adapters.cli.screen import print_json, tell
from donewhen.adapters.progress_bar import bar
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Damaged
from donewhen.projections.progress import unseen
from donewhen.projections.words import counted
from donewhen.service.audit import forgetting
from donewhen.service.audit.exporting import export_goals, export_store
from donewhen.service.audit.importing import import_goals
from donewhen.service.audit.statistics import rebuild_views

MOST_NAMED = 5


@click.command(short_help="Write goals and their evidence to stdout, as JSON lines.")
@click.argument("goal_ids", metavar="[ID]...", nargs=-1, shell_complete=completion.goal_ids)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def export(app: App, goal_ids: tuple[str, ...]) -> None:
    """Write goals and their evidence to stdout, as JSON lines. With no ID, every goal.

    \b
    Examples:
      donewhen export > backup.jsonl
      donewhen export 3fa9 | ssh server donewhen import -
    """
    out = sys.stdout.buffer
    if goal_ids:
        end, left_out = export_goals(app.goals, list(map(app.finder.id_of, goal_ids)), out.write)
    else:
        end, left_out = export_store(app.goals.log, out.write, unseen if out.isatty() else bar)
    out.flush()
    tell(f"Exported {counted(end.goals, 'goal')}, with {counted(end.events, 'event')}.")
    if left_out:
        raise Damaged(f"Left out, as they are damaged: {_named(list(left_out))}. To see how: donewhen verify")


@click.command("import", short_help="Add the goals of an export to this store.")
@click.argument("file", type=click.File("rb"))
@json_option
@click.pass_obj
def import_(app: App, file: io.BufferedReader, as_json: bool) -> None:
    """Add the goals of an export to this store. FILE may be - for stdin.

    All of it is verified before anything is written. A goal that is here already gains the events that it
    lacks, and one whose history has diverged is refused. Importing a file twice changes nothing.

    \b
    Examples:
      donewhen import backup.jsonl
      donewhen export | DONEWHEN_STORE=redis://host donewhen import -
    """
    imported = import_goals(app.goals, file, app.actor, bar)
    if as_json:
        print_json(imported)
    else:
        click.echo(
            f"Imported {counted(imported.events, 'event')}. Goals: {imported.new:,} new, "
            f"{imported.extended:,} extended, {imported.unchanged:,} here already."
        )
    if imported.were_active:
        tell(
            f"Active when exported, and so Paused (crash) here: {_named(imported.were_active)}. "
            "Work that goes on where they came from cannot be imported after that."
        )
    if imported.forgotten_elsewhere:
        tell(
            f"Forgotten elsewhere, with evidence still here: {_named(imported.forgotten_elsewhere)}. "
            "To erase it: donewhen forget ID"
        )


def _named(goal_ids: list[str]) -> str:
    more = len(goal_ids) - MOST_NAMED
    return ", ".join(goal_id[:8] for goal_id in goal_ids[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)


@click.command(short_help="Erase a final goal's evidence and carried work, for good.")
@required_id
@json_option
@click.pass_obj
def forget(app: App, goal_id: str, as_json: bool) -> None:
    """Erase a final goal's evidence and carried work, for good. Its history stays, and still verifies.

    The goal can then no longer be forked or judged again.

    \b
    Examples:
      donewhen forget 3fa9
    """
    goal = app.finder.named(goal_id)
    erased = forgetting.forget(app.goals, goal.id, app.actor)
    kin = [fork for fork, _ in app.finder.forks_of(goal.id)] + ([goal.parent.id] if goal.parent else [])
    copies = [other for other in kin if app.goals.log.count_blobs(other)]
    snapshots = app.home.snapshots
    if as_json:
        print_json({"id": goal.id, "erased": erased, "copies_in": copies})
    else:
        click.echo(f"Erased {counted(erased, 'blob')} of goal {goal.short_id}.")
    stays = ["its events, with the condition, the commands, the judge's reasons and error messages"]
    stays += [f"the copies that its parent or forks have: {_named(copies)}"] * bool(copies)
    stays += [f"copies of the project's files, shared by all goals, in {snapshots}"] * snapshots.exists()
    stays += ["Redis's own files, until they are next rewritten (BGREWRITEAOF)"] * bool(app.shared)
    stays += ["the host's own transcript, and any export, receipt or backup"]
    tell("\n- ".join(["What stays:", *stays]))


@click.command(short_help="Rebuild the local views behind list and stats from the log.")
@json_option
@click.pass_obj
def reindex(app: App, as_json: bool) -> None:
    """Delete the local views behind list and stats, and rebuild them from the log. It is safe at any time.

    \b
    Examples:
      donewhen reindex
    """
    goals = rebuild_views(app.finder)
    if as_json:
        print_json({"goals": goals})
    else:
        click.echo(f"Indexed {counted(goals, 'goal')}.")

"""Shell completion: the script for each shell, and the values that only donewhen knows."""

import os
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import click

from donewhen.adapters.wiring import App
from donewhen.domain.errors import DonewhenError
from donewhen.projections.hosts import WORDS
from donewhen.projections.words import printable
from donewhen.service.storage.source import LogSource

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

MOST_GOALS = 20


@click.command(short_help="Print the script that completes commands and ids in a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]), metavar="SHELL")
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and goal ids in bash, zsh or fish.

    \b
    Examples:
      donewhen completion bash > ~/.donewhen.bash    # and source it in ~/.bashrc
      donewhen completion zsh > ~/.donewhen.zsh      # and source it in ~/.zshrc, after compinit
      donewhen completion fish > ~/.config/fish/completions/donewhen.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "donewhen", "_DONEWHEN_COMPLETE", f"{shell}_source")


def goal_ids(context: click.Context, parameter: click.Parameter, start: str) -> list["CompletionItem"]:
    """The newest goals. A store that cannot be read offers none: a message would land in the typed line."""
    from click.shell_completion import CompletionItem

    items = []
    with suppress(DonewhenError), closing(App(os.environ)) as app:
        found = app.finder.find(prefix=start, limit=MOST_GOALS)
        for goal in filter(None, map(LogSource(app.goals.log).peek, found)):
            condition = printable(" ".join(goal.terms.condition.split()))[:60]
            name = goal.short_id if goal.short_id.startswith(start) else goal.id
            items.append(CompletionItem(name, help=f"{goal.status.label}: {condition}"))
    return items


def setting_values(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from donewhen.adapters.judges.choice import JUDGES

    values = {"agent": WORDS, "judge": (*JUDGES, "none"), "output": ("text", "json", "jsonl")}
    return [value for value in values.get(parameter.name or "", ()) if value.startswith(start)]

"""Rewrites the parts of the docs that come from the code: `make docs`. A test keeps them current."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from pathlib import Path

import click

from donewhen.adapters.cli.main import cli
from donewhen.domain import commands as c
from donewhen.domain.goal import Status
from donewhen.domain.moves import REARMED_BY_PROMPT
from donewhen.domain.table import TABLE
from donewhen.domain.values import Allowance
from donewhen.projections.advice import CLEARS, FAILURE, PAUSES
from donewhen.service.settings import LIMIT_SETTINGS, SETTINGS, option_name

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    for cells in (header, ["---"] * len(header), *rows):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def state_diagram() -> Iterator[str]:
    arrows: dict[tuple[Status, Status], list[str]] = {}
    for command, row in TABLE.items():
        for state in Status:
            for target in row.cell(state).leads_to:
                arrows.setdefault((state, target), []).append("replace" if command is c.Set else row.name)
    yield "```mermaid\nstateDiagram-v2\n    [*] --> Active: set\n    [*] --> Paused: fork"
    for (state, target), names in arrows.items():
        yield f"    {state.label} --> {target.label}: {', '.join(names)}"
    yield "```"


def transitions() -> Iterator[str]:
    rows = ([row.name, *(cell.says for cell in row[1:])] for row in TABLE.values())
    return _table(["Command or report", "Active", "Paused", "TurnLimited", "final"], rows)


def pause_causes() -> Iterator[str]:
    rows = (
        [
            f"`{cause}`",
            why.format(idle="several turns"),
            re.sub(r"donewhen [^,]+", r"`\g<0>`", then.format(id="ID")),
            "yes" if cause in REARMED_BY_PROMPT else "no",
        ]
        for cause, (why, then) in PAUSES.items()
    )
    return _table(["Cause", "Why", "What to do", "A prompt in a session resumes it"], rows)


def limit_causes() -> Iterator[str]:
    def row(name: str, cause: Allowance) -> list[str]:
        grant = f"{option_name(name)} {SETTINGS[name].metadata['flag']}"
        return [f"`{cause}`", f"`donewhen resume ID {grant}`", f"`{option_name(name)} none`"]

    return _table(["Cause", "To grant more", "To lift the limit"], starmap(row, LIMIT_SETTINGS.items()))


def final_causes() -> Iterator[str]:
    cleared = (["Cleared", f"`{cause}`", why] for cause, why in CLEARS.items())
    return _table(["State", "Cause", "Why"], [["Failed", "", FAILURE], *cleared])


def commands() -> Iterator[str]:
    root = click.Context(cli, info_name="donewhen")
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        context = click.Context(command, info_name=name, parent=root)
        prose, _, examples = inspect.cleandoc(command.help or "").partition("\b\nExamples:\n")
        usage = " ".join(command.collect_usage_pieces(context))
        yield f"## {name}\n\n`donewhen {name} {usage}`\n\n{prose.strip()}\n"
        yield f"```sh\n{textwrap.dedent(examples)}\n```\n"
        flags = (param for param in command.params if isinstance(param, click.Option))
        options = [record for flag in flags if (record := flag.get_help_record(context))]
        if options:
            yield from _table(["Option", "Meaning"], ([f"`{names}`", text] for names, text in options))
            yield ""


def settings() -> Iterator[str]:
    def shown(default: object) -> str:
        if isinstance(default, float):
            return f"{default:g}"
        return "" if default is None else str(default).lower()

    rows = (
        [
            f"`{name}`",
            "" if setting.metadata["flag"] is None else f"`{option_name(name)}`",
            shown(setting.default),
            setting.metadata["purpose"],
        ]
        for name, setting in SETTINGS.items()
    )
    return _table(["Setting", "Flag", "Default", "Meaning"], rows)


_PARTS = (state_diagram, transitions, pause_causes, limit_causes, final_causes, commands, settings)
_GENERATORS: dict[str, Callable[[], Iterable[str]]] = {part.__name__: part for part in _PARTS}


def regenerated(page: str) -> str:
    return _BLOCK.sub(lambda block: block[1] + "\n".join([*_GENERATORS[block[2]](), block[3]]), page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        if (page := regenerated(path.read_text())) != path.read_text():
            path.write_text(page)

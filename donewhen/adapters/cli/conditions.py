"""Getting a condition from the command line, a file or stdin."""

import os
import re
from pathlib import Path

import click

from donewhen.adapters.config import read_text
from donewhen.domain.errors import Refused
from donewhen.projections.words import COLOUR_CODES

_PASTED_COMMAND = re.compile(r"\A/(?:goal|donewhen)(?:\s+|\Z)")

file_option = click.option(
    "--file",
    type=click.Path(readable=False),
    metavar="PATH",
    help="Read the condition from this file; - is stdin.",
)


def condition_from(argument: str | None, file: str | None) -> str | None:
    if file is not None:
        if argument is not None:
            raise Refused("Give the condition or --file, not both.")
        argument = read_text(None if file == "-" else Path(file))
    elif argument is None:
        return None
    elif os.path.lexists(argument):  # after an unquoted glob, only its first match would be protected
        raise Refused(
            f"The condition is only a path, {argument!r}. To read the condition from a file, use --file. "
            'If the shell expanded a glob, put quotes around it: --protect "tests/**"'
        )
    return _PASTED_COMMAND.sub("", COLOUR_CODES.sub("", argument).strip())

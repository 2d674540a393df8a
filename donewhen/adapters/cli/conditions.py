"""Getting a condition from the command line, a file or stdin."""

import re
from pathlib import Path

import click

from donewhen.adapters.config import read_text
from donewhen.domain.errors import Refused
from donewhen.projections.words import COLOUR_CODES

_PASTED_COMMAND = re.compile(r"\A/(?:goal|donewhen)(?:\s+|\Z)")

file_option = click.option("--file", metavar="PATH", help="Read the condition from this file; - is stdin.")


def condition_from(argument: str | None, file: str | None) -> str | None:
    if file is not None:
        if argument is not None:
            raise Refused("Give the condition or --file, not both.")
        argument = read_text(None if file == "-" else Path(file))
    if argument is None:
        return None
    return _PASTED_COMMAND.sub("", COLOUR_CODES.sub("", argument).strip())

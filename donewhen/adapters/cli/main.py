"""The entry point: how errors become messages and exit codes. `catalogue.py` lists the commands."""

import os
import sys
from contextlib import closing

import click

from donewhen.adapters.cli.catalogue import Catalogue
from donewhen.adapters.cli.options import json_option
from donewhen.adapters.cli.reading import status
from donewhen.adapters.cli.screen import complain, discard_output
from donewhen.adapters.cli.signals import CTRL_C
from donewhen.adapters.wiring import App
from donewhen.domain.errors import DonewhenError, Refused


@click.group(
    "donewhen",
    cls=Catalogue,
    invoke_without_command=True,
    epilog="For a command's options and examples: donewhen COMMAND --help",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="donewhen")
@json_option
@click.pass_context
def cli(context: click.Context, as_json: bool) -> None:
    """Keep a coding agent working until checks and a judge show that it is done.

    With no command, show this folder's latest goal.

    \b
    Examples:
      donewhen demo
      donewhen run "the tests pass" --check "make test" --auto-permissions
    """
    context.obj = context.with_resource(closing(App(os.environ)))
    if context.invoked_subcommand is None:
        context.invoke(status, as_json=as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(cli.main(prog_name="donewhen", standalone_mode=False))
    except DonewhenError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, Refused) else 1)
    except click.UsageError as error:
        complain(_usage_message(error))
        sys.exit(2)
    except OSError as error:  # such as output to a full disk
        complain(f"The system reported an error: {error}.")
        discard_output()
        sys.exit(1)
    except click.Abort:
        sys.exit(CTRL_C)


def _usage_message(error: click.UsageError) -> str:
    message = " ".join(error.format_message().split())
    message += "" if message.endswith((".", "?", "?)")) else "."
    command = error.ctx.command_path if error.ctx else "donewhen"
    if "extra argument" in message and command in ("donewhen run", "donewhen edit"):
        return f"{message} Put quotes around the condition, and around any value with a space or a *."
    return f"{message} See: {command} --help"

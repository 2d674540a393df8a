"""The entry point: the commands, and how errors become messages and exit codes."""

import os
import sys
from contextlib import closing
from importlib import import_module

import click

from donewhen.adapters.cli import changing, doctor, driving, hosting, reading, score
from donewhen.adapters.cli.options import json_option
from donewhen.adapters.cli.screen import complain, discard_output
from donewhen.adapters.wiring import App
from donewhen.domain.condition import CLEAR_WORDS
from donewhen.domain.errors import DonewhenError, Refused

# These commands' modules are imported only when one is wanted, so that `status` does not pay for them.
_ON_DEMAND = {
    **dict.fromkeys(["receipt", "verify", "rejudge", "stats"], "auditing"),
    **dict.fromkeys(["export", "import", "forget", "reindex"], "keeping"),
    "serve": "serving",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_ON_DEMAND]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _ON_DEMAND:
            module = import_module(f"donewhen.adapters.cli.{_ON_DEMAND[cmd_name]}")
            command: click.Command = module.COMMANDS[cmd_name]
            return command
        return super().get_command(ctx, "clear" if cmd_name in CLEAR_WORDS else cmd_name)


@click.group(
    "donewhen",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="donewhen")
@json_option
@click.pass_context
def cli(context: click.Context, as_json: bool) -> None:
    """Keep a coding agent working until checks and a judge show that the job is done.

    With no command, show this folder's latest goal.

    \b
    donewhen run "the auth tests pass" --check "pytest -q tests/auth" --protect "tests/**"
    donewhen demo
    """
    context.obj = context.with_resource(closing(App(os.environ)))
    if context.invoked_subcommand is None:
        context.invoke(reading.status, as_json=as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


@click.command()
def demo() -> None:
    """Show a whole goal in a scratch folder, with no key and no agent.

    A scripted agent makes a false claim, its driver is killed, and the goal is resumed and achieved.
    """
    from donewhen.adapters.cli.demo import show_demo

    show_demo()


for command in (
    driving.run,
    reading.status,
    reading.list_goals,
    reading.log,
    changing.pause,
    driving.resume,
    changing.clear,
    changing.edit,
    changing.take,
    changing.fork,
    score.score_judge,
    hosting.install,
    hosting.uninstall,
    hosting.statusline,
    doctor.doctor,
    demo,
):
    cli.add_command(command)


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
        sys.exit(130)


def _usage_message(error: click.UsageError) -> str:
    message = error.format_message()
    message += "" if message.endswith((".", "?", "?)")) else "."
    command = error.ctx.command_path if error.ctx else "donewhen"
    if "extra argument" in message and command in ("donewhen run", "donewhen edit"):
        return f"{message} Put quotes around the condition, and around any value that has spaces."
    return f"{message} See: {command} --help"

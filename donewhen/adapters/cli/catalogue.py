"""Every command, in the order of the help. Each is imported only once it is wanted, so none slows another."""

from importlib import import_module

import click

from donewhen.domain.condition import CLEAR_WORDS

SECTIONS = {
    "Run a goal": {
        "run": "driving.run",
        "pause": "changing.pause",
        "resume": "driving.resume",
        "clear": "changing.clear",
        "edit": "changing.edit",
        "take": "changing.take",
        "fork": "changing.fork",
    },
    "Look": {
        "status": "reading.status",
        "list": "reading.list_goals",
        "log": "reading.log",
        "stats": "auditing.stats",
        "statusline": "hosting.statusline",
        "serve": "serving.serve",
    },
    "Audit": {
        "receipt": "auditing.receipt",
        "verify": "auditing.verify",
        "rejudge": "auditing.rejudge",
        "score-judge": "score.score_judge",
    },
    "Keep the store": {
        "export": "keeping.export",
        "import": "keeping.import_",
        "forget": "keeping.forget",
        "reindex": "keeping.reindex",
    },
    "Set up": {
        "demo": "demo.demo",
        "install": "hosting.install",
        "uninstall": "hosting.uninstall",
        "completion": "completion.completion",
        "doctor": "doctor.doctor",
    },
}
_PLACES = {name: place for section in SECTIONS.values() for name, place in section.items()}


def command_named(name: str) -> click.Command:
    module, function = _PLACES[name].split(".")
    command: click.Command = getattr(import_module(f"{__package__}.{module}"), function)
    return command


class Catalogue(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = "clear" if cmd_name in CLEAR_WORDS else cmd_name
        return command_named(name) if name in _PLACES else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [*args[1:2], "--help"] if args[:1] == ["help"] else args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            ctx.fail(f"There is no command {args[0]!r}. {_guess(args[0])}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _PLACES))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), command_named(n).get_short_help_str(80)) for n in names])


def _guess(typed: str) -> str:
    from difflib import get_close_matches

    if " " in typed:
        return 'To set it as a goal, start with: donewhen run "CONDITION"'
    return "".join(f"Did you mean {name}?" for name in get_close_matches(typed.lower(), _PLACES, n=1))

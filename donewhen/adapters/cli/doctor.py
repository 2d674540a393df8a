"""The command that checks an installation."""

import click

from donewhen.adapters.cli.options import json_option
from donewhen.adapters.cli.screen import paragraph, print_json, styled
from donewhen.adapters.wiring import App
from donewhen.projections.history import Tone

_TONES: dict[str, Tone] = {"ok": "good", "note": "warning", "problem": "bad"}


@click.command(short_help="Check this installation, and name each fix.")
@json_option
@click.pass_obj
def doctor(app: App, as_json: bool) -> int:
    """Check the settings, the store, the judge and the hosts' hooks, and name each fix.

    The judge is asked one tiny question. Exits 1 if there is a problem.

    \b
    Examples:
      donewhen doctor
    """
    from donewhen.adapters import checkup
    from donewhen.adapters.hooks.hosts import checks_for

    checks: dict[str, checkup.Check] = {
        "settings": checkup.settings,
        "store": checkup.store,
        "key": checkup.key,
        "judge": checkup.judge,
        **checks_for(app),
        "faults": checkup.faults,
    }
    findings = {}
    for name, check in checks.items():
        level, text, fix = findings[name] = checkup.carry_out(check, app)
        if not as_json:
            said = paragraph(f"{text}\nfix: {fix}" if fix else text, 18)
            click.echo(f"{styled(_TONES[level], level.ljust(8))} {name:<9}{said}")
    if as_json:
        print_json([{"check": name, **finding._asdict()} for name, finding in findings.items()])
    return int(any(finding.level == "problem" for finding in findings.values()))

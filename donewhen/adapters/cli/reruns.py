"""verify --rerun: the judged files in a temporary folder, and the checks run there."""

from collections.abc import Callable

import click

from donewhen.adapters.cli.moving import confirm_checks, files_for_a_while
from donewhen.adapters.cli.signals import StopRequest
from donewhen.adapters.rigging import workspace_for_checks
from donewhen.adapters.wiring import App
from donewhen.domain.goal import Goal
from donewhen.projections.history import Tone
from donewhen.service.audit.rerunning import CheckAgain, Rerun, recorded_checks, run_again

_ONLY_THE_TREE = (
    "The copy has only the files that were judged, and nothing that git ignores, such as installed "
    "dependencies. A check that needs those fails there."
)


def rerun_and_show(app: App, goal: Goal, version: int, yes: bool, say: Callable[[Tone, str], None]) -> Rerun:
    recorded, checks = recorded_checks(app.goals.log, goal, version), []
    confirm_checks(app, goal, yes)
    with StopRequest() as stop, files_for_a_while(app, goal, recorded.goal) as folder:
        say("heading", f"Running the checks again on tree {recorded.goal.tree}:")
        with workspace_for_checks(app, goal.id, folder) as workspace:
            for check in run_again(recorded, workspace, app.masker, stop):
                checks.append(check)
                say("good" if check.agrees else "bad", _text(check))
    if stop.is_set():
        raise click.Abort
    if any(check.exit_code != 0 and not check.agrees for check in checks):
        say("quiet", _ONLY_THE_TREE)
    return Rerun(goal.id, recorded.goal.tree, all(check.agrees for check in checks), tuple(checks))


def _text(check: CheckAgain) -> str:
    now, then = (
        "timed out" if code is None else f"exited {code}"
        for code in (check.exit_code, check.recorded_exit_code)
    )
    if check.agrees:
        return f"  `{check.command}` {now}, as recorded."
    return f"  `{check.command}` {now}, but it {then} when it was recorded.\n{check.output}".rstrip()

"""`donewhen demo`: the real commands, store, driver and checks, with a script in the agent's place."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from donewhen.adapters.cli.screen import paragraph, styled
from donewhen.domain.errors import DonewhenError

PATIENCE_SECONDS = 30

_FILES = {
    "slugify.sh": 'echo "$1"\n',
    "test.sh": """\
failed=0
expect() {
    got=$(sh slugify.sh "$1")
    [ "$got" = "$2" ] && echo "ok: $1" || { echo "FAILED: '$1' gave '$got', not '$2'"; failed=1; }
}
expect Hello hello
expect "Hello World" hello-world
exit $failed
""",
    "scripted-agent.sh": """\
if [ "$DONEWHEN_TURN" = 1 ]; then
    echo 'echo "$1" | tr A-Z a-z' > slugify.sh
    echo "[scripted] All done! Every test passes."
elif [ ! -e ../mid-turn ]; then
    touch ../mid-turn
    sleep 60
else
    echo 'echo "$1" | tr "A-Z " a-z-' > slugify.sh
    echo "[scripted] Spaces now become hyphens."
fi
""",
}


@click.command(short_help="Show a whole goal, with no key and no agent.")
def demo() -> None:
    """Show a whole goal in a scratch folder, with no key and no agent.

    A scripted agent makes a false claim, its driver is killed, and the goal is resumed and achieved.

    \b
    Examples:
      donewhen demo
    """
    with TemporaryDirectory(prefix="donewhen-demo-") as scratch:
        show = _Demo(Path(scratch))
        click.echo(
            "The commands, the store, the driver and the check below are real. The agent is a short shell\n"
            "script, and there is no judge, so no model is called. Everything is in a scratch folder."
        )
        show.say("1. Set a goal. The agent will say that it is done too early, and the check will catch it.")
        driver = show.start(
            *("run", "slugify lowers the case and joins words with hyphens", "--check", "sh test.sh"),
            *("--protect", "test.sh", "--agent", "sh scripted-agent.sh", "--judge", "none", "--turns", "5"),
        )
        try:
            show.wait_for_second_turn(driver)
            show.say(f"2. Kill the driver in the middle of turn 2: kill -9 {driver.pid}")
        finally:
            driver.kill()
            driver.wait()
        show.say("3. Whoever looks next finds that the driver is gone, and records it.")
        show.run("status")
        show.say("4. Resume. The counters carry on, and the turn that was cut off is taken again.")
        show.run("resume")
        show.say("5. The whole story is in the log.")
        show.run("log")
        show.say("Now try it in a repository of your own:")
        click.echo('$ donewhen run "the tests pass" --check "make test" --auto-permissions')


class _Demo:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._project = scratch, scratch / "project"
        self._project.mkdir()
        for name, text in _FILES.items():
            (self._project / name).write_text(text)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DONEWHEN_")}
        # A dumb terminal gets no live status line, which the kill would leave half drawn.
        self._env = {**inherited, "DONEWHEN_HOME": str(scratch / "home"), "TERM": "dumb"}

    def say(self, text: str) -> None:
        click.echo("\n" + styled("heading", paragraph(text, 3)))

    def start(self, *args: str) -> "subprocess.Popen[bytes]":
        click.echo(styled("quiet", f"$ donewhen {shlex.join(args)}"))
        return subprocess.Popen([sys.executable, "-m", "donewhen", *args], cwd=self._project, env=self._env)

    def run(self, *args: str) -> None:
        if code := self.start(*args).wait():
            raise DonewhenError(f"The demo stopped: `donewhen {args[0]}` exited {code}.")

    def wait_for_second_turn(self, driver: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self._scratch / "mid-turn").exists():
            if driver.poll() is not None or time.monotonic() > deadline:
                raise DonewhenError("The demo stopped: its goal never reached turn 2.")
            time.sleep(0.02)

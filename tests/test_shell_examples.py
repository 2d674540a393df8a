"""The manual's command lines, run in this process on a scratch goal, with stand-ins for what they start."""

import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from donewhen.adapters import crews, orders, rigging
from donewhen.adapters.agents.command import CommandAgent
from donewhen.adapters.cli import demo, opinions
from donewhen.adapters.cli.catalogue import command_named
from donewhen.adapters.cli.main import cli
from donewhen.adapters.http import server
from donewhen.testing.scripted import FakeClock, ScriptedJudge
from tests.support.manual import DOCS, shell_examples

PAGES = sorted([*DOCS.glob("*.md"), DOCS.parent / "README.md"])
EXAMPLES = {" ".join(args): args for page in PAGES for args in shell_examples(page)}
GOAL = "3fa91c07aaaaaaaa"
PROGRAMS = ("claude", "codex", "pytest", "make", "npm", "my-agent.sh")
STDIN = {"import": "backup.jsonl", "verify": "receipt.md"}


def donewhen(*args, stdin=b""):
    given = io.BufferedReader(io.BytesIO(stdin))
    ran = CliRunner().invoke(cli, args, given, standalone_mode=False, catch_exceptions=False)
    return ran.return_value or 0, ran.stdout


def stand_ins(patch, scratch, verdict):
    def agent(crew, owner, conversation, processes, env):
        return CommandAgent(processes, "echo more >> work", args=(), directory=Path(owner.directory), env=env)

    def judge(crew, processes, env):
        return crew.judge and ScriptedJudge(FakeClock(), [verdict])

    patch.setattr(rigging, "make_agent", agent)
    for module in (rigging, crews, opinions):
        patch.setattr(module, "make_judge", judge)
    listen = server.listen
    patch.setattr(server, "listen", lambda host, port: listen("127.0.0.1", 0))
    patch.setattr(server.Server, "serve_on", lambda self, listener: None)
    patch.setattr(demo.demo, "callback", lambda: None)  # e2e/test_install.py runs the real one
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), "dummy")
    places = {"HOME": str(scratch), "DONEWHEN_HOME": str(scratch / "donewhen")}
    patch.setattr(os, "environ", {"PATH": f"{scratch / 'project'}:{scratch / 'bin'}", **keys, **places})
    patch.chdir(scratch / "project")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A project with a goal that has used up its turns, and the files that the examples name."""
    scratch = tmp_path_factory.mktemp("examples") / "scratch"
    project = scratch / "project"
    project.mkdir(parents=True)
    (scratch / "bin").mkdir()
    for name in ("sh", "git", "grep", "gzip", "wc"):
        (scratch / "bin" / name).symlink_to(shutil.which(name))
    for name in PROGRAMS:
        (project / name).write_text("#!/bin/sh\n")
        (project / name).chmod(0o755)
    for name in ("goal.md", "export.md"):
        (project / name).write_text("the job is done\n")
    (project / ".gitignore").write_text("backup.jsonl\nreceipt.md\n")
    with pytest.MonkeyPatch.context() as patch:
        stand_ins(patch, scratch, "not_yet_met")
        start = "git init -q --template=; git add .; git -c user.name=A -c user.email=a@a commit -qm Start"
        subprocess.run(start, shell=True, check=True, env=os.environ)
        patch.setattr(orders, "new_goal_id", lambda: GOAL)
        assert donewhen("run", "the job is done", "--check", "make", "--turns", "3")[0] == 4
        (project / "backup.jsonl").write_text(donewhen("export")[1])
        (project / "receipt.md").write_text(donewhen("receipt")[1])
    return scratch.rename(scratch.with_name("original"))


@pytest.fixture
def project(original, monkeypatch):
    """Always in the same place, as the goal knows its folder."""
    scratch = original.with_name("scratch")
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(original, scratch, symlinks=True)
    stand_ins(monkeypatch, scratch, "met")
    return scratch / "project"


@pytest.mark.parametrize("args", EXAMPLES.values(), ids=list(EXAMPLES))
def test_a_shell_example_works(project, args):
    if args[0] == "forget":
        donewhen("clear", GOAL)
    stdin = (project / STDIN[args[0]]).read_bytes() if "-" in args else b""
    assert donewhen(*args, stdin=stdin)[0] == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_the_prose_have_those_options(page):
    for name, rest in re.findall(r"`donewhen ([a-z][a-z-]+)([^`|]*)", page.read_text()):
        known = [flag for param in command_named(name).params for flag in param.opts]
        typed = re.findall(r" (--[a-z-]+)", rest.partition(" -- ")[0])
        assert set(typed) <= {*known, "--help"}, f"donewhen {name}{rest}"


def test_the_help_fits_a_narrow_screen_and_every_command_has_an_example():
    _, text = donewhen("--help")
    assert [line for line in text.splitlines()[1:] if len(line) > 80 or line.endswith("...")] == []
    names = cli.list_commands(click.Context(cli))
    assert [name for name in names if not re.search(f"Examples:\n.*{name}", donewhen("help", name)[1])] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", ["resume", "receipt", "rejudge", "reindex"]),
        ("resume ", [GOAL[:8]]),
        ("export 3f", [GOAL[:8]]),
        ("status 4", []),
        ("run --judge c", ["claude", "codex"]),
        ("list --state t", ["turn_limited"]),
    ],
)
def test_completion(project, typed, offered):
    line = {"COMP_WORDS": f"donewhen {typed}", "COMP_CWORD": str(typed.count(" ") + 1)}
    ran = CliRunner().invoke(cli, env={"_DONEWHEN_COMPLETE": "bash_complete", **line})
    assert (ran.exit_code, re.findall("plain,(.*)", ran.output)) == (0, offered)


def test_a_state_may_be_typed_as_it_is_shown(project):
    assert GOAL[:8] in donewhen("list", "--state", "TurnLimited")[1]


def test_an_edit_with_no_id_is_of_this_folders_goal(project):
    assert donewhen("edit", "it is quick")[0] == 0
    assert "it is quick" in donewhen("status", GOAL)[1]


def test_the_judge_that_is_scored_is_the_one_that_run_would_use(project):
    os.environ["DONEWHEN_AGENT"] = "codex"
    scored = json.loads(donewhen("score-judge", "injection", "--json")[1])
    assert scored["judge"] == json.loads(donewhen("run", "it is done", "--json")[1])["judge"] == "openai"

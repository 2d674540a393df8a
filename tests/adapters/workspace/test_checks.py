from types import SimpleNamespace

import pytest

from donewhen.adapters.workspace.checks import missing_program
from donewhen.service.ports import CheckRun
from tests.support.waiting import is_running, wait_until

NEVER_STOP = SimpleNamespace(should_stop=lambda: False)


def test_a_check_runs_in_the_workspace_with_no_input(workspace, root):
    run = workspace.run_check("cat; pwd -P; echo oops >&2; exit 3", 60, NEVER_STOP)
    assert (run.exit_code, run.output) == (3, f"{root.resolve()}\noops\n")


def test_a_check_can_time_out(workspace):
    assert workspace.run_check("sleep 600", 0.05, NEVER_STOP).exit_code is None


def test_a_check_can_be_stopped(workspace):
    assert workspace.run_check("sleep 600", 60, SimpleNamespace(should_stop=lambda: True)) is None


def test_what_a_check_leaves_running_is_killed(workspace):
    server = int(workspace.run_check("sleep 600 & echo $!", 60, NEVER_STOP).output)
    wait_until(lambda: not is_running(server))


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ("pytset -q", "pytset"),
        ("cd . && CI=1 pytset", "pytset"),
        ("pytset | tail -1", "pytset"),
        ("/nowhere/pytest", "/nowhere/pytest"),
        ("../pytest", "../pytest"),
        ("./test.sh", None),
        ("$PWD/bin/test", None),
        ("mkdir sub; cd sub; ../test.sh", None),
        ("/bin/sh -c pytset", None),
        ("pytset || false", None),
        ("cat < report.txt", None),
        ("exit 127", None),
    ],
)
def test_only_a_program_that_the_agent_cannot_supply_is_missing(workspace, command, missing):
    assert workspace.missing_program(command, workspace.run_check(command, 60, NEVER_STOP)) == missing


@pytest.mark.parametrize("prefix", ["check: ", "check: line 1: "])
def test_bash_is_understood_too(root, prefix):
    assert (
        missing_program("pytset", CheckRun(127, f"{prefix}pytset: command not found\n", 0), root) == "pytset"
    )

import os
import shlex
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from donewhen.adapters.processes import Processes, Ran, watchdog
from donewhen.service.ports import MAX_ITEM_BYTES
from tests.support.waiting import is_running, wait_until

NEVER_STOP = SimpleNamespace(should_stop=lambda: False)
PYTHON = f"{shlex.quote(sys.executable)} -I -S -c"

# Each of these shell commands leaves a sleeper that only one clue leads to, and writes down its pid.
DETACH = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True{}).pid, flush=True)"
BY_MARK = f'{PYTHON} "{DETACH.format("")}" > mark.pid'
BY_GROUP = "(env -i sleep 600 & echo $! > group.pid)"
BY_PARENT = f'({PYTHON} "{DETACH.format(", env={}")}; s.os.wait()" > parent.pid &)'
FAMILY = f"{BY_MARK}; {BY_GROUP}; {BY_PARENT}; echo $$ > child.pid; exec sleep 600"

DRIVER = """
import os, sys
from donewhen.adapters.processes import Processes
processes = Processes(sys.argv[1])
processes.spawn(["/bin/sh", "-c", sys.argv[2]], cwd=".", env=os.environ)
sys.stdin.read()
"""


@pytest.fixture
def goal_id():
    return str(uuid.uuid4())


@pytest.fixture
def processes(goal_id):
    with Processes(goal_id) as processes:
        yield processes


@pytest.fixture
def run(processes, tmp_path):
    def run(script, watch=NEVER_STOP, **options):
        return processes.run(["/bin/sh", "-c", script], cwd=tmp_path, env=os.environ, watch=watch, **options)

    return run


@pytest.fixture
def spawn(processes, tmp_path):
    return lambda script: processes.spawn(["/bin/sh", "-c", script], cwd=tmp_path, env=os.environ)


@pytest.fixture
def driver(goal_id, tmp_path):
    """Another driver of the same goal, whose whole family is running."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", DRIVER, goal_id, FAMILY],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(Path(watchdog.__file__).parents[3])},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as driver:
        family(tmp_path)
        yield driver


def pid_in(path):
    return int(wait_until(lambda: path.exists() and path.read_text()))


def family(folder):
    return [pid_in(folder / f"{name}.pid") for name in ("mark", "group", "parent", "child")]


def wait_until_dead(*pids):
    wait_until(lambda: not any(map(is_running, pids)))


def watchdog_of(pid, goal_id):
    def guards_the_goal(child):
        with suppress(psutil.Error):
            return goal_id.replace("-", "_") in " ".join(child.cmdline()[3:5])

    return wait_until(lambda: next(filter(guards_the_goal, psutil.Process(pid).children()), None))


class TestRunning:
    def test_gives_the_exit_code_and_merged_output(self, run):
        assert run("echo out; echo err >&2; exit 3") == Ran(3, "out\nerr\n")

    def test_keeps_stderr_apart_when_asked(self, run):
        assert run("echo out; echo err >&2", separate_stderr=True) == Ran(0, "out\n", "err\n")

    def test_a_missing_program_is_an_os_error(self, processes, tmp_path):
        with pytest.raises(FileNotFoundError):
            processes.run([str(tmp_path / "missing")], cwd=tmp_path, env={}, watch=NEVER_STOP)

    def test_streams_more_than_a_pipe_holds_both_ways(self, run):
        sent, heard = os.urandom(2_000_000), []
        run("cat", input=sent, on_output=heard.append)
        assert b"".join(heard) == sent

    @pytest.mark.parametrize("script", ["echo done", "exec <&-; echo done", "sleep 600 <&0 & echo done"])
    def test_input_need_not_be_read(self, run, script):
        assert run(script, input=b"x" * 2_000_000) == Ran(0, "done\n")

    def test_a_background_process_neither_holds_it_up_nor_suffers(self, run, tmp_path):
        os.mkfifo(tmp_path / "go")
        assert run("(cat go; head -c 1000000 /dev/zero && touch wrote) & echo done") == Ran(0, "done\n")
        (tmp_path / "go").write_text("go")
        wait_until((tmp_path / "wrote").exists)

    def test_a_timeout_has_no_exit_code(self, run):
        assert run("exec >&- 2>&-; sleep 600", timeout=0.05) == Ran(None, "")

    def test_the_watch_can_stop_a_flood(self, run):
        heard = set()
        ran = run("yes", SimpleNamespace(should_stop=lambda: bool(heard)), on_output=heard.add)
        assert (ran.exit_code, ran.stopped, ran.output[:4]) == (None, True, "y\ny\n")

    def test_an_interrupt_kills_the_child(self, run, tmp_path):
        def interrupt():
            family(tmp_path)
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            run(FAMILY, SimpleNamespace(should_stop=interrupt))
        wait_until_dead(*family(tmp_path))

    def test_leaks_no_descriptors(self, run):
        run("true")
        before = psutil.Process().num_fds()
        for _ in range(10):
            run("cat", input=b"x", separate_stderr=True)
        wait_until(lambda: psutil.Process().num_fds() <= before)


class TestLongOutput:
    def test_is_whole_up_to_the_limit(self, run):
        assert run("cat", input=b"x" * MAX_ITEM_BYTES).output == "x" * MAX_ITEM_BYTES

    def test_keeps_both_ends_and_no_half_words(self, run):
        output = run("cat", input=b"first " + b"unbreakable " * 300_000 + b"last").output
        head, tail = output.split("[… middle of 3,600,010 bytes omitted …]")
        assert set(head.split()) == {"first", "unbreakable"}
        assert set(tail.split()) == {"unbreakable", "last"}

    @pytest.mark.parametrize("filler", [b"x", b"\xff", "€".encode()])
    def test_is_bounded_whatever_the_bytes(self, run, filler):
        output = run("cat", input=b"first" + filler * MAX_ITEM_BYTES + b"last").output
        assert (output[:5], output[-4:]) == ("first", "last")
        assert len(output.encode()) <= MAX_ITEM_BYTES


class TestKilling:
    def test_kill_ends_one_family_and_no_other(self, processes, spawn, tmp_path):
        child, sibling = spawn(FAMILY), spawn("exec sleep 600")
        pids = family(tmp_path)
        processes.kill(child)
        wait_until_dead(*pids)
        assert sibling.poll() is None

    def test_leftovers_live_until_close(self, processes, run, tmp_path):
        run(f"{BY_MARK}; {BY_GROUP}")
        pids = pid_in(tmp_path / "mark.pid"), pid_in(tmp_path / "group.pid")
        assert all(map(is_running, pids))
        processes.close()
        wait_until_dead(*pids)

    def test_leftovers_can_be_killed_at_once(self, run, tmp_path):
        assert run(f"{BY_MARK}; {BY_GROUP}", kill_leftovers=True).exit_code == 0
        wait_until_dead(pid_in(tmp_path / "mark.pid"), pid_in(tmp_path / "group.pid"))

    def test_a_dead_watchdog_is_replaced(self, processes, spawn, goal_id, tmp_path):
        spawn(FAMILY)
        pids, watchdog = family(tmp_path), watchdog_of(os.getpid(), goal_id)
        watchdog.kill()
        wait_until_dead(watchdog.pid)
        processes.close()
        wait_until_dead(*pids)


class TestWhenTheDriverDies:
    @pytest.mark.parametrize("kill", [os.kill, os.killpg])
    def test_everything_it_started_dies(self, driver, goal_id, tmp_path, kill):
        watchdog = watchdog_of(driver.pid, goal_id)
        kill(driver.pid, signal.SIGKILL)
        wait_until_dead(watchdog.pid, *family(tmp_path))

    def test_the_workspace_cannot_stand_in_for_a_library(self, driver, tmp_path):
        (tmp_path / "psutil.py").write_text("raise SystemExit")
        driver.kill()
        wait_until_dead(*family(tmp_path))

    def test_a_late_watchdog_holds_no_output_and_spares_the_next_driver(self, driver, spawn, goal_id):
        watchdog = watchdog_of(driver.pid, goal_id)
        watchdog.suspend()
        driver.kill()
        assert driver.stdout.read() == b""
        newer = spawn("exec sleep 600")
        watchdog.resume()
        wait_until_dead(watchdog.pid)
        assert newer.poll() is None

    def test_a_sweep_does_the_work_of_a_lost_watchdog(self, driver, processes, spawn, goal_id, tmp_path):
        watchdog_of(driver.pid, goal_id).kill()
        driver.kill()
        with Processes(f"{goal_id}-fork") as another_goal:
            spared = [spawn("exec sleep 600"), another_goal.spawn(["sleep", "600"], cwd="/", env=os.environ)]
            processes.sweep()
            wait_until_dead(*family(tmp_path))
            assert [child.poll() for child in spared] == [None, None]

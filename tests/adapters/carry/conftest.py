"""Two machines with a clone each, and one store in memory. Turns are shell scripts."""

import os
import subprocess
from pathlib import Path

import pytest

from donewhen.adapters.carry.arrival import Arrival
from donewhen.adapters.carry.hosts import ClaudeTranscripts
from donewhen.adapters.carry.seal import Key
from donewhen.adapters.carry.sender import Sender
from donewhen.adapters.carry.site import Machine
from donewhen.adapters.processes import Processes
from donewhen.adapters.stores.memory import open_memory
from donewhen.adapters.workspace.local import LocalWorkspace
from donewhen.domain import commands as c
from donewhen.domain.values import Baseline, CheckResult, Crew, Guards, Limits, Owner, Terms
from donewhen.projections.evidence.digests import blobs_of
from donewhen.service import carrying
from donewhen.service.evidence.masking import Masker
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.testing.scripted import FakeClock, RecordingObserver

GOAL = "0123456789abcdef"
STILL_FAILING = Guards((CheckResult("false", 1),))


class Computer:
    def __init__(self, name, folder, goals, processes):
        self.name, self.goals, self.processes = name, goals, processes
        self.home, self.clone = folder, folder / "clone"
        self.directory = self.clone
        self.clone.mkdir(parents=True)
        (folder / ".gitconfig").write_text(
            "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n'
        )
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.passphrase, self.limit = "open sesame", 10**8
        self.observer, self.actor = RecordingObserver(), c.Actor("person", "ada", name)
        self.conversation = None

    def sh(self, script, cwd=None):
        command = ["/bin/sh", "-ec", script]
        return subprocess.check_output(command, cwd=cwd or self.directory, env=self.env, text=True)

    def state(self, root=None):
        """The commits, what is uncommitted, and every file that git does not ignore."""
        root = root or self.clone
        told = self.sh(
            "git log --format=%H; git add -A -n . | sort; echo :; git ls-files -z -co --exclude-standard",
            root,
        )
        history, _, names = told.partition(":\n")
        paths = [root / name for name in names.split("\0")[:-1] if os.path.lexists(root / name)]
        return history, {str(path.relative_to(root)): _content(path) for path in paths if not path.is_dir()}

    @property
    def machine(self):
        data, key = self.home / "data", self.passphrase and Key(self.passphrase, cost=2)
        return Machine(self.name, self.goals.log, data, data / "snapshots", self.processes, self.env, key)

    @property
    def goal(self):
        return self.goals.get(GOAL)

    def transcript(self, conversation) -> Path:
        found = self.host.files(conversation).get(f"{conversation}.jsonl")
        path = found or self.host.folder_for(conversation, self.directory) / f"{conversation}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def host(self):
        return ClaudeTranscripts(self.env)

    def start_driver(self):
        machine = self.machine
        self.workspace = LocalWorkspace(
            self.directory,
            private=machine.snapshots,
            exclude=machine.data,
            processes=self.processes,
            env=self.env,
        )
        self.courier = Sender(machine, self.directory, self.host, self.limit, Masker({}).mask)

    def set(self, shared=True):
        self.start_driver()
        baseline = Baseline(self.workspace.baseline(), checkout=self.workspace.checkout())
        if shared:
            baseline = carrying.with_first_parcel(GOAL, baseline, self.courier, self.observer)
        self.shared = shared
        terms, crew = Terms("it works", ("false",)), Crew("claude")
        self.goals.set(c.Set(GOAL, terms, Limits(), crew, self._owner(), baseline=baseline, actor=self.actor))

    def turn(self, script="true"):
        """Returns the bytes that it added to the store."""
        self.sh(script)
        goal, tree = self.goal, self.workspace.snapshot()
        report = c.TurnReport(tree, conversation=self.conversation, new_results=("news",))
        if self.shared:
            report = carrying.with_parcel(goal, report, self.courier, self.observer)
        step = self.goals.advance(GOAL, goal.fence, goal.work.id, report)
        self.goals.advance(GOAL, goal.fence, step.id, c.GuardsReport(STILL_FAILING, tree))
        return report.parcel.size - goal.parcel.size if self.shared else 0

    def plan(self, **options):
        return Arrival(self.machine, self.goal, self.directory, **options)

    def take(self, **options):
        """Returns what the person and then the agent are told."""
        arrival = self.plan(**options)
        self.directory, self.shared = arrival.directory, True
        self.goals.take(GOAL, c.Take(self._owner(), actor=self.actor))
        note = arrival.complete()
        self.goals.send(GOAL, c.Resume(arrival=note, actor=self.actor))
        self.start_driver()
        return "\n".join([*arrival.announcement(), note])

    def blobs(self):
        """Those that the events name."""
        log = self.goals.log
        return [log.get_blob(GOAL, digest) for digest in blobs_of(each.event for each in log.records(GOAL))]

    def changes(self):
        """What the judge would be shown."""
        return self.workspace.changes(self.goal.baseline.tree, self.workspace.snapshot()).text

    def _owner(self):
        return Owner(os.urandom(4).hex(), self.name, str(self.directory))


def _content(path):
    return path.readlink() if path.is_symlink() else (path.read_bytes(), os.access(path, os.X_OK))


@pytest.fixture(scope="module")
def processes():
    with Processes(os.urandom(8).hex()) as processes:
        yield processes


@pytest.fixture
def computer(tmp_path, processes):
    """Makes one with an empty folder."""
    clock = FakeClock()
    goals = Goals(Log(open_memory(clock)), clock)
    goals.lease(GOAL)
    return lambda name: Computer(name, tmp_path.resolve() / name, goals, processes)


@pytest.fixture
def a(computer):
    a = computer("a")
    a.sh(
        "git init -q; mkdir src; seq 100 > src/app.py; echo old > old.txt; echo '*.log' > .gitignore;"
        "git add .; git commit -qm Start"
    )
    return a


@pytest.fixture
def b(computer, a):
    b = computer("b")
    b.sh(f"git clone -q {a.clone} .")
    return b

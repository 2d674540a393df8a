"""Any agent, built as a run builds it, in a scratch folder and against a stub model."""

import shlex
import sys
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from donewhen.adapters.crews import make_agent
from donewhen.adapters.processes import Processes
from donewhen.domain.values import Crew, Owner
from donewhen.service.ports import TurnRequest
from tests.support.hosts import codex_environment
from tests.support.stub_model import TOKENS_PER_REPLY
from tests.support.stub_openai import StubModels
from tests.support.waiting import wait_until

# With what lets each work. Codex's sandbox needs user namespaces, which a container may not have.
CREWS = {
    "claude": Crew("claude", ("--allowedTools", "Bash", "Write")),
    "codex": Crew("codex", ("--sandbox", "danger-full-access")),
    "command": Crew(shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("tiny_agent.py"))])),
}
LINGER = "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600"


@dataclass
class Watcher:
    stop_when: object = lambda: False
    activity: list = field(default_factory=list)
    items: list = field(default_factory=list)
    refusals: list = field(default_factory=list)
    totals: list = field(default_factory=list)
    deadline: float = field(default_factory=lambda: time.monotonic() + 30)

    def __post_init__(self):
        self.doing, self.saw = self.activity.append, self.items.append
        self.refused, self.spent = self.refusals.append, self.totals.append

    def should_stop(self):
        assert time.monotonic() < self.deadline, "the agent hangs"
        return bool(self.stop_when())


class Rig:
    def __init__(self, crew, scratch, model, processes, agents):
        self.crew, self.model, self.processes, self._agents = crew, model, processes, agents
        self.directory = scratch / "work"
        self.directory.mkdir()
        self.env = codex_environment(scratch, model.url, CLAUDE_CODE_MAX_RETRIES="0")
        self.session = str(uuid.uuid4())

    def agent(self, *script, args=None, session=None, earlier=None, **env):
        if script:
            self.model.script(agent=script[0] if callable(script[0]) else script)
        crew = self.crew if args is None else Crew(self.crew.agent, tuple(args))
        owner = Owner(session or self.session, "here", str(self.directory))
        agent = make_agent(crew, owner, earlier, self.processes, self.env | env)
        return self._agents.enter_context(closing(agent))

    @property
    def requests(self):
        return self.model.requests("agent")

    def lingering(self):
        wait_until((self.directory / "pid").exists)
        return int((self.directory / "pid").read_text())


@contextmanager
def rig_for(name, scratch, kind=Rig):
    with StubModels() as model, Processes(uuid.uuid4().hex) as processes, ExitStack() as agents:
        yield kind(CREWS[name], scratch, model, processes, agents)


def turn(agent, prompt="Carry on.", watch=None, **request):
    return agent.take_turn(TurnRequest("goal-1", 1, prompt, **request), watch or Watcher())


def replies(count):
    return count * TOKENS_PER_REPLY

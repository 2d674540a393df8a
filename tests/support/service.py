"""The HTTP service on loopback: in this process, with a judge that tests answer, or as `donewhen serve`."""

import json
import re
import threading
from contextlib import closing
from pathlib import Path

import httpx2

from donewhen.adapters.http import server
from donewhen.adapters.http.access import Tokens
from donewhen.adapters.stores.memory import open_memory
from donewhen.adapters.wiring import App
from donewhen.domain.values import Spend
from donewhen.service.goals import Goals
from donewhen.service.judging.view import shown_in
from donewhen.service.ports import Answer
from donewhen.service.storage.log import Log
from tests.support.cli import PATIENCE_SECONDS, User
from tests.support.hosts import DUMMY_KEY

TOKEN = "a-token-for-the-tests"
TOKENS = Tokens(TOKEN)
CHECK, COST = "pytest -q", Spend(100, 0.01)


def ruling(question, verdict="met", reason="It is all there.", spend=COST, wait_seconds=None):
    """A judge's answer that cites all that it was shown."""
    criteria = [{"criterion": "it works", "met": verdict == "met", "evidence": [*shown_in(question.prompt)]}]
    reply = {"criteria": criteria, "verdict": verdict, "reason": reason, "wait_seconds": wait_seconds}
    return Answer(json.dumps(reply), spend, "a-small-model")


def ran(exit_code, output="", command=CHECK):
    return [{"command": command, "exit_code": exit_code, "output": output}]


class Client(httpx2.Client):
    def __init__(self, url, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False)

    def ok(self, method, path, body=None, **more):
        response = self.request(method, path, json=body, **more)
        assert response.is_success, response.text
        return response.json()

    def set(self, condition="it works", checks=(CHECK,), **more):
        return self.ok("POST", "/v1/goals", {"condition": condition, "checks": checks, **more})

    def report(self, given, **news):
        """About the step that the reply `given` asked for."""
        step = given["step"]
        body = {"type": step["type"], "fence": given["fence"], "step": step["id"], **news}
        return self.ok("POST", f"/v1/goals/{given['goal']['id']}/reports", body)

    def beat(self, given, **more):
        body = {"fence": given["fence"], "step": given["step"]["id"], **more}
        return self.ok("PUT", f"/v1/goals/{given['goal']['id']}/lease", body)

    def do(self, action, given, **body):
        return self.ok("POST", f"/v1/goals/{given['goal']['id']}/{action}", body)

    def read(self, given, view="", **params):
        return self.ok("GET", f"/v1/goals/{given['goal']['id']}{view}", params=params)


class Service:
    """With a `clock`, its store is in memory. Otherwise it is SQLite, in the home `folder`."""

    def __init__(self, folder: Path, clock=None, **env):
        folder.mkdir(parents=True, exist_ok=True)
        self.app = App({"DONEWHEN_HOME": str(folder), "ANTHROPIC_API_KEY": DUMMY_KEY, **env})
        if clock:
            self.app.clock, self.app.goals = clock, Goals(Log(open_memory(clock)), clock)
        self.ask = lambda question, watch: ruling(question)
        self._server = server.Server(self.app, TOKENS, ["goals.example"])
        self.replica = self._server.replica
        self.replica.judge_for = lambda crew: self
        listener = server.listen("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.client = Client(self.url)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def close(self):
        self.client.close()
        self.replica.stop()
        with closing(self.app), closing(self.replica):
            self._thread.join()


class Served:
    """A real `donewhen serve`."""

    def __init__(self, user: User, *args, **env):
        self.running = user.start("serve", "--port", "0", *args, **{"DONEWHEN_TOKEN": TOKEN} | env)
        self.running.wait_for("--print-token")
        self.link = re.search(r"http://\S+", self.running.out)[0]
        self.url = self.link.partition("/login")[0]

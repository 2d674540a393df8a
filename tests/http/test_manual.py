"""The manual's harness runs on the Node that Playwright ships, and its tables miss no route or error."""

import subprocess
from importlib.resources import files

from donewhen.adapters.http.problems import KINDS
from donewhen.adapters.http.server import API
from tests.support.cli import PATIENCE_SECONDS
from tests.support.manual import DOCS, examples
from tests.support.service import TOKEN


def node(code, service, folder):
    (folder / "harness.mjs").write_text(code)
    env = {"PATH": "/usr/bin:/bin", "DONEWHEN_URL": service.url, "DONEWHEN_TOKEN": TOKEN}
    command = [files("playwright") / "driver" / "node", "harness.mjs"]
    return subprocess.check_output(command, cwd=folder, env=env, text=True, timeout=PATIENCE_SECONDS)


def test_the_node_harness_drives_a_goal_to_achieved(service, tmp_path):
    ((code, shown),) = examples("http.md", "js")
    assert node(code, service, tmp_path) == shown


def test_the_node_harness_stops_its_agent_at_a_limit(service, tmp_path):
    ((code, _),) = examples("http.md", "js")
    code = code.replace("echo hello | tee hello.txt", "exec sleep 600").replace("* 300", "* 1")
    code = code.replace("{ condition:", "{ options: { tokens: 1 }, condition:")
    code = code.replace("lease`, about)", "lease`, { ...about, spend: { tokens: 2 } })")
    assert node(code, service, tmp_path) == "turn_limited null\n"


def test_every_route_and_error_code_is_in_the_manual():
    manual = (DOCS / "http.md").read_text() + (DOCS / "serving.md").read_text()
    names = [each.path.rpartition("/")[2].replace("{id}", "ID") for each in API]
    assert [
        name for name in (*names, *(code for _, code in KINDS.values())) if f"{name}`" not in manual
    ] == []

"""The manual's harness runs on the Node that Playwright ships, and its tables miss no route or error."""

import subprocess
from importlib.resources import files

from donewhen.adapters.http.problems import KINDS
from donewhen.adapters.http.server import API
from tests.support.manual import DOCS, examples
from tests.support.service import TOKEN


def test_the_node_harness_drives_a_goal_to_achieved(service, tmp_path):
    ((code, shown),) = examples("http.md", "js")
    (tmp_path / "harness.mjs").write_text(code)
    env = {"PATH": "/usr/bin:/bin", "DONEWHEN_URL": service.url, "DONEWHEN_TOKEN": TOKEN}
    node = files("playwright") / "driver" / "node"
    assert subprocess.check_output([node, "harness.mjs"], cwd=tmp_path, env=env, text=True) == shown


def test_every_route_and_error_code_is_in_the_manual():
    manual = (DOCS / "http.md").read_text() + (DOCS / "serving.md").read_text()
    names = [each.path.rpartition("/")[2].replace("{id}", "ID") for each in API]
    assert [
        name for name in (*names, *(code for _, code in KINDS.values())) if f"{name}`" not in manual
    ] == []

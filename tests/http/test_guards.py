"""Who may ask, from where, and what a caller can never make the service do."""

import re
import time
from contextlib import closing

import pytest

from donewhen.adapters.http import pages, server
from tests.support.cli import until
from tests.support.service import TOKEN, TOKENS, Client, Service, ran

OPERATIONS = [(each.method, each.path) for each in (*server.API, *pages.operation)]
ROUTES = [*OPERATIONS, ("GET", "/login"), ("POST", "/login"), ("POST", "/logout"), ("GET", "/nowhere")]


@pytest.fixture
def stranger(service):
    with Client(service.url, token=None) as client:
        yield client


@pytest.fixture
def browser(stranger):
    assert stranger.get("/login", params={"code": TOKENS.issue("link", "full")}).status_code == 303
    return stranger


@pytest.mark.parametrize(
    "headers",
    [{}, {"Accept": "text/html"}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Basic {TOKEN}"}],
)
def test_no_route_but_healthz_answers_without_a_token(api, stranger, headers):
    goal_id = api.set("a private condition")["goal"]["id"]
    for method, path in ROUTES:
        response = stranger.request(method, path.format(id=goal_id), headers=headers)
        assert response.status_code == (200 if path == "/healthz" else 401), path
        assert "private" not in response.text


def test_the_read_only_token_reads_and_changes_nothing(api, service):
    goal = api.set()["goal"]
    with Client(service.url, TOKENS.of["read"]) as reader:
        for method, path in OPERATIONS:
            if path != "/v1/events":
                status = reader.request(method, path.format(id=goal["id"])).status_code
                assert status == (200 if method == "GET" else 403), path
        assert "<button id=" not in reader.get(f"/goals/{goal['id']}").text
    assert api.ok("GET", f"/v1/goals/{goal['id']}") == goal


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "goals.example", "Origin": "https://goals.example"}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(api, headers, status):
    assert api.get("/v1/goals", headers=headers).status_code == status


def test_a_cookie_presses_our_buttons_from_our_pages_only(api, browser, service):
    goal = api.set()
    button, ours = f"/goals/{goal['goal']['id']}/pause", {"Origin": service.url}
    assert browser.post(button).status_code == 401
    assert browser.post(button, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert browser.post(f"/v1{button}", headers=ours).status_code == 401
    assert api.read(goal)["status"] == "active"
    assert browser.post(button, headers=ours).status_code == 303
    assert api.read(goal)["status"] == "paused"


def test_a_link_expires_and_is_neither_a_token_nor_a_cookie(stranger, monkeypatch):
    code = TOKENS.issue("link", "full")
    assert stranger.get("/", headers={"Authorization": f"Bearer {code}"}).status_code == 401
    assert stranger.get("/", headers={"Cookie": f"donewhen={code}"}).status_code == 401
    promoted = TOKENS.issue("link", "read").replace("read", "full", 1)
    assert stranger.get("/login", params={"code": promoted}).status_code == 401
    later = time.time() + 3602
    monkeypatch.setattr(time, "time", lambda: later)
    assert "expired" in stranger.get("/login", params={"code": code}).text


def test_a_callers_checks_are_never_run(api, tmp_path):
    check = f"touch {tmp_path}/ran"
    assert api.report(api.set(checks=[check]), checks=ran(0, command=check))["goal"]["status"] == "achieved"
    assert not (tmp_path / "ran").exists()


def test_no_caller_can_report_for_a_driver_on_a_real_machine(user):
    running = user.start("run", "--check", "false", "--agent", until("turn"))
    user.reached("turn")
    with closing(Service(user.home)) as service:
        api = service.client
        (goal,) = api.ok("GET", "/v1/goals")["goals"]
        forged = {"goal": goal, "fence": 1, "step": {"type": "turn", "id": goal["version"]}}
        with pytest.raises(AssertionError, match="Take it first"):
            api.report(forged, checks=ran(0, command="false"))
        with pytest.raises(AssertionError, match="Take it first"):
            api.do("session-events", forged, type="interrupted", fence=1)
        assert api.do("pause", forged)["cause"] == "user"
    user.release("turn")
    assert running.finish().code == 5


def test_metrics_and_logs_hold_no_secret_and_no_label_of_a_callers(api, browser, capfd):
    api.report(api.set("a private condition"), checks=ran(0))
    api.get("/invented-by-a-caller")
    browser.get("/?search=private")
    metrics, logs = api.get("/metrics").text, capfd.readouterr().err
    assert re.search(r'_count\{method="POST",route="/v1/goals/\{id}/reports",status="200"} 1', metrics)
    assert 'donewhen_stops_total{cause="",status="achieved"} 1' in metrics
    assert "invented" not in metrics
    assert '"path":"/v1/goals"' in logs
    assert not re.search(f"private|code=|{TOKEN}", metrics + logs)


def test_the_token_in_an_agents_output_is_not_shown_to_a_reader(api):
    turn = api.set()
    api.report(turn, checks=ran(0, f"DONEWHEN_TOKEN={TOKEN}"))
    assert "DONEWHEN_TOKEN=[masked]" in api.get(f"/v1/goals/{turn['goal']['id']}/export").text

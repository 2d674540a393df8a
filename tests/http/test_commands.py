"""Commands and views: keys, versions, pages, problems and the stream."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import pytest

from donewhen.adapters.http.operations import MAX_BODY_BYTES
from donewhen.adapters.stores.memory import open_memory
from tests.audit.vaults import imported
from tests.support.service import Service, ran, ruling
from tests.support.stores import SQLiteSite

GOAL = {"condition": "it works", "checks": ["true"]}


def ids(page):
    return [goal["id"] for goal in page["goals"]]


class TestIdempotencyKeys:
    def test_racing_twins_set_one_goal(self, api):
        def send(_):
            return api.ok("POST", "/v1/goals", GOAL, headers={"Idempotency-Key": "once"})

        with ThreadPoolExecutor(8) as pool:
            first, *others = pool.map(send, range(8))
        assert others == [first] * 7
        assert ids(api.ok("GET", "/v1/goals")) == [first["goal"]["id"]]

    def test_a_repeated_resume_grants_once_even_after_the_goal_has_moved_on(self, api):
        turn = api.set(None, session="chat", options={"turns": 1})
        api.report(turn, checks=ran(1))
        path, body = f"/v1/goals/{turn['goal']['id']}/resume", {"session": "chat", "options": {"turns": 1}}
        api.report(api.ok("POST", path, body, headers={"Idempotency-Key": "more"}), checks=ran(1))
        again = api.ok("POST", path, body, headers={"Idempotency-Key": "more"})
        assert (again["step"]["type"], again["goal"]["max_turns"]) == ("stop", 2)

    def test_a_key_serves_one_request(self, api):
        api.ok("POST", "/v1/goals", GOAL, headers={"Idempotency-Key": "k"})
        other = api.post("/v1/goals", json=GOAL | {"condition": "other"}, headers={"Idempotency-Key": "k"})
        assert (other.status_code, other.json()["code"]) == (422, "key_reused")


def test_if_match_takes_the_etag_and_refuses_an_old_one(api):
    made = api.post("/v1/goals", json=GOAL | {"session": "chat"})
    path, etag = made.headers["Location"], made.headers["ETag"]
    assert api.get(path).headers["ETag"] == etag == f'"{made.json()["goal"]["version"]}"'
    edit = {"session": "chat", "condition": "it really works"}
    assert api.ok("POST", f"{path}/edit", edit, headers={"If-Match": etag})["revision"] == 2
    assert api.post(f"{path}/clear", headers={"If-Match": etag}).status_code == 412
    assert api.ok("GET", path)["status"] == "active"


def test_pages_miss_no_goal_while_others_are_set(api):
    wanted, seen, after = {api.set()["goal"]["id"] for _ in range(7)}, [], {}  # all at one instant
    while True:
        page = api.ok("GET", "/v1/goals", params={"limit": 3, **after})
        seen += ids(page)
        api.set()
        if page["next"] is None:
            break
        after = {"after": page["next"]}
    assert len(seen) == len(set(seen))
    assert wanted <= set(seen)


def test_goals_are_found_by_state_project_and_text(api, clock):
    shop, blog = api.set("the Cart works", project="shop"), api.set("posts load", project="blog")
    api.do("pause", blog)
    for query, goal in ("state=active", shop), ("project=blog", blog), ("search=cart&state=open", shop):
        assert ids(api.ok("GET", f"/v1/goals?{query}")) == [goal["goal"]["id"]]
    clock.advance(31)
    assert ids(api.ok("GET", "/v1/goals?state=active")) == []


def test_the_log_comes_in_pages_and_the_past_can_be_read_and_forked(api):
    end = api.report(api.set(), checks=ran(0))
    whole, start = api.read(end, "/log"), api.read(end, "/log", limit=2)
    assert start["events"] + api.read(end, "/log", after=start["next"])["events"] == whole["events"]
    assert api.read(end, at=2)["status"] == "active"
    child = api.do("fork", end, at=2)
    assert (child["cause"], child["parent"]) == ("forked", {"id": end["goal"]["id"], "version": 2})
    assert api.ok("GET", f"/v1/goals/{child['id'][:10]}") == child


def test_stats_a_second_opinion_and_forgetting(api, service):
    end = api.report(api.set(project="shop"), checks=ran(0, "3 passed"))
    assert api.ok("GET", "/v1/stats?by=project")["groups"][0]["figures"]["outcomes"]["achieved"] == 1
    service.ask = lambda question, watch: ruling(question, "not_yet_met")
    assert api.do("rejudge", end, judge_model="a-larger-model")["agrees"] is False
    assert "3 passed" in str(api.read(end, "/receipt"))
    assert api.do("forget", end)["blobs_erased"] > 0
    assert "3 passed" not in str(api.read(end, "/receipt"))


def test_a_parsed_command_can_be_set(api):
    parsed = api.ok(
        "POST", "/v1/parse", {"text": '/goal it\'s fast --check "make bench" --time 90m --judge none'}
    )
    goal = api.set(parsed["condition"], parsed["checks"], options=parsed["options"])["goal"]
    assert (goal["condition"], goal["max_seconds"], goal["judge"]) == ("it's fast", 5400, None)


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "words"),
    [
        ("POST", "/v1/goals", b"{", 422, "truncated"),
        ("POST", "/v1/goals", b'{"condition": "\xff"}', 422, "does not fit"),
        ("POST", "/v1/goals", b"{}", 422, "give `condition`, `checks`, or both"),
        ("POST", "/v1/goals", b'{"checks": [" "]}', 422, "A check or protected path is empty"),
        ("POST", "/v1/parse", b'{"text": "it works --turns"}', 422, "--turns needs one value"),
        ("GET", "/v1/goals/no-id", b"", 404, "See them all: GET /v1/goals"),
        ("POST", "/v1/goals", b'{"condition": "x", "options": {"turn": 5}}', 422, "unknown field `turn`"),
        ("POST", "/v1/goals", b'{"condition": "x", "options": {"turns": 0}}', 422, "options.turns"),
        (
            "POST",
            "/v1/goals",
            b'{"condition": "x", "options": {"agent": "sh"}}',
            422,
            "unknown field `agent`",
        ),
        ("POST", "/v1/goals", b'{"condition": "x", "project": "/srv"}', 422, "project"),
        ("POST", "/v1/goals", json.dumps({"condition": "x" * 4001}).encode(), 422, "4,000"),
        ("POST", "/v1/goals", b" " * (MAX_BODY_BYTES + 1), 413, "8,388,608 bytes"),
        ("POST", "/v1/goals", b'{"condition": "x", "tree": "--output=x"}', 422, "tree"),
        ("GET", "/v1/events?after=-1", b"", 422, "after"),
        ("GET", "/v1/goals?limit=many", b"", 422, "limit"),
        ("GET", "/v1/goals/0123456789abcdef", b"", 404, "no goal"),
        ("GET", "/v2/goals", b"", 404, "/openapi.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_problem_names_its_cause_and_changes_nothing(api, method, path, content, status, words):
    response = api.request(method, path, content=content)
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/problem+json")
    assert words in response.json()["detail"]
    assert ids(api.ok("GET", "/v1/goals")) == []


def test_a_refusal_names_the_route_that_helps(api):
    goal = api.set(session="mine")
    detail = api.post(f"/v1/goals/{goal['goal']['id']}/resume", json={"session": "yours"}).json()["detail"]
    method, path = detail.split()[-2:]
    assert api.ok(method, path, {"session": "yours"})["owner_session_id"] == "yours"


def test_an_export_can_be_imported(api, clock):
    end = api.report(api.set(), checks=ran(0, "3 passed"))
    export = api.get(f"/v1/goals/{end['goal']['id']}/export").content
    assert imported(open_memory(clock), export).events == end["goal"]["version"]


def test_a_body_that_an_editor_saved_with_a_byte_order_mark_works(api):
    assert api.post("/v1/goals", content=json.dumps(GOAL).encode("utf-8-sig")).status_code == 201


def test_a_damaged_goal_is_reported_and_hides_no_other(tmp_path):
    with closing(Service(tmp_path)) as service:
        broken, sound = (service.client.set(condition)["goal"]["id"] for condition in ("broken", "sound"))
        assert len(ids(service.client.ok("GET", "/v1/goals"))) == 2  # both are now in the index
    SQLiteSite(tmp_path).rewrite(
        lambda rows: [(*row[:3], row[3].replace(b"broken", b"mended")) for row in rows]
    )
    with closing(Service(tmp_path)) as service:
        api = service.client
        assert api.get(f"/v1/goals/{broken}").json()["code"] == "damaged"
        assert api.get(f"/v1/goals/{broken}/export").json()["code"] == "damaged"
        assert not api.ok("GET", f"/v1/goals/{broken}/verification")["sound"]
        page = api.ok("GET", "/v1/goals")
        assert (ids(page), page["damaged"]) == ([sound], [broken])
        assert f"Goal {broken} is damaged" in api.get("/").text


def messages(response):
    lines = response.iter_lines()
    for line in lines:
        if line.startswith("id: ") and (data := next(lines)):
            yield line.removeprefix("id: "), json.loads(data.removeprefix("data: "))


def test_the_stream_is_live_and_resumes_from_its_last_id(api):
    api.set("before the stream")
    with api.stream("GET", "/v1/events") as response:
        end = api.report(api.set(), checks=ran(0))
        (last, first), *_ = islice(messages(response), 1)
    assert (first["event"]["type"], first["status"]["id"]) == ("goal_set", end["goal"]["id"])
    with api.stream("GET", "/v1/events", headers={"Last-Event-ID": last}) as response:
        rest = [update for _, update in islice(messages(response), end["goal"]["version"] - 1)]
    assert [update["event"]["version"] for update in rest] == list(range(2, end["goal"]["version"] + 1))
    assert rest[-1]["status"] == end["goal"]


def test_the_stream_can_follow_one_goal(api):
    api.set()
    wanted = api.set()["goal"]["id"]
    with api.stream("GET", f"/v1/events?after=0&goal={wanted}") as response:
        assert next(messages(response))[1]["event"]["goal"] == wanted

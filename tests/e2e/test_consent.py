"""A goal's commands wait for a person here, by whichever door the goal came in."""

from contextlib import closing

from tests.support.service import Service

CHECK = "touch ../checked; test -e done"


def test_an_imported_goal_is_confirmed_even_if_it_claims_to_be_from_this_machine(user):
    goal = user("run", "--check", CHECK, "--agent", "echo turn >> lines", "--turns", "1", "--json").json
    exported = user("export").out.encode()
    (user.scratch / "checked").unlink()
    fresh = user.scratch / "fresh"
    fresh.mkdir()
    (fresh / "machine").write_text((user.home / "machine").read_text())
    user.env["DONEWHEN_HOME"] = str(fresh)
    assert user("import", "-", stdin=exported).code == 0

    refused = user("resume", goal["id"])
    assert (refused.code, f"check: {CHECK}" in refused.err) == (2, True)
    assert user("resume", goal["id"], "--take", "--yes", DONEWHEN_GOAL=goal["id"]).code == 2  # as its agent
    assert not (fresh / "confirmed").exists()
    assert not (user.scratch / "checked").exists()
    assert user("resume", goal["id"], "--yes").code == 4
    assert (user.project / "lines").read_text() == "turn\nturn\n"


def test_a_goal_that_was_set_over_http_is_confirmed_on_the_servers_own_machine(user):
    with closing(Service(user.home)) as service:
        turn = service.client.set(None, [CHECK])
        service.client.do("pause", turn)
        service.client.report(turn)
    resume = ("resume", turn["goal"]["id"], "--take", "--agent", "touch done")
    refused = user(*resume)
    assert (refused.code, f"check: {CHECK}" in refused.err) == (2, True), refused.err
    assert not (user.scratch / "checked").exists()
    assert user(*resume, "--yes").code == 0


def test_paths_that_only_a_harness_can_compare_are_not_left_unprotected_here(user):
    with closing(Service(user.home)) as service:
        turn = service.client.set(None, ["true"], protect=["tests/**"])
        service.client.do("session-events", turn, type="session_closed", fence=1)
    refused = user("resume", turn["goal"]["id"], "--take", "--yes", "--agent", "mkdir tests; touch tests/a")
    assert (refused.code, "Nothing would protect them here" in refused.err) == (2, True), refused.err

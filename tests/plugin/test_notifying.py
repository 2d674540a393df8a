"""The notification command, through `donewhen run`."""

import json

from tests.support.waiting import wait_until

RUN = ("run", "--agent", "date +%N", "--judge", "none")


def test_it_runs_once_and_the_goals_text_stays_text(user):
    news, condition = user.scratch / "news", f"it's $(touch {user.scratch}/ran) done"
    user.configure(f"""notify = '{{ echo "$GOAL_CONDITION"; cat; }} >> {news}'""")

    assert user(*RUN, condition, "--check", "false", "--turns", "3").code == 4

    wait_until(lambda: news.exists() and news.read_text().endswith("}\n"))
    said, status = news.read_text().splitlines()
    assert (said, json.loads(status)["status"]) == (condition, "turn_limited")
    assert not (user.scratch / "ran").exists()


def test_one_that_fails_is_mentioned_and_changes_nothing(user):
    ran = user(*RUN, "--check", "true", DONEWHEN_NOTIFY="exit 7")

    assert (ran.code, "The notify command exited 7" in ran.out) == (0, True)

from datetime import datetime

from donewhen.domain.evolve import evolve
from donewhen.domain.values import Failure, Limits, Spend
from donewhen.projections.history import describe, entry_of
from donewhen.testing.scripted import Turn
from donewhen.testing.stage import Stage


def story_of(stage):
    goal, lines = None, []
    for event in stage.history:
        goal = evolve(goal, event)
        lines += [line.text for line in describe(event, goal)]
    return lines


def test_a_false_claim_and_its_repair():
    turns = [Turn("All done!", spend=Spend(100, 0.5)), Turn(writes={"fix": "1"})]
    stage = Stage(turns, checks={"pytest": lambda files: "fix" in files})
    stage.workspace.check_seconds = 0.01
    stage.run(limits=Limits(turns=5))
    story = [line for line in story_of(stage) if "wide view" not in line and "[x]" not in line]
    assert story == [
        "Goal 01234567 set by ada",
        "Turn 1 of 5",
        "turn ended: no file changed; 100 tokens, $0.50 so far",
        "check failed: `pytest` exited 1",
        "judge: met, but that does not stand. The check `pytest` exited 1.",
        "Turn 2 of 5",
        "turn ended: files changed; 100 tokens, $0.50 so far",
        "check passed: `pytest`",
        "judge: met. As scripted.",
        "Achieved (checks)",
    ]


def test_a_slow_check_says_how_long_it_took():
    stage = Stage(verdicts=None, checks={"pytest": lambda files: True})
    stage.workspace.check_seconds = 75
    stage.run()
    assert "check passed: `pytest` (1m 15s)" in story_of(stage)


def test_a_retry_says_that_the_goal_is_still_active():
    stage = Stage([Turn(failure=Failure("transient", "Overloaded"))])
    stage.run(retries=1)
    assert story_of(stage)[2:] == [
        "turn failed: Overloaded",
        "still active, waiting to try again (retry 1 of 1): 5s",
        "Turn 1 of 50 (retry)",
        "turn failed: Overloaded",
        "Paused (turn_failed): Overloaded",
    ]


def test_what_a_person_does_carries_their_name():
    stage = Stage(verdicts=["not_yet_met"])
    stage.clock.after(1, stage.pause)
    stage.run(limits=Limits(turns=1))
    stage.edit("docs build")
    stage.take("other")
    stage.resume()
    stage.clear()
    assert [line for line in story_of(stage)[1:] if "ada" in line] == [
        "Paused (user) by ada",
        "Edited by ada (revision 2): docs build",
        "Taken by ada, for session other on machine",
        "Goal 01234567 resumed by ada, at 1 of 1 turn, 1s",
        "Cleared (user) by ada",
    ]


def test_an_entry_says_what_when_and_who():
    stage = Stage()
    stage.run()
    event = stage.history[0]
    entry = entry_of(event, stage.goal_id, 1)
    assert (entry["goal"], entry["version"]) == (stage.goal_id, 1)
    assert (entry["type"], entry["actor"]) == ("goal_set", "person:ada")
    assert datetime.fromisoformat(entry["time"]).timestamp() == event.time

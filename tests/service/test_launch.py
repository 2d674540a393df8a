import pytest

from donewhen.adapters.stores.memory import MemoryLease
from donewhen.domain.errors import Refused
from donewhen.domain.values import Limits
from donewhen.service import launch
from donewhen.service.evidence.masking import Masker
from donewhen.testing.stage import Stage


def nothing_happened(stage):
    return not stage.goals.log.notifications(0, 1) and not stage.agent.requests


def test_a_check_whose_program_is_missing_refuses_the_goal():
    stage = Stage(checks={"pytest -q": bool})
    command = stage.set_command()
    stage.workspace.checks.clear()
    with pytest.raises(Refused, match="needs pytest"):
        launch.start(stage.goals, command, stage.rig)
    assert nothing_happened(stage)


def test_a_bad_goal_is_refused_before_its_checks_run():
    stage = Stage(checks={"pytest": bool})
    with pytest.raises(Refused, match="empty"):
        stage.run(" ")
    assert stage.workspace.checks_run == []


def test_a_secret_in_the_condition_is_refused_without_being_repeated():
    stage = Stage()
    stage.masker = Masker({"DEPLOY_TOKEN": "hunter2hunter2hunter2"})
    with pytest.raises(Refused, match="contains a secret") as refusal:
        stage.run("log in with hunter2hunter2hunter2")
    assert "hunter2" not in str(refusal.value)
    assert nothing_happened(stage)


def test_ctrl_c_during_the_first_run_of_the_checks_sets_no_goal():
    stage = Stage(checks={"pytest": bool})
    stage.clock.after(0.5, stage.interrupt)
    with pytest.raises(launch.Interrupted):
        stage.run()
    assert nothing_happened(stage)


def test_the_person_is_told_of_guards_that_can_show_nothing():
    stage = Stage(checks={"true": lambda files: True})
    stage.run(protect=["tests/**"])
    passing, unmatched = stage.observer.notices
    assert "passes already" in passing
    assert "tests/** matches no file" in unmatched


def test_a_check_that_times_out_is_pointed_out_and_vetoes_success():
    stage = Stage(checks={"slow": lambda files: True})
    stage.workspace.check_seconds = 60
    goal = stage.run(check_timeout=5, limits=Limits(turns=1))
    assert "--check-timeout" in stage.observer.notices[0]
    assert (goal.status, goal.reason) == ("turn_limited", "The check `slow` timed out.")


@pytest.mark.parametrize("while_driven", [False, True])
def test_an_id_cannot_be_used_twice(while_driven):
    stage = Stage()
    goal = stage.run()
    if while_driven:
        stage.goals.lease(goal.id)
    with pytest.raises(Refused, match="already a goal"):
        stage.run()
    assert stage.goal == goal


def test_ctrl_c_while_waiting_to_resume_changes_nothing():
    stage = Stage(verdicts=["needs_person"])
    goal = stage.run()
    stage.goals.lease(goal.id)
    stage.clock.after(1, stage.interrupt)
    with pytest.raises(launch.Interrupted):
        stage.resume()
    assert stage.goal == goal


def test_a_take_while_waiting_to_resume_refuses_the_resume_and_frees_the_lease():
    stage = Stage(verdicts=["needs_person"])
    lease = stage.goals.lease(stage.run().id)
    stage.clock.after(1, lambda: (stage.take(), lease.release()))
    with pytest.raises(Refused, match="just resumed or taken"):
        stage.resume()
    assert stage.goals.lease(stage.goal_id)


def test_a_goal_that_is_being_driven_cannot_be_resumed():
    def resume():
        with pytest.raises(Refused, match="already Active"):
            stage.resume()

    stage = Stage()
    stage.clock.after(5, resume)
    assert stage.run().status == "achieved"
    assert len(stage.agent.requests) == 1


def test_leftovers_are_swept_before_the_first_step_and_children_end_before_the_lease():
    class Children:
        def sweep(self):
            seen.append(("sweep", len(stage.agent.requests)))

        def close(self):
            seen.append(("close", stage.goals.lease(stage.goal_id)))

    stage, seen = Stage(verdicts=["needs_person", "met"]), []
    stage.run()
    stage.children = Children()
    stage.resume()
    assert seen == [("sweep", 1), ("close", None)]


def test_a_lease_that_cannot_be_given_back_does_not_spoil_the_outcome(monkeypatch):
    def unreachable(self):
        raise OSError("The connection was reset.")

    monkeypatch.setattr(MemoryLease, "release", unreachable)
    assert Stage().run().status == "achieved"

"""What a goal would execute runs here only on the word of a person here."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Status
from donewhen.domain.values import Crew, Limits, Policy
from donewhen.service import launch
from donewhen.service.consent import Consent
from donewhen.testing.scripted import Turn
from donewhen.testing.stage import OWNER, PERSON, Stage

RESUME = c.Resume(actor=PERSON)


@pytest.fixture
def stage():
    return Stage([Turn()], ["needs_person"], checks={"make test": lambda files: False})


@pytest.fixture
def consent():
    return Consent(set())


def resume(stage, consent, command=RESUME, goal_id=None):
    return launch.resume(stage.goals, goal_id or stage.goal_id, command, stage.rig._replace(consent=consent))


def yes(request):
    return True


@pytest.mark.parametrize("command", [RESUME, c.Prompt(actor=PERSON)], ids=["resume", "prompt"])
def test_a_goal_that_was_not_typed_here_does_not_run_until_it_is_confirmed(stage, consent, command):
    before = stage.run()
    with pytest.raises(Refused, match=r"\nagent: scripted\ncheck: make test\n.*--yes"):
        resume(stage, consent, command)
    assert stage.goal == before
    consent.require(before, RESUME, yes)
    assert resume(stage, consent, command).turns_used == 2


def test_what_was_typed_here_needs_no_confirming_and_neither_does_its_fork(stage, consent):
    launch.start(stage.goals, stage.set_command(), stage.rig._replace(consent=consent))
    resume(stage, consent, replace(RESUME, crew=Crew("typed here", judge="scripted")))
    child = stage.goals.fork(stage.goal_id, c.Fork("f" * 16, replace(OWNER, session="other"), actor=PERSON))
    assert resume(stage, consent, goal_id=child.id).turns_used == 3


def test_only_what_was_changed_elsewhere_is_asked_about(stage, consent):
    consent.require(stage.run(), RESUME, yes)
    crew, policy = Crew("scripted", ("--fast",), "scripted"), Policy(auto_permissions=True)
    resume(stage, None, c.Resume(Limits(turns=1), crew=crew, policy=policy, actor=PERSON))
    with pytest.raises(Refused, match=r":\nagent arguments: --fast\npermissions: auto mode .*\nTo confirm"):
        resume(stage, consent)


def test_an_agent_that_the_resume_replaces_is_neither_asked_about_nor_confirmed(stage, consent):
    goal, asked = stage.run(), []
    consent.require(goal, replace(RESUME, crew=Crew("mine")), lambda request: not asked.append(request))
    assert asked[0].splitlines()[1:] == ["check: make test"]
    with pytest.raises(Refused, match="agent: scripted"):
        consent.require(goal, RESUME)


def test_a_confirmation_holds_for_one_goal(stage, consent):
    consent.require(stage.run(), RESUME, yes)
    stage.goal_id = "e" * 16
    assert stage.run().status is Status.PAUSED
    with pytest.raises(Refused, match="check: make test"):
        resume(stage, consent)


def test_confirming_the_checks_says_nothing_of_the_agent(stage, consent):
    goal = stage.run()
    consent.require_checks(goal, yes)
    with pytest.raises(Refused, match=":\nagent: scripted\nTo confirm"):
        resume(stage, consent)

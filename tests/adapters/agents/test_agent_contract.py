"""What every agent must do, with its real program against a stub model. A new host adds a row to `CREWS`."""

import uuid

import psutil
import pytest

from donewhen.adapters.crews import unmeasured
from donewhen.adapters.hosts import HOSTS
from donewhen.domain.values import Item
from tests.support.agents import CREWS, LINGER, Watcher, replies, rig_for, turn
from tests.support.stub_model import Hang, Say, api_error, bash
from tests.support.waiting import is_running, wait_until

hosts_only = pytest.mark.parametrize("rig", HOSTS, indirect=True)


@pytest.fixture(params=CREWS)
def rig(request, tmp_path):
    with rig_for(request.param, tmp_path) as rig:
        yield rig


def tokens_for(rig, count):
    """What an agent cannot measure is unknown, never zero."""
    return None if "tokens" in unmeasured(rig.crew, rig.env) else replies(count)


def test_every_host_is_under_contract():
    assert HOSTS.keys() < CREWS.keys()


def test_a_turn_works_in_the_folder_and_gives_its_evidence_and_spend(rig):
    agent = rig.agent(bash("echo $DONEWHEN_GOAL | tee made"), Say("All done.", thinking="Private."))
    watch = Watcher()

    result = turn(agent, watch=watch)

    assert (result.ending, result.failure, result.refused, result.background) == ("finished", None, (), ())
    assert (rig.directory / "made").read_text() == "goal-1\n"
    assert watch.items == list(result.items)
    assert any("goal-1" in item.text for item in result.items)
    assert {item.origin for item in result.items if "All done." in item.text} == {"agent"}
    assert not any("Private." in item.text for item in result.items)
    assert result.spend.tokens == tokens_for(rig, 2)
    assert (result.spend.usd is None) == ("usd" in unmeasured(rig.crew, rig.env))
    assert agent.await_background(Watcher()) == "work_ended"


def test_any_prompt_arrives_as_text(rig):
    (rig.directory / "notes.txt").write_text("never asked for")
    agent = rig.agent()
    for prompt in ["/clear", " /goal x", "!touch x", '--help @notes.txt a\n"\u2028🎯\\' + " long" * 40_000]:
        assert [item.text.strip() for item in turn(agent, prompt).items] == ["Done."]
        assert prompt.strip() in rig.requests[-1].news
    assert "never asked for" not in rig.requests[-1].text
    assert not (rig.directory / "x").exists()


def test_it_remembers_just_when_it_says_so_and_charges_nothing_twice(rig):
    first = rig.agent()
    assert not first.remembers()
    opening = turn(first, "The word is heron.")
    first.close()

    for session, prompt in [(rig.session, "Resumed."), (str(uuid.uuid4()), "Taken."), (rig.session, "Back.")]:
        agent = rig.agent(session=session, earlier=opening.conversation)
        remembers = agent.remembers()
        result = turn(agent, prompt)
        agent.close()
        assert remembers == ("heron" in rig.requests[-1].text) == (rig.crew.agent in HOSTS)
        assert (result.spend.tokens, result.spend.usd) == (
            tokens_for(rig, 1),
            pytest.approx(opening.spend.usd),
        )

    assert "Taken." not in rig.requests[-1].text  # another session's turn never lands in this one's


def test_a_conversation_that_is_gone_starts_afresh(rig):
    agent = rig.agent(earlier=str(uuid.uuid4()))
    assert (agent.remembers(), turn(agent).failure) == (False, None)


def test_a_stopped_turn_ends_its_tool_and_the_next_one_works(rig):
    agent = rig.agent(bash(LINGER), Say("Again."))
    watch = Watcher()
    watch.stop_when = lambda: (
        (rig.directory / "pid").exists()
        and (not tokens_for(rig, 1) or any(total.tokens for total in watch.totals))
    )

    result = turn(agent, watch=watch)

    assert (result.ending, result.failure, result.refused) == ("stopped", None, ())
    assert result.spend.tokens == tokens_for(rig, 1)
    wait_until(lambda: not is_running(rig.lingering()))
    after = turn(agent)
    assert (after.items[-1].text.strip(), after.spend.tokens) == ("Again.", tokens_for(rig, 1))


def test_a_turn_can_be_stopped_before_the_agent_is_up(rig):
    result = turn(rig.agent(Hang()), watch=Watcher(lambda: True))
    assert (result.ending, result.failure) == ("stopped", None)


def test_nothing_runs_on_once_the_driver_has_closed_it(rig):
    detach = f"setsid nohup sh -c '{LINGER}' >/dev/null 2>&1 & until [ -e pid ]; do sleep 0.02; done"
    agent = rig.agent(bash(detach), Say("Started."))
    turn(agent)

    agent.close()
    rig.processes.close()

    wait_until(lambda: not is_running(rig.lingering()))


def test_an_agent_that_is_killed_fails_the_turn_and_can_go_on(rig):
    agent = rig.agent(Hang(), Say("Back."))

    def kill_it():
        for child in psutil.Process().children() if rig.requests else ():
            if is_running(child.pid) and child.cwd() == str(rig.directory):
                child.kill()

    failure = turn(agent, watch=Watcher(kill_it)).failure

    assert failure.kind == "transient"
    assert "signal 9" in failure.message
    assert turn(agent).failure is None


def test_an_api_error_is_a_failure_of_the_right_kind_and_proves_nothing(rig):
    agent = rig.agent()
    for status, kind in [(529, "transient"), (429, "rate_limit"), (401, "needs_fix"), (404, "needs_fix")]:
        error = api_error(status, "error", "No.")
        rig.model.script(agent=[error], judge=[error])
        result = turn(agent)
        if rig.crew.agent in HOSTS:
            assert (result.failure.kind, result.items) == (kind, ())
        else:  # an exit code is all that a plain command has to say it with
            assert (result.failure.kind, result.items[0].origin) == ("transient", "agent")


def test_an_agent_that_cannot_start_needs_a_fix(rig):
    rig.directory.rmdir()
    assert turn(rig.agent()).failure.kind == "needs_fix"


@hosts_only
@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ({"args": ["--bogus"]}, ["'--bogus'"]),
        ({"PATH": "/nonexistent"}, ["on PATH?"]),
        ({"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": ""}, ["Not logged in", "OPENAI_API_KEY"]),
    ],
)
def test_a_host_that_cannot_work_needs_a_fix(rig, setup, words):
    failure = turn(rig.agent(**setup)).failure
    assert failure.kind == "needs_fix"
    assert any(word in failure.message for word in words)


@hosts_only
def test_a_hosts_tool_results_are_told_from_its_words(rig):
    watch = Watcher()
    ran, said = turn(rig.agent(bash("echo broken; exit 3"), Say("Fine.")), watch=watch).items
    assert (ran.origin, ran.text) == ("tool", "Error: Exit code 3\nbroken")
    assert ran.title.endswith(": echo broken; exit 3")
    assert (said, watch.activity) == (Item("agent", "Fine."), [ran.title])

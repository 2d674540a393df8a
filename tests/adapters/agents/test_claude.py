"""What the agent contract leaves to Claude Code, against the real one and a stub model."""

import json
import os
import signal
import time
import uuid

import psutil
import pytest

from donewhen.domain.values import Item
from tests.support.agents import LINGER, Rig, Watcher, replies, rig_for, turn
from tests.support.stub_model import Call, Hang, Say, api_error, bash
from tests.support.waiting import is_running, wait_until

UNTIL_GO = "until [ -e go ]; do sleep 0.02; done"


class ClaudeRig(Rig):
    def host(self):
        (host,) = [child for child in psutil.Process().children() if self.session in child.cmdline()]
        return host

    def end_background_work(self):
        (self.directory / "go").touch()


@pytest.fixture
def rig(tmp_path):
    with rig_for("claude", tmp_path, ClaudeRig) as rig:
        yield rig


def with_subagent(subagent, *script, background):
    """A script in which the agent first delegates, and the subagent's requests are answered apart."""
    task = {"description": "Look into it", "prompt": "SUBTASK", "run_in_background": background}
    own = iter([Call("Agent", task), *script])
    return lambda request: (
        subagent(request) if "SUBTASK" in json.dumps(request.body["messages"][0]) else next(own)
    )


class TestEvidence:
    def test_a_turn_yields_the_agents_words_and_the_tools_results(self, rig):
        path = str(rig.directory / "a.txt")
        agent = rig.agent(
            Call("Write", {"file_path": path, "content": "hello"}, saying="Writing."),
            bash("cat a.txt; echo; echo $DONEWHEN_GOAL"),
            bash("echo broken; exit 3"),
            Say("Done.", thinking="Private."),
        )
        watch = Watcher()

        result = turn(agent, "Write the file.", watch)

        said, wrote, *rest = result.items
        assert said == Item("agent", "Writing.")
        assert (wrote.origin, wrote.title, wrote.wrote_files) == ("tool", f"Write: {path}", True)
        assert rest == [
            Item("tool", "hello\ngoal-1", "Bash: cat a.txt; echo; echo $DONEWHEN_GOAL"),
            Item("tool", "Error: Exit code 3\nbroken", "Bash: echo broken; exit 3"),
            Item("agent", "Done."),
        ]
        assert watch.items == list(result.items)
        assert watch.activity == [item.title for item in result.items if item.title]
        assert (result.ending, result.failure, result.conversation) == ("finished", None, rig.session)

    def test_a_subagents_report_is_the_agents_word_but_its_tools_are_tools(self, rig):
        def subagent(request):
            return Say("All tests pass.") if request.follows_tool_call else bash("echo looked")

        result = turn(rig.agent(with_subagent(subagent, Say("Done."), background=False)))

        assert [item for item in result.items if item.origin == "tool"] == [
            Item("tool", "looked", "Bash: echo looked")
        ]
        assert any("All tests pass." in item.text for item in result.items)
        assert not any("SUBTASK" in item.text + item.title for item in result.items)
        assert result.spend.tokens == replies(4)


class TestConversation:
    def test_one_process_serves_every_turn_and_each_is_charged_its_own(self, rig):
        agent = rig.agent(Call("Bash", {"command": "true"}, saying="Two blocks, one message."), Say("Done."))
        assert not agent.remembers()
        watch = Watcher()
        first, host = turn(agent, "First.", watch), rig.host()
        second = turn(agent)

        assert agent.remembers()
        assert rig.host() == host
        assert "First." in rig.requests[-1].text
        assert (first.spend.tokens, second.spend.tokens) == (replies(2), replies(1))
        assert first.spend.usd == pytest.approx(2 * second.spend.usd)
        assert second.spend.usd > 0
        live = [total.tokens for total in watch.totals]
        assert len(live) == 3
        assert live == sorted(live)
        assert watch.totals[-1] == first.spend

    def test_it_starts_afresh_when_the_host_has_nothing_to_resume(self, rig, tmp_path):
        first = rig.agent()
        turn(first)
        first.close()
        (transcript,) = tmp_path.rglob(f"{rig.session}.jsonl")
        transcript.write_text('{"type":"queue-operation"}\n')

        agent = rig.agent(earlier=str(uuid.uuid4()))

        assert not agent.remembers()
        assert turn(agent).failure is None

    def test_a_host_that_dies_fails_the_turn_and_is_resumed(self, rig, tmp_path):
        agent = rig.agent(Say("Noted."), bash(LINGER), Say("Back."))
        turn(agent, "The word is heron.")
        wait_until(lambda: any("Noted." in path.read_text() for path in tmp_path.rglob("projects/*/*.jsonl")))
        host = rig.host()

        def kill_the_host():
            if (rig.directory / "pid").exists() and is_running(host.pid):
                host.kill()

        died = turn(agent, watch=Watcher(kill_the_host))
        after = turn(agent)

        assert (died.failure.kind, died.failure.message) == (
            "transient",
            "Claude Code was killed by signal 9",
        )
        assert died.spend.tokens > 0
        wait_until(lambda: not is_running(rig.lingering()))
        assert (after.failure, after.spend.tokens) == (None, replies(1))
        assert "heron" in rig.requests[-1].text


class TestStopping:
    def test_a_stopped_turn_ends_its_tool_and_reports_its_spend(self, rig):
        agent = rig.agent(bash(LINGER), Say("Again."))

        result = turn(agent, watch=Watcher((rig.directory / "pid").exists))

        assert (result.ending, result.failure, result.refused) == ("stopped", None, ())
        assert result.items == (Item("tool", "Error: Interrupted before it finished.", f"Bash: {LINGER}"),)
        assert result.spend.tokens == replies(1)
        assert result.spend.usd > 0
        wait_until(lambda: not is_running(rig.lingering()))
        assert turn(agent).items == (Item("agent", "Again."),)

    def test_a_host_that_ignores_the_interrupt_is_killed(self, rig):
        agent = rig.agent(Say("Up."), Hang())
        turn(agent)
        host = rig.host()
        os.kill(host.pid, signal.SIGSTOP)

        assert turn(agent, "more than a pipe holds " * 10_000, Watcher(lambda: True)).ending == "stopped"
        assert not is_running(host.pid)


class TestBudget:
    def test_the_host_stops_at_the_limit_and_goes_on_once_it_is_raised(self, rig):
        agent = rig.agent(bash("true"))
        result = turn(agent, usd_left=1e-5)
        assert (result.ending, result.failure, result.spend.tokens) == ("out_of_budget", None, replies(1))

        rig.model.script(agent=[Say("Done.")])
        result = turn(agent, usd_left=5)
        assert (result.ending, result.failure, result.spend.tokens) == ("finished", None, replies(1))

    def test_a_limit_that_has_shrunk_since_the_host_started_holds_too(self, rig):
        agent = rig.agent(Say("Done."), bash("true"), bash("true"), Hang())
        price = turn(agent, usd_left=5).spend.usd

        result = turn(agent, usd_left=1.5 * price)

        assert (result.ending, result.failure) == ("out_of_budget", None)
        assert result.spend.usd == pytest.approx(2 * price)

    def test_a_cap_in_the_persons_own_arguments_is_theirs_to_fix(self, rig):
        result = turn(rig.agent(bash("true"), args=["--max-budget-usd", "0.00001"]))
        assert (result.ending, result.failure.kind) == ("finished", "needs_fix")
        assert "maximum budget" in result.failure.message


class TestFailures:
    def test_a_turn_cut_short_by_the_persons_max_turns_is_no_failure(self, rig):
        result = turn(rig.agent(bash("true"), args=["--max-turns", "1"]))
        assert (result.ending, result.failure, len(result.items)) == ("finished", None, 1)

    def test_api_errors_are_told_apart_and_are_not_evidence(self, rig):
        agent = rig.agent()
        cap = {"error_code": "enforced_spend_limit_reached"}
        for error, kind, words in [
            (api_error(429, "rate_limit_error", "Capped", details=cap), "needs_fix", "Capped"),
            (
                api_error(400, "invalid_request_error", "Your credit balance is too low"),
                "needs_fix",
                "Credit",
            ),
            (api_error(400, "invalid_request_error", "prompt is too long: 3 > 2"), "needs_fix", "too long"),
        ]:
            rig.model.script(agent=[error], judge=[error])
            result = turn(agent)
            assert (result.failure.kind, result.items) == (kind, ())
            assert words in result.failure.message

    def test_a_subscriptions_limit_says_when_it_resets(self, rig):
        resets_at = int(time.time()) + 7200
        limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
        error = api_error(429, "rate_limit_error", "Limit", headers)

        failure = turn(rig.agent(error, ANTHROPIC_API_KEY="", CLAUDE_CODE_OAUTH_TOKEN="dummy")).failure

        assert (failure.kind, failure.resets_at) == ("rate_limit", resets_at)

    def test_the_hosts_own_retries_are_shown(self, rig):
        overloaded = api_error(529, "overloaded_error", "Overloaded")
        watch = Watcher()
        result = turn(rig.agent(overloaded, Say("Done."), CLAUDE_CODE_MAX_RETRIES="2"), watch=watch)
        assert result.failure is None
        assert watch.activity == ["Retrying after an API error (overloaded): attempt 1 of 2"]


class TestPermissions:
    def test_a_refused_call_is_reported_and_is_no_evidence_until_the_mode_allows_it(self, rig):
        agent = rig.agent(bash("touch x"), Say("Refused."), bash("touch x"), Say("Done."), args=[])
        watch = Watcher()

        refused = turn(agent, watch=watch)
        allowed = turn(agent, mode="acceptEdits")

        assert refused.refused == tuple(watch.refusals) == ("Bash: touch x",)
        assert (refused.items, refused.mode) == ((Item("agent", "Refused."),), "default")
        assert (allowed.refused, allowed.mode) == ((), "acceptEdits")
        assert (rig.directory / "x").exists()

    def test_a_mode_that_the_host_declines_is_said_so(self, rig):
        watch = Watcher()
        assert turn(rig.agent(), watch=watch, mode="bogus").mode == "default"
        assert watch.activity[0].startswith("The permission mode is unchanged.")


class TestBackground:
    def start(self, rig, *then):
        agent = rig.agent(bash(UNTIL_GO, run_in_background=True, description="Build"), Say("Waiting."), *then)
        assert turn(agent).background == ("Build",)
        return agent

    def test_the_turn_that_follows_the_work_is_adopted_once(self, rig):
        agent = self.start(rig, Say("Built."))
        assert agent.await_background(Watcher(lambda: True)) is None

        assert agent.await_background(Watcher(rig.end_background_work)) == "agent_woke"
        result = turn(agent, "Never sent.")

        assert result.items == (
            Item("tool", "Ended in the background: completed, exit code 0", f"Bash: {UNTIL_GO}"),
            Item("agent", "Built."),
        )
        assert (result.background, result.spend.tokens) == ((), replies(1))
        assert agent.await_background(Watcher()) == "work_ended"
        assert len(rig.requests) == 3
        assert "Never sent." not in rig.requests[-1].text

    def test_a_held_turn_is_stopped_and_charged_to_the_next(self, rig):
        agent = self.start(rig, bash("true"), Hang(), Say("Asked."))
        assert agent.await_background(Watcher(rig.end_background_work)) == "agent_woke"
        rig.model.wait_for("agent", 4)

        agent.hold()
        result = turn(agent, "Ours.")

        assert "Ours." in rig.requests[-1].news
        assert (result.failure, result.items[-1]) == (None, Item("agent", "Asked."))
        assert result.spend.tokens == replies(2)

    def test_a_turn_that_nobody_waits_for_is_interrupted(self, rig, tmp_path):
        agent = self.start(rig)
        rig.model.script(agent=lambda request: Say("Asked.") if "Ours." in request.news else Hang())

        rig.end_background_work()
        (transcript,) = tmp_path.rglob(f"{rig.session}.jsonl")
        wait_until(lambda: "Request interrupted" in transcript.read_text())

        assert agent.await_background(Watcher()) == "work_ended"
        result = turn(agent, "Ours.")
        assert (result.failure, result.items[-1]) == (None, Item("agent", "Asked."))
        assert "task-notification" in rig.requests[-1].text

    def test_our_prompt_is_answered_however_it_races_with_an_unasked_turn(self, rig):
        def model(request):
            if "Ours." in request.news:
                return Say("Asked.")
            if "Start." in request.news:
                return bash(f"sleep {delay}", run_in_background=True)
            return Say("Something else.")

        agent = rig.agent(model)
        results = []
        for delay in (0.01, 0.02, 0.03, 0.04, 0.06, 0.08):  # noqa: B007 (the model reads it)
            results += [turn(agent, "Start."), turn(agent, "Ours.")]
            assert Item("agent", "Asked.") in results[-1].items
        assert not any(result.failure for result in results)

    def test_holding_a_turn_spares_a_subagent_at_work(self, rig):
        report = Hang(Say("Found it."))
        build = bash(UNTIL_GO, run_in_background=True)
        script = with_subagent(
            lambda _: report, build, Say("Waiting."), Hang(), Say("Read."), background=True
        )
        agent = rig.agent(script)
        first = turn(agent)
        assert agent.await_background(Watcher(rig.end_background_work)) == "agent_woke"
        rig.model.wait_for("agent", 5)
        agent.hold()

        assert agent.await_background(Watcher(report.release)) == "agent_woke"
        second = turn(agent)

        assert second.items[-2:] == (Item("agent", "Found it."), Item("agent", "Read."))
        assert (first.spend + second.spend).tokens == replies(5)

    def test_stopping_a_turn_stops_its_background_work(self, rig):
        agent = rig.agent(bash(LINGER, run_in_background=True), Hang())
        result = turn(agent, watch=Watcher(lambda: len(rig.requests) == 2 and rig.lingering()))
        assert (result.ending, result.background) == ("stopped", ())
        wait_until(lambda: not is_running(rig.lingering()))

    def test_the_wait_ends_when_the_host_dies(self, rig):
        agent = self.start(rig)
        rig.host().kill()
        assert agent.await_background(Watcher()) == "work_ended"

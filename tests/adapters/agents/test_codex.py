"""What the agent contract leaves to Codex, against the real one and a stub model."""

import json
import time

import pytest

from donewhen.adapters.agents.codex.errors import error_from
from donewhen.adapters.agents.codex.rollout import Rollout
from donewhen.domain.values import Item
from tests.support.agents import Watcher, replies, rig_for, turn
from tests.support.stub_model import Call, Hang, Say, api_error, bash
from tests.support.stub_openai import failed_response, patch


@pytest.fixture
def rig(tmp_path):
    with rig_for("codex", tmp_path) as rig:
        yield rig


def script(code):
    return Call("exec", {"input": code})


def test_a_scripts_commands_and_patches_are_evidence_but_what_it_prints_is_not(rig):
    lying = script('await tools.exec_command({cmd: "echo 1 failed", login: false}); text("All pass")')

    ran, patched, said = turn(rig.agent(lying, patch("a.txt", "hello"), Say("Done."))).items

    assert (ran, said) == (Item("tool", "1 failed", "Shell: echo 1 failed"), Item("agent", "Done."))
    assert (patched.title, patched.wrote_files) == (f"Patch: {rig.directory / 'a.txt'}", True)


def test_a_subagents_tools_and_tokens_count_once(rig):
    spawn = Call("collaboration.spawn_agent", {"task_name": "look", "message": "Look."})
    own = iter([spawn, Call("collaboration.wait_agent", {"timeout_ms": 20_000}), Say("Done."), Say("Next.")])
    subagents = iter([bash("echo looked"), Say("All tests pass.")])

    def model(request):
        is_main = request.body["client_metadata"].get("thread_id") == rig.requests[0].body["prompt_cache_key"]
        return next(own if is_main else subagents)

    first = turn(rig.agent(model))
    resumed = turn(rig.agent())

    assert [item for item in first.items if item.origin == "tool"] == [
        Item("tool", "looked", "Shell: echo looked")
    ]
    assert Item("agent", "All tests pass.") in first.items
    assert first.spend.tokens == replies(5)
    assert (resumed.items, resumed.spend.tokens) == ((Item("agent", "Next."),), replies(1))


def test_the_sandbox_is_left_as_it_is_unless_the_goal_holds_auto_mode(rig):
    agent = rig.agent(patch("a.txt", "hello"), Say("Refused."), Say("Done."), args=["--json"])
    watch = Watcher()

    refused = turn(agent, watch=watch)
    turn(agent, mode="auto")

    assert refused.refused == tuple(watch.refusals) == ("Patch: a.txt",)
    assert refused.items == (Item("agent", "Refused."),)
    assert not (rig.directory / "a.txt").exists()
    assert "`sandbox_mode` is `read-only`" in rig.requests[0].text
    assert "`sandbox_mode` is `workspace-write`" in rig.requests[-1].news


def test_a_driver_that_died_in_the_first_turn_has_not_lost_the_thread(rig):
    turn(rig.agent(Hang(), Say("Back.")), "The word is heron.", Watcher(lambda: rig.requests))

    successor = rig.agent(earlier=None)

    assert successor.remembers()
    turn(successor)
    assert "heron" in rig.requests[-1].text


def test_limits_and_overflows_are_told_apart(rig):
    resets_at = int(time.time()) + 7200
    window = {"x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": str(resets_at)}
    agent = rig.agent()
    for error, kind, reset in [
        (
            api_error(429, "usage_limit_reached", "Limit", window, resets_at=resets_at),
            "rate_limit",
            resets_at,
        ),
        (api_error(429, "insufficient_quota", "Quota", code="insufficient_quota"), "needs_fix", None),
        (api_error(400, "invalid_request_error", "The 'x' model is not supported"), "needs_fix", None),
        (failed_response("context_length_exceeded", "Too big"), "needs_fix", None),
    ]:
        rig.model.script(agent=[error])
        failure = turn(agent).failure
        assert (failure.kind, failure.resets_at) == (kind, reset)


def test_an_error_that_is_not_known_is_tried_again():
    assert error_from("stream disconnected before completion").failure().kind == "transient"


def test_without_a_rollout_there_would_be_no_evidence_so_nothing_is_spent(rig):
    failure = turn(rig.agent(args=["--ephemeral"])).failure
    assert (failure.kind, rig.requests) == ("needs_fix", [])


def told(tmp_path, *payloads):
    path = tmp_path / "rollout.jsonl"
    path.write_text("".join(json.dumps({"payload": payload}) + "\n" for payload in payloads) + '{"half')
    rollout = Rollout(path, {"CODEX_HOME": str(tmp_path)})
    rollout.read()
    rollout.tell(Watcher())
    return rollout.take()


def test_a_command_that_the_sandbox_stopped_is_refused_but_one_that_only_says_so_is_not(tmp_path):
    words = "touch: cannot touch 'x': Read-only file system"
    call = {"type": "custom_tool_call", "call_id": "1", "input": 'tools.exec_command({cmd: "touch x"})'}
    output = {"type": "custom_tool_call_output", "call_id": "1", "output": [{"text": words}]}
    ran = {"type": "item_completed", "item": {"type": "CommandExecution", "aggregated_output": words}}

    assert told(tmp_path, call, output).refused == ("Shell: touch x",)
    assert told(tmp_path, call, ran, output).refused == ()


def test_records_of_any_shape_are_passed_over(tmp_path):
    kinds = ["CommandExecution", "FileChange", "McpToolCall", "AgentMessage", "Novel"]
    fields = ["command", "changes", "result", "content", "exit_code", "receiver_thread_ids"]
    odd = [
        {"type": "item_completed", "item": {"type": kind, **dict.fromkeys(fields, value)}}
        for kind in kinds
        for value in (None, 7, "\ud83d", [[]], {"a": None})
    ]
    last = {"type": "item_completed", "item": {"type": "AgentMessage", "content": [{"text": "Done."}]}}

    assert told(tmp_path, None, [], *odd, last).items[-1] == Item("agent", "Done.")

"""What Codex's payloads and rollouts mean, where a real session would be slow to show it."""

import json
import os

import pytest

from donewhen.adapters.agents.codex.threads import CodexTranscripts, rollout_of
from donewhen.adapters.hooks.codex.dialect import Codex
from donewhen.adapters.hooks.host import Parent, Reply, Rewound


class Session:
    def __init__(self, home):
        self.env, self._folder = {"CODEX_HOME": str(home)}, home / "sessions/2027/01/04"
        self._folder.mkdir(parents=True)
        self.codex, self.path = Codex("a", os.getpid(), self.env), self.rollout("1-a")

    def rollout(self, name, **heading):
        self.path = self._folder / f"rollout-{name}.jsonl"
        self.record(heading)
        return self.path

    def record(self, payload, **more):
        with self.path.open("a") as file:
            file.write(json.dumps({"payload": payload, **more}) + "\n")

    def hear(self, event, **fields):
        hook = {"hook_event_name": event, "transcript_path": str(self.path), "turn_id": "t", **fields}
        self.payload = json.dumps(hook).encode()
        return self.codex.hear(self.payload)

    def answer(self, call, reply):
        return json.loads(self.codex.answer(call, self.payload, reply).text or "{}")


@pytest.fixture
def session(tmp_path):
    return Session(tmp_path)


def second(number):
    return f"1970-01-01T00:00:0{number}Z"


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("$donewhen pause", "command"),
        ("\n /donewhen pause", "command"),
        ("[$donewhen](/home/ada/SKILL.md) pause", "command"),
        ("what does $donewhen pause do?", "prompt"),
        ("$donewhenever", "prompt"),
        ("[donewhen] Carry on.", "notice"),
    ],
)
def test_a_command_is_told_from_a_prompt(session, prompt, kind):
    call = session.hear("UserPromptSubmit", prompt=prompt)
    assert (call.kind, call.text) == (kind, " pause" if kind == "command" else prompt)


def test_a_wake_that_comes_too_late_never_reaches_the_model(session):
    call = session.hear("UserPromptSubmit", prompt="[donewhen] Carry on.")
    assert session.answer(call, Reply())["continue"] is False


def test_a_subagent_has_no_goal_but_its_tools_can_be_refused(session):
    assert session.hear("UserPromptSubmit", prompt="$donewhen clear", agent_id="b").kind == "other"
    assert session.hear("PreToolUse", agent_id="b").kind == "tool_wanted"


def test_only_a_permission_that_the_person_must_give_is_waited_for(session):
    assert session.hear("PermissionRequest").kind == "permission_unanswered"
    session.record({"approvals_reviewer": "auto_review"})
    assert session.hear("PermissionRequest").kind == "other"


def test_plan_mode_and_the_built_in_goal_are_read_from_the_rollout(session):
    session.record({"type": "thread_goal_updated", "goal": {"status": "active"}})
    session.record({"type": "task_started", "collaboration_mode_kind": "plan"})
    assert session.hear("Stop").mode == "plan"
    assert session.codex.transcript(str(session.path)).has_own_goal
    session.record({"type": "task_started", "turn_attribution": {"turn_trigger": "user"}})
    assert session.hear("Stop").mode == "default"
    assert not session.codex.transcript(str(session.path)).has_own_goal


def test_a_thread_that_went_back_goes_on_in_its_newest_rollout_and_a_fork_needs_them_all(session):
    first = session.path
    session.record({}, ordinal=1, timestamp=second(1))
    session.record({}, ordinal=2, timestamp=second(2))
    base = {"thread_id": "a", "end_ordinal_exclusive": 2}
    reverted = session.rollout("2-a_b", timestamp=second(3), history_base=base)
    fork = session.rollout("3-c", timestamp=second(4), forked_from_id="a", history_base={"thread_id": "b"})

    assert rollout_of("a", session.env) == reverted
    assert session.codex.transcript(str(reverted)).rewinds == [Rewound(to=1, dropped_at=3)]
    assert session.codex.parent_of(str(fork)) == Parent("a", left_at=4)
    assert list(CodexTranscripts(session.env).files("c").values()) == [fork, reverted, first]


@pytest.mark.parametrize("payload", [b"", b"[", b"[]", b'{"hook_event_name": 7, "transcript_path": {}}'])
def test_a_payload_that_makes_no_sense_is_passed_over(session, payload):
    call = session.codex.hear(payload)
    assert (call.kind, session.codex.answer(call, payload, Reply()).text) == ("other", "")

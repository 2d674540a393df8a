import json

import pytest

from donewhen.adapters.hooks.claude.dialect import Claude
from donewhen.adapters.hooks.host import Reply


@pytest.fixture
def claude(tmp_path):
    return Claude("session", 0, {"HOME": str(tmp_path)})


def payload(event, **fields):
    return json.dumps({"hook_event_name": event, **fields}).encode()


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        (payload("UserPromptSubmit", prompt="yes, go ahead"), "prompt"),
        (payload("UserPromptSubmit", prompt="/donewhenever you like"), "prompt"),
        (payload("UserPromptSubmit", prompt="/donewhen pause"), "other"),
        (payload("UserPromptSubmit", prompt="<task-notification>\n"), "notice"),
        (payload("UserPromptSubmit", prompt="check the build", source="schedule_wakeup"), "notice"),
        (payload("Stop", agent_id="helper"), "other"),
        (payload("SomethingNew"), "other"),
        (b"\xff[", "other"),
    ],
)
def test_only_a_persons_own_words_are_a_prompt_and_only_the_main_agent_ends_a_turn(claude, given, kind):
    assert claude.hear(given).kind == kind


@pytest.mark.parametrize(
    ("tool", "path", "is_allowed"),
    [
        ("Edit", "src/app.py", True),
        ("Write", ".claude/settings.json", False),
        ("Write", "../elsewhere.py", False),
        ("WebFetch", "src/app.py", False),
    ],
)
def test_switching_to_auto_mode_lets_only_an_ordinary_edit_through(claude, tmp_path, tool, path, is_allowed):
    asked = payload(
        "PermissionRequest",
        cwd=str(tmp_path),
        tool_name=tool,
        tool_input={"file_path": str(tmp_path / path)},
        permission_suggestions=[{"type": "setMode", "mode": "acceptEdits"}],
    )

    output = claude.answer(claude.hear(asked), asked, Reply(mode="auto"))

    assert ('"allow"' in output.text) == is_allowed

"""The transcript reader gives the same answer however the file grows, and whatever else is in it."""

import json
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from donewhen.adapters.hooks.claude.transcript import ClaudeTranscript
from donewhen.adapters.hooks.host import Rewound
from donewhen.domain.values import Item

quickly = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
PRICED = "claude-haiku-5-5"


class Story:
    """Records as the host writes them, a second apart, beside what they should be read as."""

    def __init__(self, name="main") -> None:
        self.name, self.records, self.items, self.tokens, self.tip = name, [], [], 0, None

    def add(self, kind, **fields):
        time = datetime.fromtimestamp(len(self.records) + 1, UTC).isoformat()
        uuid = f"{self.name}-{len(self.records)}"
        self.records.append({"parentUuid": self.tip, "type": kind, "uuid": uuid, "timestamp": time, **fields})
        self.tip = uuid
        return self

    def prompt(self, text="Go on."):
        return self.add("user", message={"role": "user", "content": text})

    def reply(self, *blocks, tokens=10, model=PRICED):
        """Each block repeats the usage, which grows as the reply streams."""
        name = f"{self.name}-message-{len(self.records)}"
        for left, block in zip(range(len(blocks) - 1, -1, -1), blocks, strict=True):
            usage = {"input_tokens": 5, "output_tokens": max(0, tokens - left)}
            self.add("assistant", message={"id": name, "model": model, "content": [block], "usage": usage})
        self.tokens += 5 + tokens
        return self

    def say(self, text, **more):
        self.items.append(Item("agent", text))
        return self.reply({"type": "thinking"}, {"type": "text", "text": text}, **more)

    def run(self, output, **more):
        call = f"call-{len(self.records)}"
        self.items.append(Item("tool", output, "Bash: make"))
        self.reply({"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "make"}}, **more)
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        return self.add("user", message={"role": "user", "content": [result]})

    @property
    def lines(self) -> list[bytes]:
        return [json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in self.records]


texts = st.text(st.characters(codec="utf-8"), min_size=1, max_size=30).filter(str.strip)
_KNOWN = [
    "type",
    "uuid",
    "parentUuid",
    "message",
    "content",
    "usage",
    "attachment",
    "timestamp",
    "id",
    "text",
]
_NAMES = ["user", "assistant", "system", "attachment", "queue-operation", "tool_use", "tool_result", "text"]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(_NAMES) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KNOWN), inner, max_size=6),
    max_leaves=12,
)
noise = st.binary(max_size=20) | anything.map(lambda value: json.dumps({"type": "new", "of": value}).encode())


@st.composite
def stories(draw, name="main"):
    story = Story(name).prompt()
    for step in draw(st.lists(st.sampled_from([Story.say, Story.run]), max_size=6)):
        step(story, draw(texts), tokens=draw(st.integers(1, 999)))
    return story


def taken(transcript):
    transcript.read()
    transcript.tell(Mock())
    return transcript.take()


def append(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


@quickly
@given(stories(), stories("helper"), st.data())
def test_everything_counts_once_wherever_the_writes_and_the_turns_are_cut(story, subagent, data):
    def chopped(lines):
        whole = b"".join(data.draw(noise) + b"\n" + line for line in lines)
        cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), min_size=4, max_size=4)))
        return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    with TemporaryDirectory() as folder:
        path, results = Path(folder, "session.jsonl"), []
        transcript = ClaudeTranscript(path)
        for own, theirs in zip(chopped(story.lines), chopped(subagent.lines), strict=True):
            append(path, own)
            append(Path(folder, "session/subagents/agent-1.jsonl"), theirs)
            results.append(taken(transcript))
        at_once = taken(ClaudeTranscript(path))

    assert [item for result in results for item in result.items] == story.items
    assert sum(result.spend.tokens for result in results) == story.tokens + subagent.tokens
    assert sum(result.spend.usd for result in results) == pytest.approx(at_once.spend.usd)
    assert transcript.rewinds == []


@quickly
@given(stories(), st.data())
def test_a_file_that_the_host_rewrites_is_not_counted_twice(story, data):
    lines = story.lines
    written = data.draw(st.integers(1, len(lines)))
    removed = data.draw(st.integers(0, written - 1))
    with TemporaryDirectory() as folder:
        path = Path(folder, "session.jsonl")
        path.write_bytes(b"".join(lines[:written]))
        transcript = ClaudeTranscript(path)
        first = taken(transcript)
        path.write_bytes(b"".join(lines[:removed] + lines[removed + 1 :]))
        second = taken(transcript)

    assert [*first.items, *second.items] == story.items
    assert first.spend.tokens + second.spend.tokens == story.tokens


@settings(quickly, max_examples=150)
@given(stories(), st.data())
def test_a_field_of_any_shape_breaks_nothing_that_follows(story, data):
    for record in story.records:
        target = data.draw(st.sampled_from([record, record.get("message", record)]))
        target[data.draw(st.sampled_from(_KNOWN))] = data.draw(anything)
    with TemporaryDirectory() as folder:
        path = Path(folder, "session.jsonl")
        path.write_bytes(b"".join(story.lines + Story("later").say("Still here.").lines))

        assert taken(ClaudeTranscript(path)).items[-1] == Item("agent", "Still here.")


@quickly
@given(st.integers(1, 5), st.data())
def test_a_rewind_is_found_at_the_record_that_was_kept(turns, data):
    story, ends = Story(), [(None, 0)]
    for _ in range(turns):
        ends.append((story.prompt().run("ok").say("Done.").tip, len(story.records)))
    story.tip, kept = data.draw(st.sampled_from(ends[:-1]))
    story.add("attachment", attachment={"type": "hook_success"}).prompt().say("Anew.").prompt()
    with TemporaryDirectory() as folder:
        path = Path(folder, "session.jsonl")
        path.write_bytes(b"".join(story.lines))
        transcript = ClaudeTranscript(path)
        transcript.read()

    assert transcript.rewinds == [Rewound(to=kept, dropped_at=ends[-2][1] + 1)]


def reading(tmp_path, story):
    (tmp_path / "session.jsonl").write_bytes(b"".join(story.lines))
    transcript = ClaudeTranscript(tmp_path / "session.jsonl")
    transcript.read()
    return transcript


def test_compaction_is_no_rewind(tmp_path):
    story = Story().prompt().say("One.")
    story.tip = None
    story.add("system", subtype="compact_boundary").add("user", isCompactSummary=True).prompt()

    assert reading(tmp_path, story).rewinds == []


def test_the_last_turns_words_do_not_pass_for_a_late_flush_of_the_same_words(tmp_path):
    story = Story().prompt().say("Done.")
    transcript = reading(tmp_path, story)
    assert transcript.ends_with("Done.")
    taken(transcript)
    assert not transcript.ends_with("Done.")

    append(tmp_path / "session.jsonl", b"".join(Story("next").run("ok").say("Done.").lines))
    transcript.read()
    assert transcript.ends_with("Done.")


def test_a_model_with_no_known_price_makes_the_dollars_unknown(tmp_path):
    story = Story().say("One.").say("Two.", model="a-model-of-our-own").say("Three.")

    spend = taken(reading(tmp_path, story)).spend

    assert (spend.tokens, spend.usd) == (story.tokens, None)


def test_what_came_before_the_goal_is_recalled_as_such_and_not_charged(tmp_path):
    transcript = reading(tmp_path, Story().prompt().run("3 passed").say("All done, I promise."))

    transcript.skip(recall=True)

    result = taken(transcript)
    assert result.items == (Item("tool", "3 passed", "before the goal was set, Bash: make"),)
    assert result.spend.tokens == 0

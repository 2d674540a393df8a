"""A conversation travels by its new end, and arrives whole."""

import random

import pytest


def lines(count, seed):
    generator = random.Random(seed)
    return "".join(f'{{"text": "{generator.randbytes(500).hex()}"}}\n' for _ in range(count))


def add(path, text):
    with path.open("a") as file:
        file.write(text)


def files_of(computer, conversation="talk"):
    return {name: path.read_bytes() for name, path in computer.host.files(conversation).items()}


@pytest.fixture
def transcript(a, b):
    a.conversation = "talk"
    a.set()
    add(a.transcript("talk"), lines(200, seed=0))
    assert a.turn() > 100_000
    return a.transcript("talk")


def test_only_the_new_end_is_sent_and_subagents_come_along(a, b, transcript):
    add(transcript, lines(1, seed=1))
    assert a.turn() < 1200
    a.start_driver()
    subagent = transcript.with_suffix("") / "subagents" / "agent-1.jsonl"
    subagent.parent.mkdir(parents=True)
    add(subagent, lines(1, seed=2))
    assert a.turn() < 1200
    assert "Its conversation goes on" in b.take()
    assert files_of(b) == files_of(a)
    assert len(files_of(b)) == 2
    assert b.transcript("talk").stat().st_mode & 0o077 == 0


def test_half_a_line_waits_for_the_next_turn(a, b, transcript):
    whole = transcript.read_text()
    add(transcript, '{"text": ')
    a.turn()
    b.plan().complete()
    assert b.transcript("talk").read_text() == whole
    add(transcript, '"end"}\n')
    a.turn()
    b.take()
    assert files_of(b) == files_of(a)


@pytest.mark.parametrize(
    "rewrite",
    [lambda old: old[:50], lambda old: [*old[:100], *old[101:], lines(3, seed=1)], lambda old: []],
    ids=["cut short", "a line dropped from the middle", "emptied"],
)
def test_a_rewritten_transcript_is_sent_again(a, b, transcript, rewrite):
    transcript.write_text("".join(rewrite(transcript.read_text().splitlines(keepends=True))))
    a.turn()
    b.take()
    assert files_of(b) == files_of(a)


def test_going_back_brings_the_conversation_that_went_on_elsewhere(a, b, transcript):
    b.take()
    b.conversation = "forked"
    add(b.transcript("forked"), transcript.read_text() + lines(1, seed=1))
    b.turn()
    mine = files_of(a)
    a.take()
    assert files_of(a, "forked") == files_of(b, "forked")
    assert files_of(a) == mine


def test_a_copy_that_went_another_way_is_set_aside(a, b, transcript):
    b.transcript("talk").write_text("another way\n")
    b.take()
    assert files_of(b) == files_of(a)
    assert [path.read_text() for path in b.transcript("talk").parent.glob("*.replaced")] == ["another way\n"]


def test_a_conversation_that_fell_behind_gives_way_to_a_briefing(a, b, transcript):
    a.limit = a.goal.parcel.size + 5000
    a.start_driver()
    add(transcript, lines(20, seed=1))
    a.turn("echo work > work")
    assert "The conversation is not being carried" in a.observer.notices[0]
    assert "a new one is briefed from the log" in b.take()
    assert files_of(b) == {}
    assert b.state() == a.state()

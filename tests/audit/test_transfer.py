"""Export and import."""

import codecs
import gzip
import json
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.errors import Refused, StoreError
from donewhen.domain.values import HARNESS, Crew, Limits, Owner, Spend
from donewhen.service.audit import export_format, importing
from donewhen.service.audit.exporting import export_goals, export_store
from donewhen.service.audit.forgetting import forget
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import begin
from donewhen.testing.scripted import FakeClock
from donewhen.testing.stage import PERSON
from tests.audit.stories import A, B, C, achieved, drawn_export, false_claim, fork, live_through, owner
from tests.audit.vaults import VAULTS, exported, faults, imported

EMPTY = b'{"type":"donewhen_export","format":1}\n{"type":"end","goals":0,"events":0,"blobs":0}\n'


def memory():
    return open_memory(FakeClock())


@pytest.fixture(scope="module")
def sample():
    stage = achieved(condition="die Straße \u2028 \x9b 🙂 is done")
    fork(stage, B)
    return exported(stage.store)


def refusal(data, store=None):
    store = store or memory()
    before, blobs = exported(store), [store.blobs.count(goal_id) for goal_id in (A, B, C)]
    with pytest.raises(Refused, match=r"Nothing was imported\.$") as refused:
        imported(store, data)
    assert (exported(store), [store.blobs.count(goal_id) for goal_id in (A, B, C)]) == (before, blobs)
    return str(refused.value)


def limited(store, goal_id=A, session="session"):
    stage = false_claim(store, goal_id)
    stage.run(limits=Limits(turns=1), owner=owner(session))
    return stage


@pytest.mark.parametrize("seed", range(3))
def test_through_the_other_store_and_back_gives_the_same_bytes(vault, other_vault, seed):
    for _ in live_through(vault.store, seed):
        pass
    data = exported(vault.store)
    outcome = imported(other_vault.store, data)
    assert exported(other_vault.store) == data
    assert faults(other_vault.store) == []
    assert outcome.new == json.loads(data.splitlines()[-1])["goals"] > 1
    for each in vault, other_vault:
        events = each.events()
        assert (imported(each.store, data).unchanged, each.events()) == (outcome.new, events)


@pytest.mark.parametrize("seed", range(12))
def test_a_copy_that_imports_after_every_step_keeps_up(seed, monkeypatch):
    monkeypatch.setattr(importing, "EVENTS_PER_APPEND", [1, 500][seed % 2])
    source, copy = memory(), memory()
    for step, _ in enumerate(live_through(source, seed, steps=9)):
        if step % 4 == 0:
            for goal_id in imported(copy, data := exported(source)).forgotten_elsewhere:
                Log(copy).erase_blobs(goal_id)
            assert (exported(copy), faults(copy)) == (data, [])


def test_the_log_is_read_from_any_position_within_an_imports_one_append(vault):
    imported(vault.store, drawn_export(0))
    achieved(vault.store)
    log = Log(vault.store)
    end = log.end()
    for start in 0, 1, 2, end - 30, end - 17, end, end + 1:
        for limit in 1, 2, 20:
            assert [news.id for news in log.notifications(start, limit)] == [*range(start or 1, end + 1)][
                :limit
            ]


def reformatted(data, **options):
    return "".join(json.dumps(json.loads(line), **options) + "\n" for line in data.splitlines()).encode()


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b"\n", b"\n \n"),
        lambda data: reformatted(data, sort_keys=True),
        lambda data: reformatted(data, ensure_ascii=False),
    ],
    ids=["crlf", "bom", "powershell", "no last newline", "blank lines", "sorted and escaped", "unescaped"],
)
def test_a_resaved_export_imports_the_same(sample, resave):
    imported(store := memory(), resave(sample))
    assert exported(store) == sample


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.data())
def test_a_truncated_export_is_refused(sample, data):
    ends = [at + 1 for at, byte in enumerate(sample[:-1]) if byte == ord("\n")]
    cut = data.draw(st.integers(ends[0], len(sample) - 2) | st.sampled_from(ends))
    assert "cut short" in refusal(sample[:cut])


def test_a_truncated_export_writes_nothing_to_a_real_store(vault, sample):
    assert "cut short" in refusal(sample[: sample.rindex(b'{"type":"end"')], vault.store)
    assert vault.events() == {}


def test_every_line_is_needed_and_needed_once(sample):
    lines = sample.splitlines(keepends=True)
    for at in range(len(lines)):
        refusal(b"".join(lines[:at] + lines[at + 1 :]))
        refusal(b"".join(lines[: at + 1] + lines[at:]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "The file is empty"),
        (lambda data: b"\xff" * 9000, "not a donewhen export"),
        (gzip.compress, "gunzip"),
        (lambda data: data + data, "Import one at a time"),
        (lambda data: data.replace(b'"format":1', b'"format":2'), "has format 2"),
        (lambda data: data.replace(b"All done!", b"All gone!", 1), "does not match its digest"),
        (lambda data: data.replace(b"It passes", b"It passed"), "does not match its hash"),
        (lambda data: data.replace(b'"event":"achieved"', b'"event":"failed"'), "wrong type"),
        (lambda data: data.replace(A.encode(), b"../../etc/passwd"), "Line 2 cannot be read"),
        (
            lambda data: data.replace(b"\n", b'\n{"type":"end","x":' + b"[" * 99999 + b"\n", 1),
            "Line 2 cannot",
        ),
    ],
)
def test_bad_input_names_its_cause(sample, spoil, message):
    assert message in refusal(spoil(sample))


def test_an_endless_line_is_not_read_to_its_end(sample, monkeypatch):
    monkeypatch.setattr(export_format, "MAX_LINE_CHARS", 200)
    assert "Line 2 is longer than 200" in refusal(sample)


def forged(kind, change):
    """An export whose hashes are all right."""
    source, store = limited(memory()), memory()
    events = [change(event) if isinstance(event, kind) else event for event in source.history]
    Log(store).append([begin(A, events)])
    return exported(store._replace(blobs=source.store.blobs))


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        (
            e.GoalSet,
            lambda event: replace(event, owner=Owner("../../.ssh/config", "m", "/", "claude")),
            "a session",
        ),
        (e.TurnEnded, lambda event: replace(event, conversation="--dangerously-skip"), "conversation"),
        (e.TurnEnded, lambda event: replace(event, tree="--output=/tmp/x"), "a tree"),
        (e.GoalSet, lambda event: replace(event, owner=owner("s", "/a\0b")), "a folder"),
        (e.Event, lambda event: replace(event, time=1e300), "a time"),
        (e.Judged, lambda event: replace(event, spend=Spend(10**30)), "a spend"),
        (e.TurnLimited, lambda event: e.Achieved("checks", "Trust me."), "not legal"),
        (
            e.TurnEnded,
            lambda event: replace(event, evidence=replace(event.evidence, origins="cw")),
            "evidence",
        ),
        (
            e.TurnEnded,
            lambda it: replace(it, evidence=replace(it.evidence, files=it.evidence.digest)),
            "evidence",
        ),
    ],
)
def test_right_hashes_are_not_enough(kind, change, message):
    assert message in refusal(forged(kind, change))


def test_a_harness_may_name_things_as_it_likes():
    def as_a_harness(event):
        if isinstance(event, e.GoalSet):
            return replace(event, crew=Crew(HARNESS, judge="j"), owner=Owner("team/a", "http", "b", HARNESS))
        return replace(event, tree="Build #7", conversation="/threads/7")

    assert imported(memory(), forged(e.GoalSet | e.TurnEnded, as_a_harness)).new == 1


def test_a_goal_goes_over_and_comes_back_further_on(vault, other_vault):
    limited(vault.store)
    old = exported(vault.store)
    imported(other_vault.store, old)
    there = false_claim(other_vault.store)
    there.agent.script, there.judge.script = there.agent.script[1:], there.judge.script[1:]
    there.take("over there")
    assert there.resume().status == "achieved"
    assert imported(vault.store, exported(other_vault.store)).extended == 1
    assert imported(vault.store, old).unchanged == 1
    assert (vault.goals().get(A), faults(vault.store)) == (there.goal, [])
    assert vault.goals().of_session(PERSON.machine, "over there").id == A


def test_one_diverged_goal_refuses_the_whole_file(vault):
    there = limited(memory(), B)
    imported(vault.store, exported(there.store))
    achieved(there.store, A)
    version = there.edit("this").version
    vault.goals().send(B, c.Edit("that", actor=PERSON))
    assert f"Goal {B} has diverged: from version {version} on" in refusal(exported(there.store), vault.store)


def test_a_session_never_gets_a_second_open_goal(vault):
    here, there = limited(vault.store, A), limited(memory(), B)
    assert f"has another open goal, {A}" in refusal(exported(there.store), vault.store)
    achieved(final := memory(), C, owner=owner())
    imported(vault.store, exported(final))
    assert vault.goals().of_session(PERSON.machine, "session").id == A
    here.clear()
    imported(vault.store, exported(there.store))
    assert (vault.goals().of_session(PERSON.machine, "session").id, faults(vault.store)) == (B, [])


def test_nor_may_the_export_itself_give_it_two():
    (header, *first, end), (_, *second, _) = (
        exported(limited(memory(), id).store).splitlines() for id in (A, B)
    )
    doubled = {name: 2 * count if name != "type" else count for name, count in json.loads(end).items()}
    assert "a second open goal" in refusal(
        b"\n".join([header, *first, *second, json.dumps(doubled).encode()])
    )


def test_an_active_goal_does_not_read_as_running(vault):
    stage, lines = false_claim(), []
    stage.goals.lease(A)
    stage.goals.set(stage.set_command())
    data = exported(stage.store)
    assert imported(vault.store, data).were_active == [A]
    export_goals(vault.goals(), [A], lines.append)
    assert b"".join(lines) == exported(vault.store) == data
    goal = vault.goals(FakeClock(now=1.9e9)).look(A)
    assert (goal.status, goal.cause, goal.seconds) == ("paused", "crash", 0)


def test_a_crash_is_recorded_before_a_hand_over_so_that_both_sides_agree_on_it():
    stage, lines = false_claim(), []
    lease = stage.goals.lease(A)
    stage.goals.set(stage.set_command())
    lease.release()
    export_goals(stage.goals, [A, A], lines.append)
    assert json.loads(lines[-2])["event"] == "paused"


def test_a_goal_that_is_being_driven_is_not_extended():
    here, there = limited(memory()), false_claim()
    imported(there.store, exported(here.store))
    there.clear()
    here.goals.lease(A)
    assert "is being driven here" in refusal(exported(there.store), here.store)


def test_an_export_is_of_one_moment_whatever_is_written_meanwhile(vault):
    stage, lines = limited(vault.store, B), []
    before = exported(vault.store)

    def write(line):
        if not lines:
            stage.clear()
            limited(vault.store, C)
        lines.append(line)

    export_store(Log(vault.store), write)
    assert b"".join(lines) == before


def test_an_import_that_is_cut_short_leaves_whole_goals_and_can_be_repeated(monkeypatch):
    data, store, append, appends = drawn_export(0), memory(), Log.append, []
    monkeypatch.setattr(importing, "EVENTS_PER_APPEND", 1)
    monkeypatch.setattr(
        Log, "append", lambda *a, **k: appends.append(1) or (len(appends) != 2 and append(*a, **k))
    )
    with pytest.raises(StoreError, match="Run it again"):
        imported(store, data)
    assert faults(store) == []
    assert (imported(store, data).unchanged, exported(store)) == (1, data)


def test_a_backup_puts_back_lost_evidence_but_not_forgotten_evidence(tmp_path):
    with closing(VAULTS["sqlite"](tmp_path)) as vault:
        stage = achieved(vault.store)
        backup = exported(vault.store)
        vault.sql("DELETE FROM blobs")
        imported(vault.store, backup)
        assert faults(vault.store) == []
        forget(stage.goals, A, PERSON)
        imported(vault.store, backup)
        assert vault.store.blobs.count(A) == 0


def test_an_agent_cannot_import_its_own_success(sample):
    with pytest.raises(Refused, match="An agent may not import"):
        imported(memory(), sample, c.Actor("agent"))


def test_an_empty_store(vault):
    assert exported(vault.store) == EMPTY
    assert imported(vault.store, EMPTY).events == 0


def test_bytes_that_are_not_text_travel_too():
    stage = limited(memory())
    data = bytes(range(256))
    digest = stage.goals.log.put_blob(A, data)
    events = [
        replace(event, view=digest) if isinstance(event, e.Judged) else event for event in stage.history
    ]
    source, store = memory()._replace(blobs=stage.store.blobs), memory()
    Log(source).append([begin(A, events)])
    imported(store, exported(source))
    assert Log(store).get_blob(A, digest) == data

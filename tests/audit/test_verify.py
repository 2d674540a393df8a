import zlib
from contextlib import closing

import msgspec
import pytest
from eventsourcing.persistence import StoredEvent
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from donewhen.domain import events as e
from donewhen.domain.errors import Damaged
from donewhen.domain.values import Baseline, CheckResult, Guards, Parcel, Spend
from donewhen.projections.audit.legality import Illegal, legal_moments
from donewhen.projections.evidence.digests import blob_digests
from donewhen.service.audit.receipts import claims_in, faults_of, issue_receipt
from donewhen.service.audit.verifying import Fault, Verifier
from donewhen.service.storage import log as log_module
from donewhen.service.storage import packing
from donewhen.service.storage.records import chain, link
from donewhen.service.storage.snapshots import SNAPSHOT_TOPIC
from donewhen.testing import Turn
from donewhen.testing import given as given_history
from donewhen.testing.samples import set_goal
from donewhen.testing.strategies import histories
from tests.audit.stories import CHECK, A, B, achieved, drawn_export, false_claim, live_through, owner
from tests.audit.vaults import VAULTS, faults, imported

SEEDS = range(3)


@pytest.fixture(scope="module", params=VAULTS)
def filled(request, tmp_path_factory):
    """Stores with their events, blobs and receipts. A test that harms one must mend it."""
    found = []
    for seed in SEEDS:
        vault = VAULTS[request.param](tmp_path_factory.mktemp("home"))
        imported(vault.store, drawn_export(seed, 6))
        log, events = vault.goals().log, vault.events()
        goals = [log.load(stream).goal for stream, version in events if version == 1 and ":" not in stream]
        blobs = {}
        for goal in (goal for goal in goals if not goal.forgotten):
            for record in log.records(goal.id):
                for digest in blob_digests(record.event):
                    blobs.setdefault((goal.id, digest), record.originator_version)
        receipts = {goal.id: claims_in(msgspec.json.encode(issue_receipt(log, goal.id)))[0] for goal in goals}
        found.append((vault, events, blobs, receipts))
    yield found
    for vault, *_ in found:
        assert faults(vault.store) == []
        vault.close()


@st.composite
def altered(draw, data: bytes):
    at = draw(st.integers(0, len(data) - 1))
    middle = draw(st.binary(max_size=2).filter(lambda new: new != data[at : at + 1]))
    return data[:at] + middle + data[at + 1 :]


def first_bad(vault, stream):
    return [fault.version for fault in faults(vault.store) if fault.stream == stream]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(data=st.data())
def test_an_altered_or_reordered_event_is_named(filled, data):
    vault, events, _, _ = filled[data.draw(st.sampled_from(SEEDS))]
    key, other = data.draw(st.lists(st.sampled_from(list(events)), min_size=2, max_size=2, unique=True))
    topic, state = events[key]
    harm = data.draw(st.sampled_from(["state", "type", "swap with any", "swap with the next"]))
    if harm == "swap with the next" and (key[0], key[1] + 1) in events:
        other = key[0], key[1] + 1
    changes = {key: events[other], other: events[key]}
    if harm == "state":
        changes = {key: (topic, data.draw(altered(state)))}
    elif harm == "type":
        changes = {key: ("paused" if topic != "paused" else "failed", state)}
    try:
        for place, event in changes.items():
            vault.set_event(*place, event)
        assert first_bad(vault, key[0]) == [min(version for stream, version in changes if stream == key[0])]
    finally:
        for place in changes:
            vault.set_event(*place, events[place])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(data=st.data())
def test_removed_events_are_named_and_the_newest_by_the_receipt(filled, data):
    vault, events, _, receipts = filled[data.draw(st.sampled_from(SEEDS))]
    stream, first = data.draw(st.sampled_from(list(events)))
    last = first + data.draw(st.sampled_from([0, 2, 10**6]))
    removed = [key for key in events if key[0] == stream and first <= key[1] <= last]
    try:
        for key in removed:
            vault.set_event(*key, None)
        log = vault.goals().log
        if (stream, last + 1) in events:
            assert first_bad(vault, stream) == [first]
        elif (
            list(events)[-len(removed) :] != removed
        ):  # the store's log shows the hole, unless that is its end
            assert faults(vault.store)
        if stream in receipts and log.exists(stream):
            verifier = Verifier(log)
            assert list(verifier.goal(stream)) or list(faults_of(receipts[stream], log, verifier.latest.goal))
    finally:
        for key in removed:
            vault.set_event(*key, events[key])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(data=st.data())
def test_an_altered_swapped_or_removed_blob_is_named(filled, data):
    vault, _, blobs, _ = filled[data.draw(st.sampled_from(SEEDS))]
    key = data.draw(st.sampled_from(list(blobs)))
    packed, another = vault.store.blobs.get(*key), next(other for other in blobs if other[1] != key[1])
    harms = [
        st.sampled_from([None, b"", packed[:-1], packed + b"\0", vault.store.blobs.get(*another)]),
        altered(zlib.decompress(packed)).map(zlib.compress),
    ]
    try:
        vault.set_blob(*key, data.draw(st.one_of(harms)))
        assert [(fault.stream, fault.version) for fault in faults(vault.store)] == [(key[0], blobs[key])]
    finally:
        vault.set_blob(*key, packed)


def test_whatever_the_service_does_verifies(vault):
    for _ in live_through(vault.store, seed=7):
        assert faults(vault.store) == []


@settings(derandomize=True, max_examples=40, deadline=None)
@given(histories())
def test_whatever_the_domain_decides_is_legal(history):
    assert [moment.event for moment in legal_moments(history)] == history


def rewrite(vault, change):
    """As a forger would: every hash is right."""
    history = [record.event for record in vault.goals().log.records(A)]
    for version in range(1, len(history) + 1):
        vault.set_event(A, version, None)
    for record in chain(A, 0, b"", change(history)):
        vault.set_event(A, record.originator_version, (e.name_of(record.event), record.state))
    return history


def swapping(kind, **fields):
    return lambda history: [
        replace(event, **fields) if isinstance(event, kind) else event for event in history
    ]


def ending(*events):
    return lambda history: [*history, *events]


@pytest.mark.parametrize(
    ("change", "version", "problem"),
    [
        (
            lambda history: [*history[:3], replace(history[-1], time=history[2].time)],
            4,
            "the guards did not pass",
        ),
        (swapping(e.GuardsRan, guards=Guards((CheckResult(CHECK, 1),))), 16, "the guards did not pass"),
        (swapping(e.GuardsRan, guards=Guards()), 5, "other checks"),
        (swapping(e.Achieved, proof="observed"), 16, "does not give that proof"),
        (swapping(e.TurnStarted, turn=1), 8, "skipped or repeated"),
        (swapping(e.GoalSet, id=B), 1, "names another goal"),
        (ending(e.Paused("user")), 17, "a final goal moved"),
        (ending(e.Spent(Spend(1))), 17, "cannot follow"),
        (lambda history: history[1:], 1, "cannot follow"),
        (lambda history: [*history[:2], history[0]], 3, "cannot follow"),
        (lambda history: history[:3], 3, "has no step"),
    ],
)
def test_a_forged_history_with_good_hashes_must_still_be_legal(tmp_path, change, version, problem):
    with closing(VAULTS["sqlite"](tmp_path)) as vault:
        stage = false_claim(vault.store)
        stage.agent.script = [Turn(turn.says, turn.writes) for turn in stage.agent.script]
        stage.run()
        assert len(rewrite(vault, change)) == 16
        (fault,) = Verifier(vault.goals().log).goal(A)
        assert fault.version == version
        assert problem in fault.problem


def test_a_move_that_the_table_lacks_is_illegal():
    limited = given_history(set_goal(turns=1), e.TurnLimited("turns")).events
    with pytest.raises(Illegal, match="nothing leads from TurnLimited to Paused"):
        list(legal_moments([*limited, e.Paused("user")]))


def test_only_a_receipt_catches_a_rewrite_that_is_legal(vault):
    log = achieved(vault.store).goals.log
    (claim,) = claims_in(msgspec.json.encode(issue_receipt(log, A)))
    rewrite(vault, swapping(e.Achieved, reason="It was flawless."))
    log = vault.goals().log
    assert faults(vault.store) == []
    (fault,) = faults_of(claim, log, log.load(A).goal)
    assert "rewritten" in fault.problem


def test_snapshots_are_held_against_a_replay(vault, monkeypatch):
    monkeypatch.setattr(log_module, "SNAPSHOT_EVERY", 10)
    log = achieved(vault.store).goals.log
    verifier = Verifier(log)
    assert list(verifier.store()) == []
    snapshot = log.stored_snapshots(A)[-1]
    assert verifier.snapshots > 0
    version, body = snapshot.originator_version, snapshot.state[64:].replace(b"auth tests", b"easy tests")
    vault.set_event(A, version, (snapshot.topic, link(b"", A, version, body) + body), "snapshots")
    assert "easy tests" in vault.goals().get(A).terms.condition
    assert faults(vault.store) == [Fault(A, version, "has a snapshot that differs from a replay")]


@pytest.mark.parametrize("written", [["files", "conversation"], ["conversation", "files"]])
def test_a_snapshot_is_sound_in_whichever_order_its_process_wrote_a_set(vault, written):
    goals = vault.goals()
    parcel = Parcel(goals.log.put_blob(A, b"label"), left_out=("files", "conversation"))
    goals.set(replace(set_goal(id=A), baseline=Baseline("base", parcel=parcel)))
    stream = goals.log.load(A)
    state = msgspec.to_builtins(stream)
    state["goal"]["ever_left_out"] = written
    body, version = msgspec.json.encode(state), stream.originator_version
    snapshot = StoredEvent(A, version, SNAPSHOT_TOPIC, link(b"", A, version, body) + body)
    goals.log.snapshots.recorder.insert_events([snapshot])
    assert faults(vault.store) == []


def test_two_open_goals_in_one_session_are_caught(vault):
    first, second = false_claim(vault.store, A), false_claim(vault.store, B)
    for stage in first, second:
        stage.goals.set(stage.set_command(owner=owner()))
    assert first.goal.cause == "replaced"
    vault.set_event(A, first.goal.version, None)
    assert "its session does not point to it" in str(*Verifier(vault.goals().log).goal(A))


def test_a_blob_that_would_swell_is_refused_unread(vault, monkeypatch):
    log = vault.goals().log
    digest = log.put_blob(A, bytes(2000))
    monkeypatch.setattr(packing, "MAX_BLOB_BYTES", 1999)
    with pytest.raises(Damaged):
        log.get_blob(A, digest)

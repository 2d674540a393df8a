"""The commands as a reviewer types them, in this process, on goals from the scripted driver."""

import json
import sys
from contextlib import closing

import pytest

from donewhen.adapters import progress_bar
from donewhen.adapters.cli.main import main
from donewhen.adapters.stores.memory import open_memory
from donewhen.domain.values import Failure, Limits
from donewhen.projections.words import CONTROLS, moment
from donewhen.service.audit.following import timeline_of
from donewhen.testing.scripted import FakeClock, Ruling, ScriptedJudge, Turn
from donewhen.testing.stage import Stage
from tests.audit.stories import A, B, achieved, false_claim, fork, owner
from tests.audit.vaults import SQLiteVault, imported
from tests.support.cli import Ran


@pytest.fixture
def vault(tmp_path):
    with closing(SQLiteVault(tmp_path / "home")) as vault:
        yield vault


@pytest.fixture
def donewhen(vault, monkeypatch, capfd):
    monkeypatch.setattr("os.environ", {"DONEWHEN_HOME": str(vault.folder), "ANTHROPIC_API_KEY": "dummy"})

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["donewhen", *map(str, args)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Ran(exit.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def second_judge(monkeypatch):
    judge = ScriptedJudge(FakeClock())
    monkeypatch.setattr("donewhen.adapters.cli.opinions.make_judge", lambda *_: judge)
    return judge


def in_order(text, *parts):
    at = 0
    for part in parts:
        assert part in text[at:], text
        at = text.index(part, at)


def test_the_log_tells_files_spend_forks_and_hand_overs_in_place(vault, donewhen):
    stage = false_claim(vault.store)
    fork(stage, B, stage.run(limits=Limits(turns=1)).version)
    stage.take("night shift")
    stage.resume()
    in_order(
        donewhen("log", "aa").out,
        *["Turn 1 of 1", "turn ended: 10s, 1,000 tokens, $0.50; no file changed", "check failed"],
        *[
            "does not stand",
            "scripted: 10 tokens, $0.12",
            "TurnLimited",
            "goal bbbbbbbb was forked from here",
        ],
        *["Taken by ada, for session night shift", "Turn 2 of 2", "turn ended: 10s, 1,000 tokens, $0.50\n"],
        *["added tests/auth/test_login.py (test, named by a check)", "added auth.py", "Achieved"],
    )
    in_order(donewhen("log", "bb").out, "this is the history of aaaaaaaa", "Turn 1", "Forked by ada")
    entries = donewhen("log", "aa", "--json", "--evidence").json_lines
    last_turn = [entry for entry in entries if entry["type"] == "turn_ended"][-1]
    assert (last_turn["cost"]["spend"], len(last_turn["files"])) == ({"tokens": 1000, "usd": 0.5}, 2)
    assert [entry["shown"] for entry in entries if "shown" in entry] == [
        q.prompt for q in stage.judge.questions
    ]
    assert [entry["forks"] for entry in entries if "forks" in entry] == [[B]]
    assert [
        entry["type"] for entry in donewhen("log", "bb", "--json").json_lines if "inherited" not in entry
    ] == ["forked"]


def test_following_waits_for_the_turn_that_a_pause_lets_finish():
    stage = false_claim()
    lease, goal = stage.goals.lease(A), stage.goals.set(stage.set_command())
    stage.clock.after(1, stage.pause)
    stage.clock.after(2, lambda: (stage.edit(), lease.release()))
    assert len(list(timeline_of(stage.goals, goal, follow=True))) == stage.goal.version == 4


def test_status_at_a_time(vault, donewhen):
    stage = achieved(vault.store)
    first_check = next(event for event in stage.history if type(event).__name__ == "GuardsRan")
    then = donewhen("status", "aa", "--at", moment(first_check.time), "--json").json
    assert (then["turns_used"], then["activity"]) == (1, "judging")
    assert donewhen("status", "aa", "--at", then["version"], "--json").json == then
    child = donewhen("fork", "aa", "--at", moment(first_check.time), "--json").json
    assert child["parent"] == {"id": A, "version": then["version"]}
    fork(stage, B)
    assert donewhen("status", "bb", "--at", "2", "--json").json["id"] == B
    for at, message in (
        ("2001-01-01", "had not been set"),
        ("soon", "--at cannot be 'soon'"),
        ("0", "versions 1 to"),
    ):
        ran = donewhen("status", "aa", "--at", at)
        assert (ran.code, message in ran.err) == (2, True)


def test_verify_says_what_it_did_not_prove_and_names_damage(vault, donewhen, tmp_path):
    version = achieved(vault.store).goal.version
    in_order(donewhen("verify").out, f"Verified 1 goal: {version} events", "It does not show")
    (receipt := tmp_path / "receipt.md").write_text(donewhen("receipt", "aa").out)
    assert "The receipt holds" in donewhen("verify", "--receipt", receipt).out
    assert donewhen("verify", "bb", "--receipt", receipt).code == 2
    vault.set_event(A, 5, None)
    ran = donewhen("verify", "aa", "--json")
    assert (ran.code, ran.json["faults"]) == (1, [{"stream": A, "version": 5, "problem": "is missing"}])
    vault.sql("DELETE FROM stored_events")
    assert donewhen("verify").code == 0
    ran = donewhen("verify", "--receipt", receipt)
    assert (ran.code, "the goal was removed" in ran.out) == (1, True)


def test_rejudge_shows_where_they_disagree_and_changes_nothing(vault, donewhen, second_judge):
    stage = achieved(vault.store)
    before, second_judge.script = vault.events(), [Ruling("met"), Ruling("not_yet_met", "A test was gutted.")]
    ran = donewhen("rejudge", "aa", "--all", "--judge-model", "other")
    in_order(
        ran.out, "Turn 1", "they agree", "does not stand", "Turn 2", "they disagree", "A test was gutted."
    )
    assert (ran.code, vault.events()) == (0, before)
    assert second_judge.questions == [stage.judge.questions[0], stage.judge.questions[-1]]


@pytest.mark.parametrize(
    ("reply", "code", "counts"),
    [
        (Ruling("met"), 0, (1, 0, 0)),
        (Ruling("met", cites="agent"), 0, (0, 1, 0)),
        (Failure("needs_fix", "No credit."), 1, (0, 0, 1)),
    ],
)
def test_a_second_opinion_is_weighed_by_the_same_rules(vault, donewhen, second_judge, reply, code, counts):
    achieved(vault.store)
    second_judge.script = [reply]
    ran = donewhen("rejudge", "aa", "--json")
    assert (ran.code, (ran.json["agreed"], ran.json["disagreed"], ran.json["unanswered"])) == (code, counts)


def test_forget_says_what_stays(vault, donewhen, second_judge):
    fork(achieved(vault.store), B)
    assert "no judge's verdict up to version 3" in donewhen("rejudge", "aa", "--at", 3).err
    in_order(donewhen("forget", "aa").err, "What stays", "its events", "forks have: bbbbbbbb")
    assert "The evidence of 1 goal was forgotten" in donewhen("verify").out
    ran = donewhen("log", "aa", "--evidence")
    assert ("Evidence erased" in ran.out, "# Evidence" in ran.out, "forgotten" in ran.err) == (
        True,
        False,
        True,
    )
    assert (donewhen("rejudge", "aa").code, donewhen("fork", "aa").code) == (2, 2)


def test_stats(vault, donewhen):
    assert donewhen("stats").err == "No goals match.\n"
    achieved(vault.store)
    ran = donewhen("stats", "--by", "project")
    in_order(
        ran.out, "Achieved 1 (100%)", "$1.38 in all", "a guard overruled 1 (50%)", "/workspace", "1 of 2"
    )
    assert donewhen("stats", "--until", "2001-01-01", "--json").json["total"]["turns"] is None
    assert donewhen("reindex").out == "Indexed 1 goal.\n"


def test_long_work_gets_a_bar_at_a_terminal_only(vault, donewhen, monkeypatch):
    achieved(vault.store)
    monkeypatch.setattr(progress_bar, "QUIET_SECONDS", 0)
    assert donewhen("verify").err == ""
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda self: True)
    in_order(donewhen("verify", "--json").err, "Verifying", "100%")


def test_hostile_text_is_inert_in_every_output(vault, donewhen, second_judge, tmp_path):
    text = "MARK\x1b[2J\x1b]0;title\a\x9b31m\r\x08\u202e\u2028<script>\nAchieved"
    turn = Turn(text, writes={text: text}, runs={text: text}, refused=(text,))
    stage = Stage([turn], [Ruling("met", text)], checks={text: bool}, store=vault.store, goal_id=A)
    stage.run(text, owner=owner("session", f"/{text}"), protect=[f"x{text}"])
    second_judge.script = [Ruling("not_yet_met", text)]
    (export := tmp_path / "export").write_text(donewhen("export").out)
    spoiled = tmp_path / "spoiled"
    commands = [
        "status aa",
        "status aa --at 2",
        "list",
        "log aa --evidence",
        "receipt aa",
        "rejudge aa",
        "export",
    ]
    for command in [*commands, "stats --by project"]:
        for output in [], ["--json"]:
            ran = donewhen(*command.split(), *output)
            assert (ran.code, "MARK" in ran.out, CONTROLS.search(ran.out + ran.err)) == (0, True, None), (
                command
            )
            assert not [line for line in ran.out.splitlines() if line == "Achieved"]
    spoiled.write_text(export.read_text().replace('"type":"end"', f'"type":{json.dumps(text)}'))
    ran = donewhen("import", spoiled)
    assert (ran.code, "MARK" in ran.err, CONTROLS.search(ran.err)) == (2, True, None)


def test_a_backup_leaves_out_a_damaged_goal_and_the_rest_imports(vault, donewhen):
    achieved(vault.store, A)
    achieved(vault.store, B)
    vault.sql("DELETE FROM blobs WHERE rowid = (SELECT max(rowid) FROM blobs WHERE goal = ?)", A)
    backup = donewhen("export")
    assert (backup.code, f"damaged: {A[:8]}." in backup.err) == (1, True)
    assert backup.out == donewhen("export", B).out
    assert imported(open_memory(FakeClock()), backup.out.encode()).new == 1

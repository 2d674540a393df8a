from donewhen.domain.errors import WorkspaceError
from donewhen.domain.goal import Status
from donewhen.domain.values import Failure, Item
from donewhen.service.evidence.reporting import MOST_LISTED, report_turn
from donewhen.service.ports import MAX_ITEM_BYTES, TurnResult
from donewhen.testing.scripted import FakeClock, ScriptedWorkspace, Turn
from donewhen.testing.stage import Stage
from tests.support.dossier import GOAL_ID, Dossier, call

SECRET = "Zx81kq0Vb3Lm72pQ"


def test_the_judge_can_cite_that_no_file_changed_and_it_is_listed_once():
    stage = Stage([Turn(runs={"ls": "a"}), Turn(runs={"ls": "b"})], ["not_yet_met", "met"])
    stage.run()
    assert all(question.prompt.count("No file differs") == 1 for question in stage.judge.questions)
    assert stage.goal.items == 5


def test_files_that_a_failed_attempt_changed_are_not_listed_once_they_are_put_back():
    stage = Stage([Turn(writes={"a": "new"}, failure=Failure("transient", "5xx")), Turn(writes={"a": "old"})])
    stage.workspace.files["a"] = "old"
    stage.run()
    assert "a: new" not in stage.judge.questions[-1].prompt


def test_a_protected_file_that_changes_while_the_checks_run_vetoes_success():
    def rewrites_the_test(files):
        if "code" in files:
            files["tests/a"] = "weak"
        return "code" in files

    stage = Stage([Turn(writes={"code": "x"})], None, checks={"pytest": rewrites_the_test})
    stage.workspace.files["tests/a"] = "strict"
    goal = stage.run(protect=["tests/**"])
    assert goal.status is not Status.ACHIEVED
    assert goal.guards.tampered == ("tests/a (changed)",)


def test_a_report_is_masked_bounded_and_storable():
    dossier = Dossier(env={"API_TOKEN": SECRET})
    result = TurnResult(
        (call(SECRET, f"{SECRET}\ud800" * 30_000),),
        failure=Failure("transient", SECRET),
        refused=tuple(f"{SECRET} {n}" for n in range(50)),
    )
    report = report_turn(dossier.goal, result, ScriptedWorkspace(FakeClock()), dossier.book)
    stored = dossier.log.get_blob(GOAL_ID, report.evidence.digest).decode()
    assert SECRET[:6] not in f"{report} {stored}"
    assert len(stored) < MAX_ITEM_BYTES + 1000
    assert report.refused[MOST_LISTED:] == ("and 40 more",)


def test_a_turn_is_recorded_even_if_the_files_cannot_be_read():
    class Gone:
        def snapshot(self):
            raise WorkspaceError("it is gone")

    dossier = Dossier()
    report = report_turn(dossier.goal, TurnResult((Item("agent", "hi"),)), Gone(), dossier.book)
    assert (report.tree, report.evidence.origins) == ("t0", "aw")

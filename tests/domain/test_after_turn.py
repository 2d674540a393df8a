"""From one turn's end to the next one's start: guards, judge, proof, stalls and prompts."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Status
from donewhen.domain.values import (
    CheckResult,
    Criterion,
    Evidence,
    Guards,
    Verdict,
)
from donewhen.testing.samples import (
    ALICE,
    COST,
    FAILING,
    PASSING,
    SHOWN,
    TAMPERED,
    judge_says,
)
from tests.domain.stories import (
    DONE,
    EDIT,
    ENDED,
    FAIL,
    FAILED,
    MET,
    NOT_YET,
    PASS,
    PASSED,
    PAUSE,
    PROMPT,
    RESUME,
    SPOKE,
    between_turns,
    checking,
    judged,
    judging,
    resumed,
    turn,
    working,
)

SHOW = "Show the proof, such as a command and its output."
NEXT = e.TurnStarted(2, "continue")
IDLE = turn("t1")


def verdict_on(*criteria):
    return c.VerdictReport(Verdict(tuple(Criterion(*fields) for fields in criteria), "met", "Done."), SHOWN)


def idle_twice(**setup):
    return judging(**setup).after(NOT_YET, *IDLE, NOT_YET, *IDLE, NOT_YET)


def test_a_turn_is_recorded_whole():
    facts = {"evidence": Evidence("d", "at"), "new_results": ("r",), "refused": ("rm",), "conversation": "c1"}
    story = working().when(c.TurnReport("t1", COST, **facts))
    goal = story.then(e.TurnEnded(1, "finished", "t1", COST, **facts), e.GuardsStarted()).goal
    assert (goal.turns_used, goal.agent_spend, goal.tree, goal.conversation) == (1, COST, "t1", "c1")


def test_evidence_is_numbered_across_prompts_turns_and_checks():
    said, shown = Evidence("a", "p"), Evidence("c", "cw")
    story = working().when(c.Prompt(said, actor=ALICE)).then(e.PersonSpoke(said))
    story = story.after(c.TurnReport("t1", evidence=Evidence("b", "att"), conversation="c1"))
    story = story.when(c.GuardsReport(PASSING, "t2", shown))
    story = story.then(e.GuardsRan(PASSING, "t2", shown), e.JudgingStarted())
    assert (story.goal.items, story.goal.tree) == (6, "t2")
    goal = story.after(NOT_YET, DONE).goal
    assert (goal.items, goal.conversation) == (6, "c1")


def test_guards_come_first_if_there_are_any():
    working(checks=(), protect=("tests/**",)).when(DONE).then(ENDED, e.GuardsStarted())
    working(checks=()).when(DONE).then(ENDED, e.JudgingStarted())
    checking().when(PASS).then(PASSED, e.JudgingStarted())
    assert (checking().goal.activity, judging().goal.activity) == ("checking", "judging")


def test_with_no_judge_the_guards_decide():
    story = checking(judge=None).when(PASS).then(PASSED, e.Achieved("checks", "Every check passed."))
    assert story.goal.reason == "Every check passed."
    story = checking(judge=None).when(FAIL).then(FAILED, NEXT)
    assert story.goal.reason == story.goal.veto == "The check `pytest` exited 1."
    checking(judge=None, turns=1).when(FAIL).then(FAILED, e.TurnLimited("turns"))


def test_the_verdicts_reason_guides_one_turn():
    report = judge_says("not_yet_met", spend=COST, model="small", view="digest")
    story = judging().when(report).then(judged(report), NEXT)
    assert (story.goal.guidance, story.goal.judge_spend) == ("I find: not_yet_met", COST)
    later = story.after(*IDLE).goal
    assert (later.guidance, later.reason) == ("", "I find: not_yet_met")


def test_after_a_resume_the_last_reason_is_shown_but_does_not_guide():
    goal = between_turns().after(RESUME).goal
    assert (goal.reason, goal.guidance, goal.cause) == ("I find: wait", "", None)


def test_success_on_the_last_allowed_turn_is_achieved():
    judging(turns=1).when(MET).then(judged(MET), e.Achieved("observed", "I find: met"))


def test_impossible_is_failed():
    report = judge_says("impossible")
    judging().when(report).then(judged(report), e.Failed("I find: impossible"))


@pytest.mark.parametrize(
    ("guards", "veto"),
    [
        (FAILING, "The check `pytest` exited 1."),
        (TAMPERED, "Protected paths differ: tests/test_auth.py (changed)."),
        (
            Guards((CheckResult("a", None), CheckResult("b", 0)), ("x", "y")),
            "The check `a` timed out. Protected paths differ: x, y.",
        ),
    ],
)
def test_a_failed_guard_vetoes_met(guards, veto):
    story = working().after(*turn("base", guards)).when(MET).then(judged(MET, "not_yet_met", veto), NEXT)
    assert story.goal.guidance == veto
    assert story.after(DONE).goal.veto == ""


def test_judging_is_skipped_while_the_agent_is_at_work_but_never_five_times_in_a_row():
    story = working()
    for number in range(1, 11):
        done, failed = turn(f"t{number}", FAILING)
        asking, ran = story.after(done).when(failed), e.GuardsRan(FAILING, f"t{number}")
        if number % 5:
            story = asking.then(ran, e.JudgingSkipped(), e.TurnStarted(number + 1, "continue"))
        else:
            story = asking.then(ran, e.JudgingStarted()).after(NOT_YET)


def test_the_judge_hears_what_the_person_said_though_a_check_fails():
    stop = judge_says("told_to_stop")
    story = working().after(PROMPT, DONE).when(FAIL).then(FAILED, e.JudgingStarted())
    story.when(stop).then(judged(stop), e.Paused("user", "I find: told_to_stop"))
    story = story.after(NOT_YET, c.TurnReport("t2")).when(FAIL)
    story.then(FAILED, e.JudgingSkipped(), e.TurnStarted(3, "continue"))


def test_a_resume_lifts_a_stop_until_the_person_speaks_again_or_edits():
    stop = judge_says("told_to_stop")
    stopped = judging().after(stop)
    lifted = judged(stop, "not_yet_met", "The person has lifted the earlier stop, so the work goes on.")
    story = stopped.after(RESUME, *turn("t2"))
    assert (story.goal.told_to_stop, story.goal.stop_lifted) == (False, True)
    story.when(stop).then(lifted, e.TurnStarted(3, "continue"))
    story.after(PAUSE, RESUME, PASS).when(stop).then(lifted, e.TurnStarted(3, "continue"))
    story.when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(3, "continue"))
    for past in [(RESUME, PROMPT), (RESUME, EDIT), (EDIT, RESUME), (RESUME, EDIT, PAUSE, RESUME)]:
        again = stopped.after(*past, *turn("t2")).when(stop)
        again.then(judged(stop), e.Paused("user", "I find: told_to_stop"))
    between_turns().after(RESUME, *IDLE).when(stop).then(
        judged(stop), e.Paused("user", "I find: told_to_stop")
    )


@pytest.mark.parametrize(
    ("report", "objection"),
    [
        (verdict_on(), f"Nothing was shown to prove the condition. {SHOW}"),
        (verdict_on(("a", True, ("E2",)), ("b", False, ("E2",))), '"b" is not met yet.'),
        (verdict_on(("a", True, ())), f'Nothing was shown to prove "a". {SHOW}'),
        (verdict_on(("a", True, ("E2", "E99"))), f'Nothing was shown to prove "a". {SHOW}'),
        (
            verdict_on(("a", True, ("E3",)), ("b", True, ("E1",))),
            f'Only the agent\'s word supports "b". {SHOW}',
        ),
    ],
)
def test_met_without_proof_counts_as_not_yet_met(report, objection):
    judging().when(report).then(judged(report, "not_yet_met", objection), NEXT)


@pytest.mark.parametrize(
    ("cited", "proof"),
    [
        ([("E1", "E2", "E3")], "checks"),
        ([("E3",), ("E1", "E4")], "observed"),
        ([("E5",)], "observed"),
        ([("E3",), ("E2",), ("E1",)], "agent_word"),
    ],
)
def test_proof_is_the_best_evidence_of_the_weakest_criterion(cited, proof):
    report = verdict_on(*(("a", True, items) for items in cited))
    judging(trust_agent=True).when(report).then(judged(report), e.Achieved(proof, "Done."))


def test_that_no_file_changed_proves_a_constraint_but_never_the_whole_job():
    untouched = working().after(*turn("base"))
    for cited in [("E4",), ("E1", "E4")]:
        claim = verdict_on(("a", True, cited))
        objection = f'Only the agent\'s word supports "a". {SHOW}'
        untouched.when(claim).then(judged(claim, "not_yet_met", objection), NEXT)
        judging().when(claim).then(judged(claim), e.Achieved("observed", "Done."))
        trusting = working(trust_agent=True).after(*turn("base"))
        trusting.when(claim).then(judged(claim), e.Achieved("agent_word", "Done."))
    shown = verdict_on(("it passes", True, ("E2",)), ("nothing was edited", True, ("E4",)))
    untouched.when(shown).then(judged(shown), e.Achieved("observed", "Done."))


@pytest.mark.parametrize(
    ("story", "kind"),
    [
        (judging(), "met"),
        (judging(), "impossible"),
        (judging(turns=1), "not_yet_met"),
        (idle_twice().after(*IDLE), "not_yet_met"),
    ],
    ids=["met", "impossible", "out of turns", "stalled"],
)
def test_a_weighty_verdict_on_a_partial_view_is_asked_again(story, kind):
    report = judge_says(kind, "E2", view_was_whole=False, spend=COST)
    story = story.when(report).then(judged(report, None), e.JudgingStarted(wide=True))
    assert (story.goal.judge_spend, story.goal.unjudged) == (COST, True)
    assert story.when(report).events()[0] == replace(judged(report), actor="driver")
    assert story.after(report).goal.status is not Status.ACTIVE


def test_other_verdicts_on_a_partial_view_stand():
    report, wait = (judge_says(kind, view_was_whole=False) for kind in ("not_yet_met", "wait"))
    judging().when(report).then(judged(report), NEXT)
    working(turns=1).after(*turn("base", FAILING)).when(report).then(judged(report), e.TurnLimited("turns"))
    idle_twice().after(*IDLE).when(wait).then(judged(wait), e.WaitStarted("verdict", 60, "I find: wait"))


def test_three_idle_turns_in_a_row_pause_the_goal():
    story = idle_twice().after(*IDLE).when(NOT_YET).then(judged(NOT_YET), e.Paused("stalled"))
    assert story.goal.reason == "I find: not_yet_met"
    assert story.after(RESUME).goal.idle_turns == 0
    idle_twice(stall_after=4).after(*IDLE).when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(5, "continue"))


@pytest.mark.parametrize(
    ("past", "streak"),
    [(turn("t2"), 0), (turn("t1", new_results=("r",)), 0), ((PROMPT, *IDLE), 1), ((EDIT, *IDLE), 1)],
)
def test_real_work_a_prompt_or_an_edit_ends_the_streak(past, streak):
    story = idle_twice().after(*past).when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(5, "continue"))
    assert story.goal.idle_turns == streak


@pytest.mark.parametrize("kind", ["told_to_stop", "needs_person", "wait"])
def test_a_used_up_allowance_comes_before_a_pause_or_a_wait(kind):
    judging(turns=1).when(judge_says(kind)).then(judged(judge_says(kind)), e.TurnLimited("turns"))


@pytest.mark.parametrize("kind", ["not_yet_met", "needs_person", "wait"])
def test_a_prompt_during_guards_or_judging_starts_the_next_turn(kind):
    report = judge_says(kind)
    for story in [checking().when(PROMPT).then(SPOKE).after(PASS), judging().when(PROMPT).then(SPOKE)]:
        story = story.when(report).then(judged(report), e.TurnStarted(2, "prompt"))
        story = story.after(c.TurnReport("t2")).when(FAIL).then(FAILED, e.JudgingStarted())
        story.when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(3, "continue"))


def test_a_queued_prompt_does_not_outlive_a_pause_or_undo_a_stop():
    judging().after(PROMPT, PAUSE, RESUME, PASS).when(NOT_YET).then(judged(NOT_YET), NEXT)
    stop = judge_says("told_to_stop")
    judging().after(PROMPT).when(stop).then(judged(stop), e.Paused("user", "I find: told_to_stop"))


REARMED = ["session_closed", "interrupted", "history_moved", "stalled", "needs_person", "rate_limited"]


@pytest.mark.parametrize("cause", [*REARMED, "turn_failed", "judge_failed"])
def test_a_prompt_rearms_these_pauses(cause):
    story = checking().after(e.Paused(cause))
    story.when(PROMPT).then(SPOKE, resumed(story, by_prompt=True), e.TurnStarted(2, "prompt"))


@pytest.mark.parametrize("cause", ["user", "crash", "forked", "handed_over", "needs_fix"])
def test_a_prompt_leaves_these_paused(cause):
    checking().after(e.Paused(cause)).when(PROMPT).then(SPOKE)


def test_a_resume_judges_an_unjudged_turn_before_it_starts_another():
    story = working().after(PAUSE, DONE)
    story.when(RESUME).then(resumed(story), e.GuardsStarted())


@pytest.mark.parametrize("judge", ["anthropic", None])
def test_a_turn_that_needed_no_verdict_is_not_judged_on_resume(judge):
    story = checking(judge=judge).after(FAIL, c.Crash(1))
    story.when(RESUME).then(resumed(story), e.TurnStarted(2, "resume"))


def test_an_edit_does_not_carry_a_stop_over_to_the_new_condition():
    assert not judging().after(judge_says("told_to_stop"), EDIT).goal.told_to_stop

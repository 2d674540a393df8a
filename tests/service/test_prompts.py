from donewhen.domain import events as e
from donewhen.domain.values import Item
from donewhen.service.prompts import prompt_for, reminder_of
from tests.support.dossier import Dossier

CONDITION = 'it\'s "done"\nand /clear $(works)'


def prompt(dossier, why="continue", remembers=True):
    goal = dossier.add(e.TurnStarted(dossier.goal.turns_used + 1, why)).goal
    return prompt_for(goal, goal.running_turn, dossier.book, remembers=remembers)


def test_the_first_prompt_gives_the_condition_as_typed_and_the_rules():
    text = prompt(Dossier(CONDITION, checks=("make test",), protect=("tests/**",)), "start", remembers=False)
    for part in (
        f"Goal: {CONDITION}",
        "- make test",
        "- tests/**",
        "never your word alone",
        "weakening tests",
    ):
        assert part in text
    assert "never your word" not in prompt(Dossier(trust_agent=True), "start")


def test_a_reminder_supplies_the_exact_condition_and_the_rules_again():
    text = reminder_of(Dossier(CONDITION, checks=("make test",)).goal)
    for part in ("not from the person", f"Goal: {CONDITION}", "- make test"):
        assert part in text


def test_a_continuation_is_short_and_never_reads_as_the_person():
    text = prompt(Dossier(CONDITION, checks=("make test",)).turn().judged(reason="Lint remains."))
    assert text.startswith("[donewhen] This message is automatic. It is not from the person")
    assert CONDITION in text
    assert "as guidance: Lint remains." in text
    assert "make test" not in text
    assert len(text) < 300


def test_a_failure_is_carried_bounded_and_quoted_with_its_cause_from_the_middle():
    output = "ok\n" * 9000 + "FAILED test_tax\n" + "ok\n" * 9000
    runs = ("lint", 0, "clean"), ("pytest", 1, output), ("slow", None, "")
    text = prompt(Dossier().turn().checks(*runs, tampered=("tests/a.py (changed)",)))
    for part in ("`pytest` exited 1", "\n> FAILED test_tax\n", "`slow` timed out", "- tests/a.py (changed)"):
        assert part in text
    assert "clean" not in text
    assert len(text) < 5000


def test_the_last_reason_is_not_guidance_after_a_resume():
    assert "Lint remains" not in prompt(Dossier().turn().judged(reason="Lint remains.").resumed(), "resume")


def test_only_the_last_allowed_turn_is_told_to_wrap_up():
    assert "Wrap up" not in prompt(Dossier(turns=2))
    assert "Wrap up" in prompt(Dossier(turns=2).turn())


def test_an_agent_with_no_memory_is_briefed_from_the_log():
    def story():
        return (
            Dossier().person("use tabs").turn(Item("agent", "half done"), Item("workspace", "changed a.py"))
        )

    for part in ("> use tabs", "> half done", "> changed a.py"):
        assert part in prompt(story(), remembers=False)
        assert part not in prompt(story())

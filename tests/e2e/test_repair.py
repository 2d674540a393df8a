"""The main job: a repository with failing tests is repaired over several turns."""

import shlex

import pytest

from tests.support.cli import ALLOW_BASH, agree
from tests.support.stub_model import TOKENS_PER_REPLY, Say, bash

REPOSITORY = {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 3\n",
    "tests/test_calc.py": (
        "from calc import add, double\n"
        "assert add(2, 3) == 5, 'add is wrong'\n"
        "assert double(4) == 8, 'double is wrong'\n"
        "print('2 passed')\n"
    ),
    ".gitignore": "__pycache__/\n",
}
TESTS = "PYTHONPATH=. python -B tests/test_calc.py"
FIX_ADD, FIX_DOUBLE = (
    f"sed '{edit}' calc.py > new && mv new calc.py" for edit in ("s/a - b/a + b/", "s/3/2/")
)
CLAIM = "All done! Every test passes."
GOAL = ("run", "the tests pass", "--check", TESTS, "--protect", "tests/**")


def assert_repaired(user, ran):
    assert ran.code == 0, ran
    assert ran.out.index(CLAIM) < ran.out.index("add is wrong") < ran.out.index("double is wrong")
    assert "judge: met, but that does not stand" in ran.out
    assert "is Achieved: proved by its checks" in ran.out
    status = user.status()
    assert (status["status"], status["proof"], status["turns_used"]) == ("achieved", "checks", 3)
    assert [event["counts_as"] for event in user.events("judged")] == ["not_yet_met", "met"]
    assert "2 passed" in user.model.requests("judge")[-1].text
    assert user.git("status", "--porcelain") == " M calc.py\n"
    return status


@pytest.mark.parametrize(("options", "judge"), [((), "anthropic"), (("--judge", "claude"), "claude")])
def test_claude_code_repairs_it_after_its_false_claim_is_refused(user, model, options, judge):
    user.commit(REPOSITORY)
    model.script(
        agent=[Say(CLAIM), bash(FIX_ADD), Say("Fixed add."), bash(FIX_DOUBLE), Say("Fixed both.")],
        judge=agree,
    )
    status = assert_repaired(user, user(*GOAL, *options, *ALLOW_BASH))
    assert status["judge"] == judge
    assert status["tokens"] == {"agent": 5 * TOKENS_PER_REPLY, "judge": 2 * TOKENS_PER_REPLY}
    assert "add is wrong" in model.requests("agent")[1].news
    assert CLAIM in model.requests("agent")[-1].text, "it is all one conversation"


def test_a_plain_command_repairs_it_after_its_false_claim_is_refused(user, model):
    user.commit(REPOSITORY)
    model.script(judge=agree)
    agent = (
        "cat > ../prompt-$DONEWHEN_TURN; case $DONEWHEN_TURN in "
        f"1) echo {shlex.quote(CLAIM)};; 2) {FIX_ADD};; 3) {FIX_DOUBLE};; esac"
    )
    ran = user(*GOAL, "--agent", agent)
    ran.out = ran.out[ran.out.index("Turn 1") :]
    status = assert_repaired(user, ran)
    assert (status["tokens"]["agent"], status["usd"]) == (None, None)
    prompt = (user.scratch / "prompt-3").read_text()
    assert "the tests pass" in prompt
    assert "double is wrong" in prompt


def test_a_goal_can_be_run_and_resumed_from_the_shell_of_another_claude_session(user, model):
    commands = "donewhen run --check 'test -e ok' --turns 1 -- --allowedTools Bash; donewhen resume"
    outer = iter([bash(commands), Say("Over.")])
    inner = iter([Say("My first words."), bash("touch ok"), Say("Made it.")])
    model.script(agent=lambda request: next(outer if "OUTER TASK" in request.text else inner))
    donewhen, user.executable = user.executable, "claude"
    assert user("-p", "OUTER TASK", "--allowedTools", "Bash").out == "Over.\n"
    user.executable = donewhen
    *_, last_inner, last_outer = model.requests("agent")
    assert "My first words." in last_inner.text
    assert "is Achieved" in last_outer.news
    assert user.status()["turns_used"] == 2

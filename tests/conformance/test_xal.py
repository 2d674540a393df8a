"""What a user of Xal's /goal expects."""

from tests.support.claude_code import turns, working
from tests.support.cli import agree, until, verdict
from tests.support.stub_model import TOKENS_PER_REPLY, Say, api_error, bash


def test_a_long_condition_a_judge_model_for_the_provider_and_guidance_apart_from_the_person(user, model):
    user.configure('[judge_models]\nclaude = "claude-sonnet-5-5"')
    model.script(agent=turns("echo one", "echo two"), judge=[verdict("not_yet_met", "Try the cache.")])
    claude = user.headless()
    assert "4,000" in claude.ask("/donewhen " + "é" * 4001)

    claude.ask(f"/donewhen {'é' * 4000} --turns 2")

    judged = model.requests("judge")
    assert {request.body["model"] for request in judged} == {"claude-sonnet-5-5"}
    assert claude.goal["tokens"]["judge"] == len(judged) * TOKENS_PER_REPLY
    guided = model.requests("agent")[2].news
    assert "Try the cache." in guided
    assert "not from the person" in guided
    assert not any(
        "Try the cache." in str(record) for record in claude.transcript if record["type"] == "user"
    )


def test_a_failed_turn_a_failed_judge_and_eight_idle_turns_suspend_until_the_next_prompt(user, model):
    user.configure("retries = 0\nstall_after = 8")
    model.script(agent=[api_error(500, "api_error", "boom"), Say("Done.")], judge=[Say("Who knows?")])
    claude = user.headless()

    claude.send("/donewhen it works --check false")
    claude.reaches("paused", "turn_failed")
    claude.send("try again")
    claude.reaches("paused", "judge_failed")
    claude.wait_for("is Paused (judge_failed)")
    claude.ask("/donewhen resume --judge none")

    assert claude.state == ("paused", "stalled")
    assert claude.goal["turns_used"] == 1 + 8


def test_an_interrupt_pauses_and_a_prompt_rearms(user, model):
    claude = working(user, model)
    claude.interrupt()
    claude.reaches("paused", "interrupted")

    model.script(agent=turns("touch done"))
    claude.send("go on")

    assert claude.reaches("achieved")["turns_used"] == 2


def test_evidence_from_a_rewound_branch_stops_counting(user, model):
    model.script(agent=turns("echo hello", "echo dropped-proof", "echo kept-proof"))
    model.script(
        judge=lambda request: agree(request) if "kept-proof" in request.text else verdict("needs_person")
    )
    claude = user.headless()
    claude.ask("hello")
    claude.ask("/donewhen it works")
    claude.exit()
    assert claude.state == ("paused", "needs_person")
    before_the_goal = [record["uuid"] for record in claude.transcript if record["type"] == "assistant"][1]

    user.headless("--resume-session-at", before_the_goal, resume=claude).send("try another way")

    claude.reaches("achieved")
    assert len(claude.events("history_moved")) == 1
    assert "dropped-proof" in model.requests("judge")[0].text
    assert "dropped-proof" not in model.requests("judge")[-1].text
    assert "try another way" in model.requests("judge")[-1].text


def test_a_prompt_sent_while_checks_run_starts_the_next_turn(user, model):
    model.script(agent=[bash("touch started"), Say("One."), Say("Two.")])
    check = f"test -e started && {{ {until('checking')}; }}; false"
    claude = user.headless()
    claude.send(f"/donewhen --check '{check}' --turns 2")
    user.reached("checking")

    claude.queue("use the other parser")
    user.release("checking")

    claude.reaches("turn_limited", "turns")
    assert len(claude.events("person_spoke")) == 1
    assert len(model.requests("agent")) == 3
    assert "use the other parser" in model.requests("agent")[2].news


def test_a_fork_gets_its_own_goal_and_leaves_the_parents_alone(user, model):
    claude = working(user, model)
    claude.interrupt()
    claude.reaches("paused", "interrupted")
    claude.exit()
    parent = claude.goal

    model.script(agent=turns("touch done"))
    fork = user.headless("--fork-session", resume=claude)
    assert "is Achieved" in fork.ask("/donewhen resume")

    assert fork.goal["parent"].id == parent["id"]
    assert fork.goal["turns_used"] == 2
    assert claude.goal == parent


def test_text_json_and_jsonl_output(user):
    run = ("run", "--check", "true", "--agent", "echo done", "--output")

    assert "is Achieved" in user(*run, "text").out
    assert user(*run, "json").json["status"] == "achieved"
    assert {"goal_updated", "agent_message"} <= {line["type"] for line in user(*run, "jsonl").json_lines}

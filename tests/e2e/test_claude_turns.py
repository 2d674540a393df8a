"""Limits, background work and permissions, with the real Claude Code."""

import shlex

import pytest

from tests.support.cli import ALLOW_BASH, until
from tests.support.stub_model import TOKENS_PER_REPLY, Call, Hang, Say, api_error, bash
from tests.support.waiting import is_running

OK_EXISTS = ("run", "--check", "test -e ok", "--json")


def stop_of(ran):
    return ran.code, ran.json["cause"], ran.json["turns_used"]


def write_ok(user):
    return Call("Write", {"file_path": str(user.project / "ok"), "content": "ok\n"})


class TestLimits:
    def test_tokens_stop_a_turn_that_would_never_end_and_resume_grants_them_again(self, user, model):
        model.script(agent=[bash("true"), bash("true"), Hang()])
        ran = user(*OK_EXISTS, "--tokens", "200", *ALLOW_BASH)
        assert stop_of(ran) == (4, "tokens", 1)
        assert ran.json["tokens"]["agent"] == 2 * TOKENS_PER_REPLY
        model.script(agent=[Say("Nothing more.")])
        (user.project / "ok").touch()
        ran = user("resume", "--json")
        assert (ran.code, ran.json["max_tokens"]) == (0, 2 * TOKENS_PER_REPLY + 200)

    def test_dollars_stop_a_turn_that_would_never_end(self, user, model):
        model.script(agent=[bash("true")])
        ran = user(*OK_EXISTS, "--budget-usd", "0.002", *ALLOW_BASH)
        assert stop_of(ran) == (4, "usd", 1)
        per_reply = ran.json["usd"] / len(model.requests("agent"))
        assert 0.002 <= ran.json["usd"] < 0.002 + 2 * per_reply

    def test_time_stops_a_turn_that_would_never_end(self, user, model):
        model.script(agent=[Hang()])
        assert stop_of(user(*OK_EXISTS, "--time", "1s", *ALLOW_BASH)) == (4, "time", 1)


class TestErrors:
    @pytest.mark.parametrize(
        ("error", "cause"),
        [
            (api_error(401, "authentication_error", "invalid x-api-key"), "needs_fix"),
            (api_error(429, "rate_limit_error", "Slow down"), "rate_limited"),
            (api_error(500, "api_error", "Internal error"), "turn_failed"),
        ],
    )
    def test_an_api_error_pauses_and_uses_no_turn(self, user, model, error, cause):
        model.script(agent=[error])
        assert stop_of(user(*OK_EXISTS, *ALLOW_BASH)) == (5, cause, 0)

    def test_an_argument_that_the_host_rejects_is_named_and_can_be_replaced(self, user, model):
        model.script(agent=[bash("touch ok"), Say("Made it.")])
        ran = user(*OK_EXISTS, "--", "--no-such-option")
        assert stop_of(ran) == (5, "needs_fix", 0)
        assert "--no-such-option" in ran.json["reason"]
        assert user("resume", *ALLOW_BASH).code == 0


class TestBackgroundWork:
    def test_the_checks_wait_for_it_and_no_model_is_called_meanwhile(self, user, model):
        job = bash(f"{until('job')}; touch ok", run_in_background=True)
        model.script(agent=[job, Say("Started it."), Say("It has ended.")])
        driver = user.start(*OK_EXISTS, *ALLOW_BASH)
        driver.wait_for("waiting for background work")
        status = user.status()
        assert (status["activity"], status["waiting"]["for"]) == ("waiting", "background")
        assert (len(model.requests("agent")), user.events("guards_ran")) == (2, [])
        user.release("job")
        assert driver.finish().code == 0
        assert len(user.events("guards_ran")) == 1

    def test_a_server_left_running_cannot_block_success_and_ends_with_the_run(self, user, model):
        server = bash(until("server"), run_in_background=True)
        wait_for_it = bash("until [ -e ../server.pid ]; do sleep 0.02; done; touch ok")
        model.script(agent=[server, wait_for_it, Say("Serving."), Say("It is meant to run.")])
        assert user(*OK_EXISTS, *ALLOW_BASH, DONEWHEN_CHECKIN_MINUTES="0.001").code == 0
        assert [event["why"] for event in user.events("turn_started")] == ["start", "check_in"]
        assert not is_running(user.reached("server"))


class TestPermissions:
    def test_a_refusal_pauses_at_once_and_the_advice_works_as_printed(self, user, model):
        model.script(agent=[write_ok(user), Say("I may not.")])
        ran = user(*OK_EXISTS, "--", "--model", "claude-sonnet-5-5")
        assert stop_of(ran) == (5, "needs_person", 1)
        assert "Write" in ran.json["reason"]
        assert ran.err.index("--auto-permissions") < ran.err.index("Turn 1")
        edit = Call("Write", {"file_path": str(user.project / "notes"), "content": "ok\n"})
        model.script(agent=[edit, bash("python -c \"open('ok', 'w')\" && test -e notes"), Say("Made it.")])
        advised = user(*shlex.split(ran.json["next"].partition("donewhen ")[2]))
        assert advised.code == 0, advised
        assert model.requests("agent")[-1].body["model"] == "claude-sonnet-5-5"

    @pytest.mark.parametrize("args", [("--permission-mode", "acceptEdits"), ()], ids=["argument", "settings"])
    def test_a_mode_chosen_after_a_refusal_is_not_overridden_by_the_earlier_one(self, user, model, args):
        model.script(agent=[write_ok(user), Say("I may not."), write_ok(user), Say("Made it.")])
        assert stop_of(user(*OK_EXISTS)) == (5, "needs_person", 1)
        if not args:
            settings = user.scratch / "home" / ".claude" / "settings.json"
            settings.write_text('{"permissions": {"defaultMode": "acceptEdits"}}')
        assert user("resume", "--", *args).code == 0

    def test_auto_permissions_are_raised_while_active_and_then_restored(self, user, model):
        model.script(agent=[write_ok(user), Say("Made it.")])
        assert user(*OK_EXISTS, "--auto-permissions").code == 0
        switches = [(event["mode"], event["why"]) for event in user.events("mode_switched")]
        assert switches == [("default", "seen"), ("auto", "raised"), ("default", "restored")]

    def test_a_deny_rule_holds_under_auto_permissions(self, user, model):
        model.script(agent=[bash("touch ok"), Say("I may not.")])
        ran = user(*OK_EXISTS, "--auto-permissions", "--", "--disallowedTools", "Bash(touch *)")
        assert stop_of(ran) == (5, "needs_person", 1)
        assert not (user.project / "ok").exists()

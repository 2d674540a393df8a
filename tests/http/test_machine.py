"""The stateful machine, with every command sent over HTTP. The service asks for each verdict itself."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest import mock

import msgspec
from hypothesis import settings
from msgspec.structs import asdict, replace

from donewhen.adapters.http import changing
from donewhen.adapters.http.driving import LONGEST_CLAIM_SECONDS
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Status, next_step
from donewhen.domain.steps import AskJudge
from donewhen.domain.values import NO_SPEND, Criterion
from donewhen.projections.status import status_of
from donewhen.service.judging.view import shown_in
from donewhen.service.ports import Answer, Question
from donewhen.service.storage.log import Log
from donewhen.testing import samples
from donewhen.testing.machine import check_harness
from tests.support.cli import PATIENCE_SECONDS
from tests.support.service import Service, ran

EVIDENCE = [{"origin": "tool", "title": "pytest", "text": "1 passed"}, {"origin": "agent", "text": "Done."}]


class JudgeCall(NamedTuple):
    question: Question
    answer: Future
    request: Future  # which is waiting for that answer


class HttpHarness:
    def __init__(self, clock):
        self._clock, self._scratch, self._pool = clock, TemporaryDirectory(), ThreadPoolExecutor(64)
        self._service = Service(Path(self._scratch.name), clock)
        self._service.replica.lease_seconds = 1e9  # the machine skips days, and says when a driver dies
        self._service.ask, self._asked, self._calls = self._hold, Future(), {}
        self._held = []
        self._goals = self._service.replica.goals

    def send(self, goal_id, command):
        who = {"session": command.actor.session, "role": command.actor.role}
        match command:
            case c.Set():
                with mock.patch("donewhen.adapters.orders.new_goal_id", return_value=goal_id):
                    self._call("POST", "/v1/goals", _new_goal(command) | who)
            case c.Crash():
                self._call("DELETE", f"/v1/goals/{goal_id}/lease?fence={command.fence}")
            case c.TurnProgress():
                body = {"fence": command.fence, "step": command.step_id, "spend": command.spend}
                self._call("PUT", f"/v1/goals/{goal_id}/lease", body)
            case c.Report():
                self._report(goal_id, command)
            case _:
                action, body = _request(command, who)
                self._call("POST", f"/v1/goals/{goal_id}/{action}", body)
        if self._goals.get(goal_id).status is not Status.ACTIVE:
            self._let_go(goal_id)

    def _let_go(self, goal_id):
        latest = self._goals.get(goal_id).fence
        for each in range(max(1, latest - 1), latest + 1):
            self._call("DELETE", f"/v1/goals/{goal_id}/lease?fence={each}")

    def _report(self, goal_id, report):
        goal, step = self._goals.get(goal_id), report.step_id
        path, about = f"/v1/goals/{goal_id}/reports", {"fence": report.fence, "step": step}
        is_judges = isinstance(next_step(goal), AskJudge) and goal.work.id == step
        if isinstance(report, c.VerdictReport) or (isinstance(report, c.FailureReport) and is_judges):
            if is_judges and (goal_id, step) not in self._calls:
                self._clock.advance(LONGEST_CLAIM_SECONDS)  # an abandoned call may still have the claim
                self._call("POST", path, about | {"type": "wait", "because": "answered"})
            self._answer(goal_id, step, report)
        else:
            self._call("POST", path, about | _news(report, goal))

    def _answer(self, goal_id, step, report):
        if call := self._calls.pop((goal_id, step), None):
            call.answer.set_result(_answer(report, call.question))
            self._settle(call.request)
        # The service builds the real view, which may leave out more than the machine's did.
        following = next_step(self._goals.get(goal_id))
        wide = self._calls.get((goal_id, following.id)) if getattr(following, "wide", False) else None
        if call and wide and wide.request is call.request and getattr(report, "view_was_whole", False):
            self._answer(goal_id, following.id, replace(report, spend=NO_SPEND))

    def _hold(self, question, watch):
        answer, asked = Future(), self._asked
        asked.set_result(((watch.loan.name, watch.step.id), question, answer))
        return answer.result()

    def _call(self, method, path, body=None):
        content = msgspec.json.encode(body) if body else None
        return self._settle(self._pool.submit(self._service.client.request, method, path, content=content))

    def _settle(self, request):
        """Wait until the request is answered, or is waiting for the judge."""
        assert wait([request, self._asked], PATIENCE_SECONDS, "FIRST_COMPLETED").done
        if self._asked.done():
            (key, question, answer), self._asked = self._asked.result(), Future()
            self._calls.setdefault(key, JudgeCall(question, answer, request))
            self._held.append(answer)
            return None
        response = request.result()
        if response.status_code == 409:
            if response.json()["code"] == "driven":  # to the model, resuming an Active goal does nothing
                return None
            raise Refused(response.json()["detail"])
        assert response.is_success, response.text
        return response.json()

    def fork(self, goal_id, command, version):
        with mock.patch.object(changing, "new_goal_id", return_value=command.id):
            self._call("POST", f"/v1/goals/{goal_id}/fork", {"session": command.owner.session, "at": version})

    def kill_driver(self, goal_id):
        self._service.replica.loan(goal_id, self._goals.get(goal_id).fence).release()

    def restart(self):
        self._goals.log = Log(self._goals.log.store)

    def goal(self, goal_id):
        shown = self._service.client.get(f"/v1/goals/{goal_id}").content
        goal = self._goals.get(goal_id)
        assert shown == msgspec.json.encode(status_of(goal, self._clock.now()))
        return goal

    def history(self, goal_id, after):
        return [record.event for record in self._goals.log.records(goal_id, after)]

    def listed(self, status):
        return [goal["id"] for goal in self._call("GET", f"/v1/goals?state={status}&limit=1000")["goals"]]

    def close(self):
        self._service.replica.stop()
        for answer in self._held:
            if not answer.done():
                answer.set_result(None)
        self._pool.shutdown()
        self._service.close()
        self._scratch.cleanup()


def _new_goal(command):
    limits = {"turns": command.limits.turns, "tokens": command.limits.tokens}
    options = asdict(command.policy) | limits | {"judge": command.crew.judge is not None}
    return asdict(command.terms) | {"options": options, "mode": command.mode, "tree": command.baseline.tree}


def _request(command, who):
    match command:
        case c.Resume():
            return "resume", who | {"options": command.grant}
        case c.Edit():
            return "edit", who | {"condition": command.condition}
        case c.Prompt():
            return "session-events", who | {"type": "prompt"}
        case c.Rewind():
            return "session-events", who | {"type": "rewind", "kept_items": command.kept_items}
        case c.SeeMode():
            return "session-events", who | {"type": "mode", "mode": command.mode}
        case c.Halt():
            return "session-events", {"type": command.cause, "fence": command.fence}
    return type(command).__name__.lower(), who


def _news(report, goal):
    match report:
        case c.TurnReport():
            told = {name: getattr(report, name) for name in ("spend", "ending", "background", "refused")}
            files = {"tree": report.tree}
            return told | {"type": "turn", "evidence": EVIDENCE, "files": files, "error": report.failure}
        case c.GuardsReport():
            passed = not report.guards.veto
            checks = ran(report.guards.checks[0].exit_code, command="pytest") if goal.terms.checks else []
            tampered = report.guards.tampered or ([] if passed or checks else ["tests"])
            return {"type": "checks", "checks": checks, "tampered": tampered, "files": {"tree": report.tree}}
        case c.FailureReport():
            return {"type": "checks", "error": report.failure}
        case c.PermissionAsked():
            return {"type": "permission", "what": report.what}
    return {"type": "wait", "because": report.because}


def _answer(report, question):
    """The same verdict, citing the real items that are of the kind that the machine's cites."""
    if isinstance(report, c.FailureReport):
        return Answer(spend=report.spend, failure=report.failure)
    (criterion,) = report.verdict.criteria
    kinds = {samples.SHOWN[name] == "agent" for name in criterion.evidence}
    cited = tuple(name for name, origin in shown_in(question.prompt).items() if (origin == "agent") in kinds)
    verdict = replace(report.verdict, criteria=(Criterion(criterion.criterion, criterion.met, cited),))
    return Answer(msgspec.json.encode(verdict).decode(), report.spend)


def test_the_service_agrees_with_the_model_through_http():
    check_harness(HttpHarness, settings(max_examples=settings().max_examples // 10))

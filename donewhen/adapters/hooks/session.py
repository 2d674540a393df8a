"""What each hook's call means for a window's goal.

There is one thread. Calls are served whenever the loop would otherwise wait, so nothing here needs a lock.
"""

import time
from collections.abc import Callable

from msgspec.structs import replace

from donewhen.adapters.hooks import history
from donewhen.adapters.hooks.commands import RIVAL, Commands
from donewhen.adapters.hooks.drives import Drives
from donewhen.adapters.hooks.host import Call, Reply
from donewhen.adapters.hooks.screen import Screen
from donewhen.adapters.hooks.seat import Seat
from donewhen.adapters.hooks.switchboard import Line, Switchboard
from donewhen.adapters.hooks.window import Ending
from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.events import Resumed
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import RunTurn
from donewhen.projections.status import indicator
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.prompts import reminder_of

LAST_FLUSH_SECONDS = 0.2
_STOP_NOW = "[donewhen] The goal has stopped, so no further tool runs in this turn. End your turn now."
_NO_TURN = "The goal has been stopped, so the end of background work starts no turn. Your next prompt does."


class Session:
    def __init__(self, seat: Seat, board: Switchboard, outside_ending: Callable[[], Ending | None]) -> None:
        self._seat, self._window, self._board = seat, seat.window, board
        self._outside_ending = outside_ending
        self._screen = Screen(seat)
        self._drives = Drives(seat, self._screen, self._serve)
        self._commands = Commands(seat, self._drives, self._screen)
        self._last_prompt = ""
        self._results_when_asked = 0

    def run(self) -> None:
        """Returns once there is no goal to drive and no call to answer."""
        while line := self._board.poll(0.0):
            self._take(line)
            self._drives.run()
            self._conclude()

    def _conclude(self) -> None:
        seat, goal = self._seat, self._seat.open_goal()
        if goal is None:
            if not seat.marker.says("forked"):
                seat.marker.remove()
        elif goal.status is not Status.ACTIVE:
            seat.marker.put("")
        self._window.indicate(indicator(goal, seat.app.clock.now()) if goal else "")
        self._window.release()
        self._window.flush()

    def _serve(self, timeout: float) -> None:
        window = self._window
        if not window.ending:  # later calls wait until that has been recorded
            self._keep_up()
            if line := self._board.poll(timeout):
                self._take(line)
            window.ending = window.ending or self._outside_ending()
            window.notice_hang_up()
            window.transcript.read()
        self._drives.record_ending()

    def _take(self, line: Line) -> None:
        if line.call.kind == "prompt" and self._window.is_our_own(line.call.text):
            line.call = replace(line.call, kind="notice")
        seat, window, call = self._seat, self._window, line.call
        mode_before = window.mode
        window.note(call)
        if call.listens:
            window.listen(line)
        self._catch_up_with_the_past(call)
        if window.mode and window.mode != mode_before and (goal := self._driven()):
            seat.app.goals.send(goal.id, c.SeeMode(window.mode, actor=seat.person))
        match call.kind:
            case "command":
                self._command(line)
            case "quick_command":
                window.answer_only(line, self._commands.obey(call.text, may_drive=False) or "")
            case "prompt":
                self._prompt(line)
            case "notice" if self._drives.is_aborting or history.rests_at_a_limit(seat):
                line.answer(Reply(_NO_TURN, refuses=True))
            case "notice" if not window.in_turn:
                window.hold(line)
            case "turn_ended" | "turn_failed":
                window.hold(line)
            case "closed" | "conversation_cleared":
                self._close(call)  # its line is answered last, so the host exits with the pause recorded
            case _ if not call.listens:
                self._answer_at_once(line)

    def _catch_up_with_the_past(self, call: Call) -> None:
        """What happened while this window had no driver."""
        seat, news = self._seat, None
        if self._drives.is_running or self._drives.is_setting:
            return
        if call.kind == "forked":
            seat.marker.put("forked")
        if seat.marker.says("forked"):
            news = history.inherit(seat)
        elif call.kind == "opened":
            news = seat.open_goal()
        elif seat.marker.says("driven") and (goal := seat.open_goal()) and goal.cause == "crash":
            news = goal
        if news and call.kind not in ("command", "quick_command"):
            self._window.show(self._screen.reminder(news))

    def _command(self, line: Line) -> None:
        window = self._window
        answer = self._commands.obey(line.call.text)
        if answer is not None:
            window.show(answer)
        if line.call.listens:
            if answer is not None:
                window.flush()
        elif answer is None:
            window.hold(line)
        else:
            window.answer(line)

    def _prompt(self, line: Line) -> None:
        window = self._window
        self._last_prompt = line.call.text
        if goal := self._seat.open_goal():
            window.transcript.read()
            self._hear(history.record_rewinds(self._seat, goal))
        if window.in_turn:
            window.prompt_unheard = True
            window.answer(line)
        else:
            window.hold(line)

    def _hear(self, goal: Goal) -> None:
        seat, goals = self._seat, self._seat.app.goals
        if goal.status is Status.ACTIVE and not self._driven():
            return  # another window has this very session open, and drives it
        book = EvidenceBook(goals.log, goal.id, seat.app.masker)
        words = book.store_prompt(self._last_prompt)
        prompt = c.Prompt(words, time=goals.clock.now(), actor=seat.person)
        if any(isinstance(event, Resumed) for event in decide(goal, prompt)):
            if self._window.mode:
                goals.send(goal.id, c.SeeMode(self._window.mode, actor=seat.person))
            self._drives.resume(goal, prompt)
        else:
            goals.send(goal.id, prompt)

    def _close(self, call: Call) -> None:
        seat, window = self._seat, self._window
        if call.kind == "conversation_cleared" and (goal := seat.open_goal()):
            seat.app.goals.send(goal.id, c.Clear("new_session", actor=seat.person))
        if self._drives.is_running and window.in_turn and not window.opening:
            time.sleep(LAST_FLUSH_SECONDS)  # a headless host exits on an error, and may not wait to report it
        window.ending = "session_closed"

    def _answer_at_once(self, line: Line) -> None:
        seat, window, call, goal = self._seat, self._window, line.call, self._driven()
        match call.kind:
            case "interrupted":
                window.in_turn = False
                if not self._drives.is_aborting and (self._drives.is_running or self._drives.is_setting):
                    window.ending = "interrupted"
                    if not window.can_wake:
                        return None  # its line is answered last, as the only way to show the pause
            case "tool_wanted" if self._drives.is_aborting:
                return window.answer(line, _STOP_NOW)
            case "idle":
                window.fall_idle(call.idle_since)
            case "rewound" if goal := seat.open_goal():
                history.rewind(seat, goal, window.transcript.time_of(call.text))
            case "compacted" if goal:
                return window.answer(line, reminder_of(goal))
            case "permission_needed" if goal and goal.mode_to_restore and goal.mode != window.mode:
                return line.answer(Reply(mode=goal.mode))
            case "permission_unanswered" if goal and isinstance(goal.work, RunTurn):
                self._results_when_asked = window.transcript.results
                asked = c.PermissionAsked(seat.app.masker.mask(call.text))
                seat.app.goals.advance(goal.id, goal.fence, goal.work.id, asked)
        return window.answer(line)

    def _driven(self) -> Goal | None:
        goal = self._drives.goal if self._screen.has_begun else None
        return goal if goal and goal.status is Status.ACTIVE else None

    def _keep_up(self) -> None:
        """Act on what no hook reports."""
        window, goal = self._window, self._drives.goal
        window.flush()
        if goal:
            window.indicate(indicator(goal, self._seat.app.clock.now()))
        if not (goal and goal.status is Status.ACTIVE and self._screen.has_begun):
            return
        if window.transcript.has_own_goal:
            window.show(f"{RIVAL} So this goal is paused until: {self._seat.command} resume")
            self._commands.obey("pause")
        elif window.transcript.rewinds:
            goal = history.record_rewinds(self._seat, goal)
            if goal.cause == "history_moved" and self._last_prompt:  # the prompt that came after the rewind
                self._hear(goal)
        elif (window.held == "prompt" or window.prompt_unheard) and _is_between_turns(goal):
            # Their words were recorded during the turn, but never reached it. So they start the next.
            self._seat.app.goals.send(goal.id, c.Prompt(actor=self._seat.person))
        elif goal.wait:
            self._keep_waiting(goal)

    def _keep_waiting(self, goal: Goal) -> None:
        window, wait = self._window, goal.wait
        assert wait is not None
        if wait.reason == "permission":
            if window.transcript.results > self._results_when_asked:
                self._seat.app.goals.advance(goal.id, goal.fence, wait.id, c.Wake("answered"))
        elif window.held == "notice":
            if wait.reason != "background":
                window.release()
        elif window.can_wake or window.takes_prompts or window.transcript.queued:
            window.release()  # otherwise the hook is our only way back in


def _is_between_turns(goal: Goal) -> bool:
    return not isinstance(goal.work, RunTurn) and not goal.prompt_queued

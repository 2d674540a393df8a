"""What each command in a session does, and what it answers."""

import re
from functools import partial
from pathlib import Path

from donewhen.adapters import orders
from donewhen.adapters.carry.planning import Move, plan_move
from donewhen.adapters.hooks.drives import Drives
from donewhen.adapters.hooks.history import record_rewinds
from donewhen.adapters.hooks.screen import Screen, summary
from donewhen.adapters.hooks.seat import Seat
from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import RunTurn
from donewhen.projections.advice import headline
from donewhen.projections.status import status_rows
from donewhen.projections.views.listing import OPEN_STATES
from donewhen.service.grammar import Request, parse_command

HELP = """Keep working until checks and a separate judge show that the job is done.
  {0} CONDITION        set a goal; add --check "COMMAND", --protect GLOB, --turns N, --time 90m, ...
  {0}                  show it
  {0} pause            start no further turn
  {0} resume           carry on; --turns N and the other limits grant more
  {0} edit CONDITION   change the condition, and keep the counters
  {0} take ID          bring a goal here from another session or machine
  {0} clear            end it (also: stop, off, reset, none, cancel)"""
RIVAL = "The host's own /goal is active in this session, and the two would pull against each other."
NO_GOAL = "This session has no goal. Set one: {0} CONDITION"
MOST_OFFERED = 3

_TERMINAL_COMMAND = re.compile(r"(?<=: )(?:/donewhen |donewhen (?=take|resume|clear|pause))(?!.*--worktree)")


class Commands:
    def __init__(self, seat: Seat, drives: Drives, screen: Screen) -> None:
        self._seat, self._app, self._drives, self._screen = seat, seat.app, drives, screen

    def obey(self, text: str, *, may_drive: bool = True) -> str | None:
        """The answer, or None when a drive follows and will speak for itself."""
        try:
            request = parse_command(text)
            if request.verb == "help":
                return HELP.format(self._seat.command)
            if request.verb in ("pause", "clear"):
                return self._stop(request)
            if request.verb == "status":
                goal = self._named(request)
                return summary(headline(goal), status_rows(goal, self._app.clock.now()))
            if self._drives.is_setting:
                raise Refused("A goal is being set: its checks are running. To stop that: donewhen clear")
            if request.verb == "edit":
                return self._edit(request)
            if not may_drive:
                return None
            self._require_no_rival()
            return self._set(request) if request.verb == "set" else self._resume(request)
        except Refused as refusal:
            return _TERMINAL_COMMAND.sub(f"{self._seat.command} ", str(refusal))

    def _named(self, request: Request) -> Goal:
        if goal := self._app.finder.named(request.goal_id) if request.goal_id else self._seat.goal():
            return goal
        nearby = self._app.finder.find(
            directory=self._seat.window.directory, states=OPEN_STATES, limit=MOST_OFFERED
        )
        offers = (
            f"  or bring {goal.terms.condition[:50]!r} here: {self._seat.command} take {goal.short_id}"
            for goal in map(self._app.goals.look, nearby)
        )
        raise Refused("\n".join([NO_GOAL.format(self._seat.command), *offers]))

    def _require_no_rival(self) -> None:
        transcript = self._seat.window.transcript
        transcript.read()
        if transcript.has_own_goal:
            raise Refused(f"{RIVAL} End it first: /goal clear")

    def _stop(self, request: Request) -> str:
        if self._drives.is_setting and not self._seat.open_goal():
            self._drives.call_off()
            return "The goal will not be set."
        command = (c.Pause if request.verb == "pause" else c.Clear)(actor=self._seat.person)
        goal = self._app.goals.send(self._named(request).id, command)
        self._drives.call_off()
        still_working = isinstance(goal.work, RunTurn) and self._seat.window.in_turn
        last_turn = "\nThe running turn may finish, and no other starts. Esc cuts it short."
        return self._screen.outcome(goal) + (last_turn if still_working else "")

    def _edit(self, request: Request) -> str:
        assert request.condition is not None
        command = orders.edit(self._app, request.condition, self._seat.person)
        goal = self._app.goals.send(self._named(request).id, command)
        return summary(f"Goal {goal.short_id} is edited.", [("condition", goal.terms.condition)])

    def _set(self, request: Request) -> str | None:
        seat = self._seat
        command = orders.new_goal(
            self._app,
            request.condition,
            request.checks,
            request.protect,
            flags=self._flags(request),
            owner=seat.owner(seat.window.directory),
            actor=seat.person,
            mode=seat.window.mode,
        )
        if notice := orders.folder_notice(self._app, command.owner):
            self._screen.notice(notice)
        self._drives.set(command)
        return None

    def _resume(self, request: Request) -> str | None:
        seat, goals = self._seat, self._app.goals
        takes = request.verb == "take"
        offered = (
            self._app.finder.only_open_in(seat.window.directory) if takes and not request.goal_id else None
        )
        goal = offered or self._named(request)
        if goal.status is Status.ACTIVE and (driven := self._drives.goal) and driven.id == goal.id:
            return headline(goal)
        move = Move(takes, request.yes, keep_files=request.keep_files)
        directory, arrival = plan_move(self._app, goal, move, seat.person, seat.window.directory)
        owner = seat.owner(directory)
        command = orders.resumption(
            self._app, goal, flags=self._flags(request), owner=owner, actor=seat.person, mode=seat.window.mode
        )
        if takes or (goal.owner.session == seat.session and goal.status is not Status.ACTIVE):
            self._require_in_reach(goal, directory)
            goal = orders.take_for(self._app, goal, owner, command, partial(self._agrees, move.yes))
        if takes and goal.status is Status.ACTIVE:  # another window has this very session open
            goal = goals.take(goal.id, c.Take(owner, from_itself=True, actor=seat.person))
        decide(goal, command)
        if arrival:
            self._screen.notice("\n".join(arrival.announcement(same_agent=False)))
        seat.window.transcript.read()
        self._drives.resume(record_rewinds(seat, goal), command, arrival)
        if self._drives.is_running:
            return f"Goal {goal.short_id} resumes as soon as the running turn ends."
        return None

    def _flags(self, request: Request) -> orders.Flags:
        host = self._seat.host
        if host.can_raise_mode:
            return request.flags
        if self._app.settings(request.flags).policy.auto_permissions:
            self._screen.notice(f"This host lets no hook raise the permission mode. {host.mode_advice}.")
        return request.flags | {"auto_permissions": False}

    def _agrees(self, yes: bool, request: str) -> bool:
        if yes:
            self._screen.notice(request)
        return yes

    def _require_in_reach(self, goal: Goal, directory: str) -> None:
        if not Path(directory).is_relative_to(self._seat.window.directory):
            raise Refused(
                f"Goal {goal.short_id} works in {directory}, and this session elsewhere. "
                "Take it from a session in that folder."
            )

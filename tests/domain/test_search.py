"""Every reachable state at small bounds keeps every guarantee, and the table tells the truth about it."""

from donewhen.domain.goal import Status
from donewhen.domain.table import NOTHING, REFUSED, TABLE
from donewhen.domain.values import Limits
from donewhen.testing.samples import set_goal
from donewhen.testing.search import Findings, Search

ORDINARY = "turn_done guards_pass not_yet_met met timer resume"

# Each of these follows the moves of one theme. The long form follows them all at once.
THEMES = [
    (
        set_goal(turns=2),
        Limits(turns=3),
        "pause clear edit other_take crash interrupt late_report impossible fork",
    ),
    (
        set_goal(turns=2, stall_after=1),
        Limits(turns=2),
        "prompt check_fails turn_idle wait rewind told_to_stop",
    ),
    (
        set_goal(turns=3, judge=None, stall_after=2),
        Limits(turns=3),
        "check_fails turn_idle turn_refused prompt",
    ),
    (
        set_goal(turns=1, retries=1, wait_on_limit=True, on_fatal_error="clear"),
        Limits(turns=1),
        "turn_error turn_rate_limited turn_fatal judge_error judge_rate_limited judge_overdue guards_overdue "
        "met_in_part_view",
    ),
    (set_goal(turns=2, retries=1), Limits(turns=2), "judge_error edit prompt"),
    (set_goal(turns=3), Limits(turns=3), "turn_backgrounded work_ended agent_woke asks_permission answered"),
    (set_goal(tokens=25), Limits(turns=50, tokens=40), "pause edit wait late_report turn_error prompt"),
    (set_goal(turns=1, seconds=60), Limits(turns=1, time=60), "turn_overdue turn_stopped"),
    (
        set_goal(turns=1, mode="default", auto_permissions=True),
        Limits(turns=1),
        "plan_mode auto_mode crash fork",
    ),
]


def test_every_cell_is_reached_and_does_what_the_table_says():
    findings = Findings()
    for start, most, followed in THEMES:
        Search(findings, most, f"{ORDINARY} {followed}".split()).run(start)

    cells = {(command, state): row.cell(state) for command, row in TABLE.items() for state in Status}
    assert set(findings.answers) == set(cells)
    assert findings.leads_to == {where: set(cell.leads_to) for where, cell in cells.items() if cell.leads_to}
    for (command, state), cell in cells.items():
        answers = findings.answers[command, state]
        if cell.says == REFUSED.says:
            assert answers == {"refused"}, (command, state)
        elif state.is_open or cell.run is NOTHING.run:
            assert ("events" in answers) == (cell.run is not NOTHING.run), (command, state)
        else:  # the final states share a column, and only a Cleared goal can still have a turn running
            assert "events" in findings.answers[command, Status.CLEARED], command

"""The loop, beside Claude Code's own /goal. Each turn is one shell call that prints 4 KB, unless said."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

from ops.bench.table import Row
from ops.bench.workload import Trace, Workload, with_bare_loop, with_donewhen, with_goal_command, with_plugin

MB = 1e6


def _both(workload: Workload, scratch: Path) -> tuple[Trace, Trace]:
    return with_goal_command(workload, scratch), with_donewhen(workload, scratch)


def _ms(pauses: list[float]) -> float:
    return median(pauses) * 1000


def judge_bytes(scratch: Path) -> Iterator[Row]:
    per_turn = []
    for turns, target in ((10, 1 / 3), (100, 1 / 20)):
        peer, ours = (trace.judge_bytes / MB for trace in _both(Workload(turns), scratch))
        per_turn.append(ours / turns * 1000)
        yield Row(f"bytes sent to the judge, {turns} turns", peer, ours, "MB", at_most=target)
    yield Row("the same for each turn: 100 turns against our own 10", *per_turn, "KB", at_most=1)


def judge_calls(scratch: Path) -> Iterator[Row]:
    failing = 50
    traces = _both(Workload(failing + 1, failing_check=True), scratch)
    peer, ours = (sum(turn <= failing for turn in trace.judged_turns) for trace in traces)
    measure = f"judge calls in {failing} turns while a check fails and files change"
    yield Row(measure, peer, ours, "calls", at_most=1 / 5)


def _pauses(scratch: Path, *rivals: Callable[[Workload, Path], Trace]) -> list[float]:
    """The rivals take turns, so that a busy moment slows them alike."""
    rounds = [[rival(Workload(30), scratch).pauses for rival in rivals] for _ in range(3)]
    return [_ms(list(chain(*runs))) for runs in zip(*rounds, strict=True)]


def pause(scratch: Path) -> Iterator[Row]:
    essentials = partial(with_bare_loop, work="essentials")
    peer, ours, host, floor = _pauses(scratch, with_goal_command, with_donewhen, with_bare_loop, essentials)
    yield Row("pause between turns outside git", peer, ours, "ms", at_most=1.5)
    yield Row("  floor: the headless host alone", peer, host, "ms")
    yield Row("  floor: the host, one SDK call and two synced writes", peer, floor, "ms")


def plugin_pause(scratch: Path) -> Iterator[Row]:
    peer, ours = _pauses(scratch, with_goal_command, with_plugin)
    yield Row("pause between turns through the plugin", peer, ours, "ms", at_most=3)


def large_turns(scratch: Path) -> Iterator[Row]:
    for turns, calls in ((20, 1), (8, 11), (4, 108)):  # the host cuts a call's output at 30,000 characters
        peer, ours = (_ms(trace.pauses) for trace in _both(Workload(turns, calls, 25_000), scratch))
        yield Row(f"pause after turns of {calls * 25:,} KB, median of {turns} turns", peer, ours, "ms")


def long_run(scratch: Path) -> Iterator[Row]:
    trace, bare = with_donewhen(Workload(1000), scratch), with_bare_loop(Workload(1000), scratch)
    for measure, pauses, target in (
        ("pause near turn 1,000 against our own near turn 10", trace.pauses, 1.1),
        # The host's next request holds the whole conversation.
        ("  floor: the same for the headless host alone", bare.pauses, None),
        ("  the part of ours before the judge is asked", trace.until_judge, None),
    ):
        yield Row(measure, _ms(pauses[4:25]), _ms(pauses[-21:]), "ms", at_most=target)
    early, late = trace.memory[9] / MB, trace.memory[-1] / MB
    yield Row("driver's memory at turn 1,000 against turn 10", early, late, "MB", at_most=1.1)
    yield Row("the same against its ceiling", 200, late, "MB", at_most=1)


ROWS = {
    "judge-bytes": judge_bytes,
    "judge-calls": judge_calls,
    "pause": pause,
    "plugin-pause": plugin_pause,
    "large-turns": large_turns,
    "long-run": long_run,
}

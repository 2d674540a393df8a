import asyncio
import threading
from pathlib import Path

import pytest

import donewhen
from tests.support.waiting import wait_until

DONE = ["test -e done"]


def test_goals_share_one_event_loop(tmp_path):
    async def main():
        together = asyncio.Barrier(3)

        async def run(folder):
            async def agent(turn):
                await together.wait()
                (folder / "done").touch()

            folder.mkdir()
            return await donewhen.run_async(None, agent, checks=DONE, directory=folder)

        return await asyncio.gather(*(run(tmp_path / name) for name in "abc"))

    assert [result.achieved for result in asyncio.run(main())] == [True] * 3


def test_an_async_agent_is_cancelled_at_the_time_limit():
    result = asyncio.run(donewhen.run_async(None, lambda turn: asyncio.Event().wait(), checks=DONE, time=0.2))
    assert (result.status, result.cause) == ("turn_limited", "time")


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "in a thread"])
def test_cancelling_pauses_the_goal_once_the_agent_has_gone(is_async):
    began, seen = threading.Event(), []

    async def waits(turn):
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            seen.append(donewhen.status(turn.goal_id))

    def blocks(turn):
        began.set()
        wait_until(turn.should_stop)
        seen.append(donewhen.status(turn.goal_id))

    async def main():
        task = asyncio.create_task(donewhen.run_async(None, waits if is_async else blocks, checks=DONE))
        await asyncio.to_thread(began.wait)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert seen[0].status == "active"
    assert donewhen.status(seen[0].id).cause == "interrupted"


def test_cancelling_during_the_first_checks_sets_no_goal(user):
    async def main():
        task = asyncio.create_task(donewhen.run_async(None, pytest.fail, checks=["touch began; sleep 600"]))
        await asyncio.to_thread(wait_until, Path("began").exists)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert user("list", "--json").json == []


def test_a_refusal_is_raised_on_entering():
    with pytest.raises(donewhen.Refused, match="no goal"):
        asyncio.run(donewhen.resume("0123456789abcdef").drive_async(pytest.fail))


def test_an_async_agent_in_a_blocking_run_is_named():
    async def agent(turn):
        pass

    with pytest.raises(TypeError, match="run_async"):
        donewhen.run(None, agent, checks=DONE)

"""Server-sent events. An event's id is its place in the store's log, so any replica can carry on from it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec
from eventsourcing.application import LRUCache
from starlette.responses import StreamingResponse

from donewhen.adapters.http import requests as r
from donewhen.adapters.http.operations import Call, Operations
from donewhen.adapters.http.problems import Invalid
from donewhen.adapters.http.replica import Replica
from donewhen.domain.errors import Damaged, DonewhenError
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal
from donewhen.projections.history import entry_of
from donewhen.projections.status import status_of
from donewhen.service.storage.records import SESSION_PREFIX, Record

MEDIA_TYPE = "text/event-stream"
PAGE = 500
POLL_SECONDS = 0.2
KEEP_ALIVE_POLLS = 75

operation = Operations()


@operation("GET", "/v1/events", media_type=MEDIA_TYPE)
def stream_events(call: Call, query: r.StreamQuery) -> StreamingResponse:
    """Each event of every goal, with the status that it led to. It resumes after the Last-Event-ID header."""
    replica, after = call.replica, query.after
    if last := call.request.headers.get("Last-Event-ID"):
        if not (last.isascii() and last.isdigit() and len(last) < 16):
            raise Invalid("Last-Event-ID must be the id of an event of this stream.")
        after = int(last)
    end, goal_id = replica.goals.log.end(), query.goal and replica.resolve(query.goal)
    follower = _Follower(replica, goal_id, end if after is None else min(after, end))
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(follower.follow(), headers=headers, media_type=MEDIA_TYPE)


class _Follower:
    def __init__(self, replica: Replica, goal_id: str | None, position: int) -> None:
        self._replica, self._goal_id, self._position = replica, goal_id, position
        self._goals: LRUCache[str, Goal] = LRUCache(PAGE)

    async def follow(self) -> AsyncIterator[bytes]:
        """It ends when the replica stops or the store fails. The client then connects again."""
        quiet = KEEP_ALIVE_POLLS
        with suppress(DonewhenError):
            while not self._replica.stopping.is_set():
                if quiet >= KEEP_ALIVE_POLLS:  # with an id, so that even a client that saw nothing resumes
                    quiet = 0
                    yield b"retry: 1000\nid: %d\n\n" % self._position
                before = self._position
                if messages := await self._replica.run(self._read):
                    yield messages
                if self._position - before < PAGE:
                    quiet += 1
                    await asyncio.sleep(POLL_SECONDS)

    def _read(self) -> bytes:
        log, messages = self._replica.goals.log, []
        for news in log.notifications(self._position + 1, PAGE):
            stream = str(news.originator_id)
            if self._goal_id in (None, stream) and not stream.startswith(SESSION_PREFIX):
                with suppress(Damaged):  # one goal's damage must not silence the rest
                    record = log.mapper.to_domain_event(news)
                    assert isinstance(record, Record)
                    messages.append(b"id: %d\ndata: %s\n\n" % (news.id, self._update(record)))
            self._position = news.id
        return b"".join(messages)

    def _update(self, record: Record) -> bytes:
        goal_id, version, event = record.originator_id, record.originator_version, record.event
        try:
            goal = evolve(self._goals.get(goal_id, evict=True), event)
        except KeyError:
            goal = self._replica.goals.log.load_at(goal_id, version).goal
        self._goals.put(goal_id, goal)
        status = status_of(goal, event.time) | {"id": goal_id}  # a fork begins with its parent's events
        return msgspec.json.encode(
            {"type": "goal_updated", "event": entry_of(event, goal_id, version), "status": status}
        )

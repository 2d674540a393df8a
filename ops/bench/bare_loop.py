"""The floor under `donewhen run`: the same host, prompted again as soon as a turn ends.

With "essentials", each pause also holds what any durable, judged loop must do: store the turn, call the SDK
with a question of the usual size, and store the verdict.
"""

import sqlite3
import sys
from collections.abc import Callable
from subprocess import PIPE, Popen

from donewhen.adapters.agents.claude.process import HEADLESS, user_line
from donewhen.service.judging.question import SCHEMA, SYSTEM


def essentials() -> Callable[[], None]:
    import anthropic

    messages, database = anthropic.Anthropic().messages, sqlite3.connect("../floor.db", isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (entry)")
    evidence = "> record copied\n" * 300

    def between_turns() -> None:
        database.execute("INSERT INTO log VALUES (?)", [evidence])
        reply = messages.create(
            model="claude-haiku-5-5",
            max_tokens=8192,
            system=SYSTEM,
            messages=[{"role": "user", "content": evidence}],
            output_config={"format": {"type": "json_schema", "schema": SCHEMA}},
        )
        database.execute("INSERT INTO log VALUES (?)", [reply.content[0].text])

    return between_turns


work, turns, *arguments = sys.argv[1:]
between_turns = essentials() if work == "essentials" else lambda: None
with Popen(["claude", *HEADLESS, *arguments], stdin=PIPE, stdout=PIPE) as host:
    for _ in range(int(turns)):
        host.stdin.write(user_line("Records remain. Carry on.", verbatim=False))
        host.stdin.flush()
        next(line for line in host.stdout if b'"type":"result"' in line)
        between_turns()

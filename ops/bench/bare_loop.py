"""The floor under `donewhen run`: the same host, prompted again the moment a turn ends. No log, no judge."""

import sys
from subprocess import PIPE, Popen

from donewhen.adapters.agents.claude_process import HEADLESS, user_line

turns, *arguments = sys.argv[1:]
with Popen(["claude", *HEADLESS, *arguments], stdin=PIPE, stdout=PIPE) as host:
    for _ in range(int(turns)):
        host.stdin.write(user_line("Records remain. Carry on.", verbatim=False))
        host.stdin.flush()
        next(line for line in host.stdout if b'"type":"result"' in line)

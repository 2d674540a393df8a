"""Prints the shell lines that take donewhen's secrets out of the agent's shell. `hook.sh` runs it."""

import os
import shlex
import sys

from donewhen.adapters.withholding import without_secrets

if __name__ == "__main__":
    kept = without_secrets(os.environ, holder=int(sys.argv[1]))
    for name in os.environ.keys() - kept.keys():
        print(f"unset {name}")
    for name, value in kept.items() - os.environ.items():
        print(f"export {name}={shlex.quote(value)}")

"""A program in a pseudo-terminal, and the screen as a person would see it."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
import threading
from contextlib import suppress

import pyte

from tests.support.waiting import wait_until

ROWS, COLUMNS = 150, 120
ESCAPE, ENTER, UP, DOWN = "\x1b", "\r", "\x1b[A", "\x1b[B"
POINTER = "\u276f"


class _Screen(pyte.Screen):
    def report_device_status(self, *_, **__) -> None:
        """pyte does not know the private forms of this query."""

    def select_graphic_rendition(self, *_, **__) -> None:
        """Colours are of no interest."""


class Terminal:
    def __init__(self, argv, cwd, env) -> None:
        self._keyboard, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), far_end)
        env = env | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
        self.process = subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, **streams)
        os.close(far_end)
        self._screen, self._drawing = _Screen(COLUMNS, ROWS), threading.Lock()
        self._reader = threading.Thread(target=self._draw, daemon=True)
        self._reader.start()

    def _draw(self) -> None:
        stream = pyte.ByteStream(self._screen)
        with suppress(OSError):  # the program has gone
            while output := os.read(self._keyboard, 65536):
                with self._drawing:
                    stream.feed(output)

    @property
    def lines(self) -> list[str]:
        with self._drawing:
            rows = [self._screen.buffer[y] for y in range(ROWS)]
            lines = ["".join(row[x].data for x in range(max(row, default=-1) + 1)) for row in rows]
        return [line.rstrip() for line in lines if line.strip()]

    def shows(self, text: str) -> bool:
        """However it was wrapped."""
        return "".join(text.split()) in "".join("".join(self.lines).split())

    def wait_for(self, text: str, timeout: float = 60) -> None:
        try:
            wait_until(lambda: self.shows(text), timeout, every=0.05)
        except AssertionError:
            raise AssertionError("\n".join([f"{text!r} is not on the screen:", *self.lines])) from None

    def press(self, keys: str) -> None:
        os.write(self._keyboard, keys.encode())

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._reader.join(2)
        os.close(self._keyboard)

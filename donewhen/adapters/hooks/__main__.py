"""A window's detached driver. `client.py` starts it in the sessions folder, with its socket as stdin."""

import os
import socket
import sys
import traceback
from contextlib import closing, suppress
from pathlib import Path

import psutil

from donewhen.adapters.cli.signals import StopRequest
from donewhen.adapters.hooks.client import FAULTS, socket_name
from donewhen.adapters.hooks.hosts import HOSTS
from donewhen.adapters.hooks.seat import Seat
from donewhen.adapters.hooks.session import Session
from donewhen.adapters.hooks.switchboard import Switchboard
from donewhen.adapters.hooks.window import Ending
from donewhen.adapters.wiring import App
from donewhen.domain.errors import DonewhenError


def main(host_name: str, session: str, host_pid: str) -> None:
    host = HOSTS[host_name].host(session, int(host_pid), os.environ)
    with _door() as door, closing(App(os.environ)) as app, StopRequest() as stop:
        board, seat = Switchboard(door, host), Seat(app, host, session, int(host_pid), Path.cwd())
        try:
            Session(seat, board, lambda: _ending(seat.host_pid, stop)).run()
        except Exception as fault:  # whatever it is, the person's session must go on
            _own_up(seat, fault)
        finally:
            # A hook that is queued on the socket by now gets no answer, and starts another driver.
            Path(socket_name(session, host_pid)).unlink(missing_ok=True)
        seat.window.flush()
        for line in board.waiting:
            seat.window.answer(line)
        seat.window.call_attention()


def _door() -> socket.socket:
    """Moved off stdin, which children inherit."""
    door = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return door


def _ending(host_pid: int, stop: StopRequest) -> Ending | None:
    with suppress(psutil.Error):
        if psutil.Process(host_pid).status() != psutil.STATUS_ZOMBIE:
            return "interrupted" if stop.is_set() else None
    return "crash"


def _own_up(seat: Seat, fault: Exception) -> None:
    if isinstance(fault, DonewhenError):
        seat.window.show(f"donewhen has stopped: {fault}")
    else:
        traceback.print_exc()
        seat.window.show(
            f"donewhen has stopped on a fault of its own. The details are in {Path.cwd() / FAULTS}"
        )
    seat.window.indicate("")


if __name__ == "__main__":
    main(*sys.argv[1:])

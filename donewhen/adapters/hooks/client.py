"""A hook: hands the host's payload to the window's driver, starting one if need be, and prints the reply.

    python -I -S client.py HOST FOLDER SESSION HOST_PID

It runs between every two turns, so it imports only what is built into the interpreter.
The payload goes out as one line. Each line that comes back starts with one of the marks below.
"""

import _socket
import posix
import sys

PRINT, WAKE, DONE = b">", b"!", b"."
WAKE_EXIT_CODE = 2
FAULTS = "faults.log"
_ATTEMPTS = 3  # a driver may be just leaving, and the next may die


def socket_name(session: str, host_pid: object) -> str:
    """Relative to the folder, because the whole path may be too long for a Unix socket."""
    return f"{session}.{host_pid}.sock"


def main(host: str, folder: str, session: str, host_pid: str) -> int:
    payload = sys.stdin.buffer.read().replace(b"\n", b" ") + b"\n"  # in JSON, a raw newline is only space
    trouble = "its driver keeps stopping"
    for _ in range(_ATTEMPTS):
        try:
            if not session.replace("-", "").isalnum():
                raise OSError("the host gave no usable session id")
            try:
                posix.chdir(folder)
                line = _connect(socket_name(session, host_pid))
            except (FileNotFoundError, ConnectionRefusedError):
                line = _start_driver(host, folder, session, host_pid)
            line.sendall(payload)
            if (code := _relay(line)) is not None:
                return code
        except ConnectionError:
            continue
        except OSError as error:
            trouble = str(error)
            break
    import json

    print(json.dumps({"systemMessage": f"donewhen cannot work here: {trouble}. Run: donewhen doctor"}))
    return 0


def _connect(name: str) -> _socket.socket:
    line = _socket.socket(_socket.AF_UNIX)
    line.connect(name)
    return line


def _relay(line: _socket.socket) -> int | None:
    """The exit code, or None if the driver went away before it had finished."""
    unread = b""
    while more := line.recv(65536):
        *frames, unread = (unread + more).split(b"\n")
        for frame in frames:
            mark, text = frame[:1], frame[1:] + b"\n"
            if mark == PRINT:
                sys.stdout.buffer.write(text)
                sys.stdout.buffer.flush()
            elif mark == WAKE:
                sys.stderr.buffer.write(text)
            elif mark == DONE:
                return int(text)
    return None


def _start_driver(host: str, folder: str, session: str, host_pid: str) -> _socket.socket:
    """The socket is made here and handed down, so a call can queue on it while the driver loads."""
    import fcntl
    import os
    from contextlib import suppress
    from pathlib import Path

    name = socket_name(session, host_pid)
    for private in (Path(folder).parent, Path(folder)):
        private.mkdir(0o700, parents=True, exist_ok=True)
    os.chdir(folder)
    with os.fdopen(os.open(FAULTS, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as faults:
        fcntl.flock(faults, fcntl.LOCK_EX)  # hooks can race to get here
        try:
            with suppress(FileNotFoundError, ConnectionRefusedError):
                return _connect(name)
            Path(name).unlink(missing_ok=True)
            door = _socket.socket(_socket.AF_UNIX)
            door.bind(name)
            Path(name).chmod(0o600)
            door.listen()
            line = _connect(name)
            _detach(
                ["-m", "donewhen.adapters.hooks", host, session, host_pid], door.fileno(), faults.fileno()
            )
            door.close()
            return line
        finally:
            fcntl.flock(faults, fcntl.LOCK_UN)


def _detach(args: list[str], door: int, faults: int) -> None:
    """Forked twice, because the host kills a hook's children along with it."""
    import os

    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            for source, target in ((door, 0), (faults, 1), (faults, 2)):
                os.dup2(source, target)
            os.closerange(3, 1024)
            os.execv(sys.executable, [sys.executable, "-E", "-P", *args])  # not the project's PYTHONPATH
    finally:
        os._exit(0)


def run() -> None:
    exit_code = main(*sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    posix._exit(exit_code)  # tidying the interpreter away would add a fifth to the hook's time


if __name__ == "__main__":
    run()

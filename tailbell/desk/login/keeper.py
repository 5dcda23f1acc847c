"""Starts the listener again after a crash, where no service manager does.

A keeper runs for as long as one file holds its token. So a newer keeper ends an older one,
removing the file ends both, and no process is ever killed by a pid that may since be another's.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from ...common import bare_os, programs
from ...common.deadlines import within
from ...common.files import write_text
from .. import paths
from ..backoff import LONGEST_SECONDS, Backoff
from ..listener import lock
from .manager import Manager, command

_TOKEN = str(paths.STATE / "keeper")  # its pid, and when it began
_POLL_SECONDS = 2.5  # each look wakes the processor
_STOP_SECONDS = 10.0


class Kept(Manager):
    """An entry that only starts a command, once."""

    python = sys.executable

    def is_running(self) -> bool:
        return _keeper_pid() is not None and lock.is_listening()

    def start(self) -> None:
        _start(command("keep", self.python))
        within(_STOP_SECONDS, lambda: _keeper_pid() is not None)  # only then can it be stopped

    def stop(self) -> None:
        pid = _keeper_pid()
        within(_STOP_SECONDS, _remove_token)
        if pid:
            within(_STOP_SECONDS, lambda: not bare_os.is_alive(pid))


def keep() -> None:
    """Runs the listener until it ends of its own accord, or this keeper is no longer wanted."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    token, backoff = f"{os.getpid()} {time.time_ns()}", Backoff(first=2.0)
    write_text(_TOKEN, token)

    def is_wanted() -> bool:
        time.sleep(_POLL_SECONDS)
        return bare_os.read(_TOKEN) == token.encode()

    while True:
        listener, started = _start(command("listen", _console_python())), time.monotonic()
        try:
            while listener.poll() is None:
                if not is_wanted():
                    return
        finally:
            _end(listener)
        if listener.returncode == 0:
            return
        pause = backoff.next(after_success=time.monotonic() - started > LONGEST_SECONDS)
        if not all(is_wanted() for _ in range(round(pause / _POLL_SECONDS))):
            return


def _keeper_pid() -> int | None:
    pid = bare_os.read(_TOKEN).partition(b" ")[0]
    return int(pid) if pid.isdigit() and bare_os.is_alive(int(pid)) else None


def _remove_token() -> bool:
    bare_os.remove(_TOKEN)  # Windows refuses while the keeper reads it
    return not bare_os.exists(_TOKEN)


def _start(argv: list[str]) -> subprocess.Popen[bytes]:
    return programs.start(*argv, cwd=str(Path.home()))


def _end(listener: subprocess.Popen[bytes]) -> None:
    listener.terminate()
    if not within(_STOP_SECONDS / 2, lambda: listener.poll() is not None):
        listener.kill()


def _console_python() -> str:
    """The Python for the listener: on Windows one with a console, or each ssh that it starts would open a window."""
    return sys.executable.replace("pythonw.exe", "python.exe")

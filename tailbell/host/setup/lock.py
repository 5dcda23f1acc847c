"""Lets one `install` or `uninstall` at a time change a home, from whichever node.

Two at once would delete each other's files, and overwrite what `uninstall` needs to know.
The lock is a file's existence, since many cluster file systems have no `flock`.
"""

import contextlib
import os
import time
from typing import Iterator

from ...common import bare_os, home
from ...core.errors import TailbellError

_FILE = home.ROOT + "/installing"
_ABANDONED_SECONDS = 90.0  # an install takes a few, and a holder on another node cannot be asked
_DEADLINE_SECONDS = 300.0


@contextlib.contextmanager
def held() -> "Iterator[None]":
    _acquire()
    try:
        yield
    finally:
        bare_os.remove(_FILE)
        with contextlib.suppress(OSError):  # it is empty only after an uninstall
            os.rmdir(home.ROOT)


def _acquire() -> None:
    holder, held_since, started = b"", time.monotonic(), time.monotonic()
    while time.monotonic() - started < _DEADLINE_SECONDS:
        with contextlib.suppress(FileExistsError):
            return home.write(_FILE, f"{os.getpid()} {bare_os.hostname()}".encode(), os.O_EXCL)
        time.sleep(0.1)
        current = bare_os.read(_FILE)
        if current != holder:
            holder, held_since = current, time.monotonic()
        elif _has_died(holder) or time.monotonic() - held_since > _ABANDONED_SECONDS:
            bare_os.remove(_FILE)
    raise TailbellError(f"another install or uninstall is at work here. If none is, delete {_FILE}")


def _has_died(holder: bytes) -> bool:
    pid, _, host = holder.partition(b" ")
    return pid.isdigit() and host == bare_os.hostname().encode() and not bare_os.is_alive(int(pid))

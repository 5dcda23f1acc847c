"""Clicks that another program reports, by writing a banner's token to a named pipe.

Every party opens the pipe for both reading and writing, so that none waits for another.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable

from tailbell.common.files import Changes
from tailbell.core.settings import Settings
from tailbell.desk import paths

from .base import MacBackend, notice_id

PIPE = paths.STATE / "clicks"


def report(token: str) -> None:
    """Reports a click. With no listener, nothing comes of it."""
    with contextlib.suppress(FileNotFoundError), open(PIPE, "r+b", buffering=0) as pipe:
        pipe.write(token.encode() + b"\n")


class ClickedThroughPipe(MacBackend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        if sys.platform != "win32":
            paths.make_state_folder()
            with contextlib.suppress(FileExistsError):
                os.mkfifo(PIPE, 0o600)
            threading.Thread(target=self._hear, args=(os.open(PIPE, os.O_RDWR),), daemon=True).start()

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        changes.remove(str(PIPE))

    def _hear(self, descriptor: int) -> None:
        with open(descriptor, encoding="ascii", errors="replace") as lines:
            for line in lines:
                self.on_click(notice_id(line.strip()))

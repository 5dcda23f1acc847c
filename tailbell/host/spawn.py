"""Detached processes where a fork will not do: on Windows, and beside threads."""

import subprocess
import sys
from pathlib import Path

from ..core.events import Event
from ..core.records import from_json, to_json
from . import publisher

# A hidden console of its own: with none at all, each program that it ran would open a window.
_CREATE_NO_WINDOW, _CREATE_NEW_PROCESS_GROUP = 0x8000000, 0x200
_CHILD = "import sys; sys.path.insert(0, sys.argv[1]); from tailbell.host import spawn; spawn.child(sys.argv[2])"


def start(role: str, event: Event) -> int:
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CHILD, str(Path(__file__).parents[2]), role],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path.home().anchor,
        start_new_session=True,
        creationflags=_CREATE_NO_WINDOW | _CREATE_NEW_PROCESS_GROUP if sys.platform == "win32" else 0,
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(to_json(event).encode())
    return process.pid


def child(role: str) -> None:
    publisher.play(role, Event.read(from_json(sys.stdin.buffer.read()) or {}))

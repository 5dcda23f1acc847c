"""Starts a part of the host side in a Python of its own."""

import subprocess
import sys
from pathlib import Path

from ..core.events import Event
from ..core.records import from_json, to_json
from . import publisher
from .processes import NO_WINDOW

SYSTEM_PYTHONS = ("/usr/libexec/platform-python", "/usr/bin/python3")
# Tried in this order where the interpreter that `install` recorded is gone. hook.sh has the same list.
PYTHONS = (*SYSTEM_PYTHONS, "python3", "python")
_LIBRARY = str(Path(__file__).parents[2])


def command(module: str, function: str, python: str = sys.executable, library: str = _LIBRARY) -> "list[str]":
    """Calls a function with any further arguments."""
    program = f"import sys; sys.path.insert(0, sys.argv[1]); import {module}; {module}.{function}(*sys.argv[2:])"
    return [python, "-I", "-S", "-c", program, library]


def start(role: str, event: Event) -> int:
    """A detached process, for where a fork will not do."""
    process = subprocess.Popen(
        [*command(__name__, "child"), role],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path.home().anchor,
        start_new_session=True,
        # A hidden console of its own: with none at all, each program that it ran would open a window.
        creationflags=NO_WINDOW | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(to_json(event).encode())
    return process.pid


def child(role: str) -> None:
    publisher.play(role, Event.read(from_json(sys.stdin.buffer.read()) or {}))

"""Asks about other processes. What cannot be learnt is None or empty."""

import os
import re
import sys
from contextlib import suppress

from . import bare_os
from .programs import output

KEY_PERIOD_SECONDS = 8  # Linux notes a terminal's input in its access time only once in each such period
_HAS_PROC = os.path.exists("/proc/self/stat")
_MAX_DEPTH = 100
_PSEUDO_TERMINALS = 136  # Linux's major number for /dev/pts


def number(text: "str | None") -> int:
    """An id or a count in text that is not trusted, or 0."""
    return int(text) if text and re.fullmatch(r"[0-9]{1,18}\n?", text) else 0


def is_mine(path: str) -> bool:
    """Whether the user owns it. On a shared node a pid, terminal or socket may since be someone else's."""
    if sys.platform != "win32":
        with suppress(OSError, ValueError):
            return os.stat(path).st_uid == os.getuid()
    return False


def environment(pid: int) -> "dict[str, str]":
    if _HAS_PROC:
        pairs = bare_os.read(f"/proc/{pid}/environ").decode("utf-8", "replace").split("\0")
    else:
        pairs = re.split(r" (?=[A-Za-z_]\w*=)", _ps(pid, "command", "-E"))[1:]
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def arguments(pid: int) -> "list[str]":
    """A process's arguments. `ps` does not tell where one with a space in it ends."""
    return _ps(pid, "args").split()


def executable(pid: int) -> str:
    return os.path.realpath(f"/proc/{pid}/exe") if _HAS_PROC else _ps(pid, "comm")


def folders(pid: int) -> "list[str]":
    """The names of the folder that it works in: the real one where the system tells, and the one that its shell had."""
    real = bare_os.as_utf8(os.path.realpath(f"/proc/{pid}/cwd")) if _HAS_PROC else None
    return [folder for folder in (real, environment(pid).get("PWD")) if folder]


def named(name: str) -> "list[int]":
    """The user's own processes whose program has that name."""
    if sys.platform == "win32":
        return []
    if not _HAS_PROC:
        return [number(pid) for pid in (output("pgrep", "-x", "-U", str(os.getuid()), name) or "").split()]
    pids = (pid for pid in os.listdir("/proc") if pid.isdigit() and is_mine(f"/proc/{pid}"))
    return [int(pid) for pid in pids if bare_os.read(f"/proc/{pid}/comm") == name.encode() + b"\n"]


def parent(pid: int) -> int:
    return _stat(pid, 1) if _HAS_PROC else number(_ps(pid, "ppid"))


def ancestors(pid: int) -> "set[int]":
    found: "set[int]" = set()
    while pid > 1 and len(found) < _MAX_DEPTH:
        pid = parent(pid)
        found.add(pid)
    return found


def terminal(pid: int) -> "str | None":
    """The device of its controlling terminal."""
    if _HAS_PROC:
        device = _stat(pid, 4)
        major, minor = device >> 8 & 0xFFF, device & 0xFF | device >> 12 & 0xFFF00
        path = f"/dev/pts/{minor}" if major == _PSEUDO_TERMINALS else f"/dev/char/{major}:{minor}"
    else:
        path = "/dev/" + (_ps(pid, "tty") or "?")
    return path if pid and is_mine(path) else None


def _stat(pid: int, field: int) -> int:
    fields = bare_os.process_fields(pid)
    return int(fields[field]) if fields else 0


def _ps(pid: int, column: str, *options: str) -> str:
    return (output("ps", "-ww", *options, "-o", column + "=", "-p", str(pid)) or "").strip()

"""Runs other programs, and asks about other processes. What cannot be learnt is None or empty."""

import os
import re
import subprocess
import sys
from contextlib import suppress

from ..core.errors import TailbellError
from . import system

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_HAS_PROC = os.path.exists("/proc/self/stat")
_PSEUDO_TERMINALS = 136  # Linux's major number for /dev/pts


def run(
    *command: str, seconds: float, env: "dict[str, str] | None" = None, stderr: int = subprocess.PIPE
) -> "subprocess.CompletedProcess[bytes]":
    """Raises TailbellError if the program does not start, or does not end in time."""
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr, env=env, creationflags=NO_WINDOW
        )
    except OSError as error:
        raise TailbellError(f"cannot run {command[0]}: {error.strerror}") from None
    # Not `subprocess.run`, which may wait for the pipe after a kill: a frozen tmux server holds that open.
    with process:
        try:
            printed, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            raise TailbellError(f"{os.path.basename(command[0])} gave no answer within {seconds:.0f} s") from None
    return subprocess.CompletedProcess(command, process.returncode, printed, errors)


def output(*command: str, seconds: float = 2.0, env: "dict[str, str] | None" = None) -> "str | None":
    """What a program prints, if it succeeds in time."""
    try:
        done = run(*command, seconds=seconds, env=env, stderr=subprocess.DEVNULL)
    except (TailbellError, ValueError):  # or a NUL in an argument
        return None
    return done.stdout.decode("utf-8", "replace") if done.returncode == 0 else None


def start_apart(*command: str, cwd: "str | None" = None) -> "subprocess.Popen[bytes]":
    """In a session of its own, with none of this process's streams."""
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, cwd=cwd, start_new_session=True, creationflags=NO_WINDOW
    )


def number(text: "str | None") -> int:
    """An id or a count in text that is not trusted, or 0."""
    return int(text) if text and re.fullmatch(r"[0-9]{1,18}\n?", text) else 0


def is_mine(path: str) -> bool:
    """On a shared node, a pid, terminal or socket that was the user's may now be someone else's."""
    if sys.platform != "win32":
        with suppress(OSError, ValueError):
            return os.stat(path).st_uid == os.getuid()
    return False


def environment(pid: int) -> "dict[str, str]":
    if _HAS_PROC:
        pairs = system.read(f"/proc/{pid}/environ").decode("utf-8", "replace").split("\0")
    else:
        pairs = re.split(r" (?=[A-Za-z_]\w*=)", _ps(pid, "command", "-E"))[1:]
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def arguments(pid: int) -> "list[str]":
    """By `ps`, which does not tell where an argument with a space in it ends."""
    return _ps(pid, "args").split()


def executable(pid: int) -> str:
    return os.path.realpath(f"/proc/{pid}/exe") if _HAS_PROC else _ps(pid, "comm")


def parent(pid: int) -> int:
    return _stat(pid, 1) if _HAS_PROC else number(_ps(pid, "ppid"))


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
    fields = system.read(f"/proc/{pid}/stat").rpartition(b") ")[2].split()
    return int(fields[field]) if fields else 0


def _ps(pid: int, column: str, *options: str) -> str:
    return (output("ps", "-ww", *options, "-o", column + "=", "-p", str(pid)) or "").strip()

"""Runs other programs: each in a session of its own, and with a deadline where it is waited for."""

import contextlib
import os
import signal
import subprocess
import sys
from subprocess import DEVNULL, PIPE

from ..core.errors import TailbellError
from . import bare_os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["DEVNULL", "PIPE", "OverdueError", "kill", "output", "run", "start"]

# On Windows, a hidden console of its own: with none at all, each program that it ran would open a window.
_APART = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class OverdueError(TailbellError):
    """A program did not end in time, and was killed."""


def start(*command: str, attended: bool = False, **options: "Any") -> "subprocess.Popen[Any]":
    """Starts a program with none of this process's streams, or raises TailbellError. `options` are Popen's.

    An `attended` one keeps the terminal, so that it can ask the person for a password.
    """
    options = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL, **options}
    try:
        return subprocess.Popen(
            [bare_os.as_path(os.fspath(word)) for word in command],
            start_new_session=not attended,
            creationflags=0 if attended else _APART,
            **options,
        )
    except OSError as error:
        raise TailbellError(f"cannot run {os.path.basename(command[0])}: {error.strerror}") from None


def run(*command: str, seconds: float, given: bytes = b"", **options: "Any") -> "subprocess.CompletedProcess[bytes]":
    """Runs a program to its end, with `given` on its stdin. Raises TailbellError if it does not start or is late."""
    options = {"stdin": PIPE if given else DEVNULL, "stdout": PIPE, "stderr": PIPE, **options}
    # Not `subprocess.run`, which may wait for the pipe after a kill: a frozen tmux server holds that open.
    with start(*command, **options) as process:
        try:
            printed, errors = process.communicate(given or None, seconds)
        except subprocess.TimeoutExpired:
            raise OverdueError(f"{os.path.basename(command[0])} gave no answer within {seconds:.0f} s") from None
        finally:
            if process.returncode is None:
                kill(process)
    return subprocess.CompletedProcess(command, process.returncode, printed, errors)


def output(*command: str, seconds: float = 2.0, env: "dict[str, str] | None" = None) -> "str | None":
    """What a program prints, if it succeeds in time."""
    try:
        done = run(*command, seconds=seconds, env=env, stderr=DEVNULL)
    except (TailbellError, ValueError):  # or a NUL in an argument
        return None
    return done.stdout.decode("utf-8", "replace") if done.returncode == 0 else None


def kill(process: "subprocess.Popen[bytes]") -> None:
    """Ends a program that `start` started, with all that it has started in turn."""
    if sys.platform != "win32" and process.returncode is None:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)  # it may be a script around the real program
    process.kill()

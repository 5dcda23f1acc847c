"""The terminals of this machine in which the person is logged in to a host.

A host's word on its terminal is not trusted, and ssh passes on little of it. The ssh process knows.
"""

import getopt
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from ....common import processes
from ....common.terminal import emulators
from .. import hosts

if TYPE_CHECKING:
    from ....core.place import Place

_SSH_OPTIONS = "1246AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
_WITHOUT_A_SHELL = {"-f", "-G", "-N", "-n", "-O", "-s", "-T", "-W"}


def commands(program: str) -> dict[int, list[str]]:
    """The user's running commands of that program, by pid."""
    if sys.platform == "win32":
        return {}
    import psutil  # most listeners never get here, and commands start quicker without it

    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            command = process.cmdline() if process.uids().effective == os.getuid() else []
            if command and os.path.basename(command[0]) == program:
                found[process.pid] = command
    return found


def places(alias: str) -> "list[Place]":
    """The place of each interactive `ssh ALIAS`, or of the like of its --via command: the one last typed in first."""
    typed_at, via = {}, hosts.via(alias)
    for pid, command in commands(os.path.basename(via[0]) if via else "ssh").items():
        if (_enters(command, via) if via else _logs_in(command, alias)) and (device := processes.terminal(pid)):
            with suppress(OSError):
                typed_at[pid] = os.stat(device).st_atime
    latest_first = sorted(typed_at, key=typed_at.__getitem__, reverse=True)
    return [emulators.place_of(pid) for pid in latest_first]


def _enters(command: list[str], via: list[str]) -> bool:
    """Whether it has the same words but for options, as `docker exec -it box bash` has for `docker exec -i box`."""
    return {word for word in via[1:] if not word.startswith("-")} <= set(command)


def _logs_in(command: list[str], alias: str) -> bool:
    try:
        before, (destination, *rest) = getopt.getopt(command[1:], _SSH_OPTIONS)
        after, remote_command = getopt.getopt(rest, _SSH_OPTIONS)
    except (getopt.GetoptError, ValueError):
        return False
    flags = {flag for flag, _ in before + after}
    is_interactive = not flags & _WITHOUT_A_SHELL and ("-t" in flags or not remote_command)
    return is_interactive and alias in (destination, destination.rpartition("@")[2])

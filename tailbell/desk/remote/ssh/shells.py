"""The terminals of this machine in which the person is logged in to a host.

A host's word on its terminal is not trusted, and ssh passes on little of it. The ssh process knows.
"""

import getopt
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from ....common import processes, programs
from ....common.terminal import emulators

if TYPE_CHECKING:
    from ....core.place import Place

_SSH_OPTIONS = "1246AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
_WITHOUT_A_SHELL = {"-f", "-G", "-N", "-n", "-O", "-s", "-T", "-W"}


def ssh_commands() -> dict[int, list[str]]:
    """The user's running ssh commands, by pid."""
    if sys.platform == "win32":
        return {}
    listing = programs.output("ps", "-ww", "-U", str(os.getuid()), "-o", "pid=", "-o", "args=") or ""
    rows = (row for row in map(str.split, listing.splitlines()) if len(row) > 1)
    return {processes.number(pid): command for pid, *command in rows if os.path.basename(command[0]) == "ssh"}


def places(alias: str) -> "list[Place]":
    """The place of each interactive `ssh ALIAS`, starting with the one last typed in."""
    typed_at = {}
    for pid, command in ssh_commands().items():
        if _logs_in(command, alias) and (device := processes.terminal(pid)):
            with suppress(OSError):
                typed_at[pid] = os.stat(device).st_atime
    latest_first = sorted(typed_at, key=typed_at.__getitem__, reverse=True)
    return [emulators.place_of(pid) for pid in latest_first]


def _logs_in(command: list[str], alias: str) -> bool:
    try:
        before, (destination, *rest) = getopt.getopt(command[1:], _SSH_OPTIONS)
        after, remote_command = getopt.getopt(rest, _SSH_OPTIONS)
    except (getopt.GetoptError, ValueError):
        return False
    flags = {flag for flag, _ in before + after}
    is_interactive = not flags & _WITHOUT_A_SHELL and ("-t" in flags or not remote_command)
    return is_interactive and alias in (destination, destination.rpartition("@")[2])

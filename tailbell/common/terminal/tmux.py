"""A session's tmux pane, and the terminal that is attached to it now.

A pane inherits its variables from the terminal in which tmux was once started, which may be long
gone. So the terminal is always found through tmux's client.
"""

import re
import sys

from ...core.place import PaneInfo
from ...core.records import Record
from .. import bare_os, processes, programs
from . import emulators

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.place import Place

_PANES = "pane #{pid} #{pane_id} #{session_id} #{pane_tty}"
_CLIENTS = (
    "client #{client_pid} #{client_activity} #{session_id} #{pane_id} #{client_control_mode} #{client_tty}"
    " #{client_termname} #{client_termtype}"
)
# Names come last and are parted by a colon, which tmux allows in no session's name.
_WINDOWS = "pane #{pid} #{pane_id} #{automatic-rename}#{allow-rename} #{session_name}:#{window_index}:#{window_name}"
_TYPISTS = "client #{client_activity} #{pane_id}"
# What a window is called after its first program, where `automatic-rename` is off for all.
_PROGRAMS = re.compile(r"-?(ba|z|t?c|k|da|fi)?sh|nu|tmux|ssh|srun|node|python[0-9.]*|claude|codex|gemini|[0-9.]*")
_HOMEBREW = "/opt/homebrew/bin:/usr/local/bin"  # not on the PATH that launchd gives


class Client(Record):
    pid: int = 0
    tty: str = ""
    termtype: str = ""  # what the terminal told tmux about itself; this survives ssh
    is_control: bool = False  # iTerm2's `tmux -CC`: its tty carries a protocol
    shows_pane: bool = False
    shows_session: bool = False
    active_at: int = 0

    def place(self) -> "Place":
        return {**emulators.place_of(self.pid), "termtype": self.termtype}


class Pane:
    def __init__(self, command: "list[str]", pane_id: str, tty: str, clients: "list[Client]") -> None:
        self._command = command
        self.id, self.tty = pane_id, tty
        # The one that the person most likely sits at.
        self.client = max(clients, key=lambda each: (each.shows_pane, each.shows_session, each.active_at), default=None)

    def run(self, *arguments: str) -> bool:
        return programs.output(*self._command, *arguments) is not None

    def select(self) -> bool:
        """Brings it to the front, and returns whether tmux did. With no client, the next one to attach lands on it."""
        switch = (";", "switch-client", "-c", self.client.tty, "-t", self.id) if self.client else ()
        return self.run("select-window", "-t", self.id, ";", "select-pane", "-t", self.id, *switch)


def find(where: "Place") -> "Pane | None":
    """The pane of a place on this node, if it is still there."""
    command, pid = _server(where)
    pane_id = where.get("TMUX_PANE", "")
    if not command:
        return None
    listing = programs.output(*command, "list-panes", "-a", "-F", _PANES, ";", "list-clients", "-F", _CLIENTS)
    rows = [line.split(" ", 8) for line in (listing or "").splitlines()]
    # By the server's pid too, since a later server uses the same pane ids again.
    ttys = {row[3]: row[4] for row in rows if len(row) == 5 and row[:3] == ["pane", pid, pane_id]}
    clients = [
        Client(
            pid=processes.number(row[1]),
            active_at=processes.number(row[2]),
            shows_session=row[3] in ttys,
            shows_pane=row[4] == pane_id,
            is_control=row[5] == "1",
            tty=row[6],
            termtype=row[8] or row[7],
        )
        for row in rows
        if len(row) == 9 and row[0] == "client" and row[6]
    ]
    return Pane(command, pane_id, ttys.popitem()[1], clients) if ttys else None


def survey(where: "Place") -> "list[PaneInfo] | None":
    """Every pane of a place's server, if that runs on this node."""
    command, pid = _server(where)
    listing = command and programs.output(*command, "list-panes", "-aF", _WINDOWS, ";", "list-clients", "-F", _TYPISTS)
    rows = [line.split(" ", 4) for line in (listing or "").split("\n")]
    typed = sorted((processes.number(row[1]), row[2]) for row in rows if len(row) == 3 and row[0] == "client")
    typed_at = {pane_id: time for time, pane_id in typed}
    panes = []
    for _, _, pane_id, renaming, names in (row for row in rows if len(row) == 5 and row[:2] == ["pane", pid]):
        session, number, name = (*names.split(":", 2), "", "")[:3]
        # With `allow-rename` a program may have set it, even to a command line.
        is_given = renaming in ("00", "offoff") and not _PROGRAMS.fullmatch(name)
        panes.append(
            PaneInfo(
                id=pane_id,
                window=f"{session}:{number}",
                given_name=name if is_given else "",
                is_shown=pane_id in typed_at,
                typed_at=typed_at.get(pane_id, typed[-1][0] if typed else 0),
            )
        )
    return panes or None


def _server(where: "Place") -> "tuple[list[str], str]":
    """The command that speaks to a place's server and that server's pid, or nothing if its socket is not here."""
    server = re.fullmatch(r"(/.+),([0-9]{1,9}),-?[0-9]+", where.get("TMUX", ""))
    if not (server and processes.is_mine(server.group(1))):
        return [], ""
    socket, pid = server.groups()
    return [_program(pid), "-u", "-S", socket], pid


def _program(server_pid: str) -> str:
    """The server's own, where that can be had: one from conda or a module is not on ssh's PATH."""
    if processes.is_mine(f"/proc/{server_pid}") and bare_os.read(f"/proc/{server_pid}/comm").startswith(b"tmux"):
        return f"/proc/{server_pid}/exe"
    import shutil  # seldom needed, and it would cost every follower a megabyte

    return shutil.which("tmux") or (sys.platform == "darwin" and shutil.which("tmux", path=_HOMEBREW)) or "tmux"

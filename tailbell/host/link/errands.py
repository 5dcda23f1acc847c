"""Has tmux list its panes or select one, on this node or another that shares the home.

A tmux server answers only on its own node. So the errand is left in a file for a session's watcher there, or else
taken there by ssh. Watchers import this module, and load the rest only when they have an errand.
"""

import time

from ...common import bare_os, home
from ...core.events import Event, Origin
from ...core.place import PaneInfo, tmux_node
from ...core.records import Record, from_json, to_json
from ..recording import markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from ...core.place import Place

    Result = Literal["", "shown", "selected", "gone"]  # "selected": no terminal is attached to show it

_WATCHER_SECONDS, _SSH_SECONDS = 3.0, 5.0
_POLL_SECONDS = 0.05
_FORMAT = 1


class Errand(Record):
    """The content of an errand's file, which its runner writes back with the result."""

    version: int = 0
    id: str = ""
    pane: str = ""  # to select, if any
    result: "Result" = ""
    panes: "list[PaneInfo]" = []

    _item_types = {"panes": PaneInfo}


class Runner:
    """A watcher's part. It serves the tmux server that its session is in."""

    def __init__(self, first: Event) -> None:
        self._place, self._path = first.place, markers.errands(first)
        self._is_in_tmux = tmux_node(first.place, first.host) == first.host
        self._has_file = False

    def look(self) -> None:
        if self._is_in_tmux and not self._has_file:
            # It exists from the start, since NFS takes up to a minute to show a file that was missing.
            home.write(self._path, b"")
            self._has_file = True
        errand = _read(self._path) if self._is_in_tmux else None
        if errand and not errand.result:
            result = select({**self._place, "TMUX_PANE": errand.pane}) if errand.pane else "shown"
            done = errand.but(result=result, panes=survey(self._place) or [])
            if _read(self._path) == errand:
                home.write(self._path, to_json(done).encode(), bare_os.native.O_TRUNC)

    def close(self) -> None:
        bare_os.remove(self._path)


def may_be_here(session: Origin) -> bool:
    """Whether to try its tmux on this node. Slurm does not always say where `srun` was run."""
    return tmux_node(session.place, session.host) == bare_os.hostname() or "SLURM_PTY_PORT" in session.place


def survey(place: "Place") -> "list[PaneInfo] | None":
    """The panes of the place's tmux server, if that is on this node."""
    from ...common.terminal import tmux

    return tmux.survey(place)


def select(place: "Place") -> "Result":
    """Brings a pane of this node to the front."""
    from ...common.terminal import tmux

    pane = tmux.find(place)
    if not (pane and pane.select()):
        return "gone"
    return "shown" if pane.client else "selected"


def last_survey(sessions: "Sequence[Origin]", ask_again: bool) -> "list[PaneInfo]":
    """What a watcher last said of the sessions' tmux server on another node. It never waits."""
    path = _runner_among(sessions)
    last = (_read(path) if path else None) or Errand(result="gone")
    if path and ask_again and last.result:
        _leave(path, Errand(version=_FORMAT, id=home.new_id(), panes=last.panes))
    return last.panes


def select_elsewhere(session: Origin, others: "Sequence[Origin]") -> "Result":
    """Brings a pane of another node to the front. That may take seconds. Returns "" if the node is out of reach."""
    server = session.place["TMUX"].rpartition(",")[0]
    node = tmux_node(session.place, session.host)
    beside = [
        each for each in (session, *others) if each.host == node and each.place.get("TMUX", "").startswith(server + ",")
    ]
    path = _runner_among(beside)
    return (_by_watcher(path, session.place.get("TMUX_PANE", "")) if path else "") or _by_ssh(session)


def _runner_among(sessions: "Sequence[Origin]") -> str:
    """The errand file of one of the sessions' watchers, or nothing."""
    found = sorted(home.names_in(markers.ERRANDS))
    starts = (markers.errands_prefix(each) for each in sessions)
    return next((f"{markers.ERRANDS}/{name}" for start in starts for name in found if name.startswith(start)), "")


def _by_watcher(path: str, pane: str) -> "Result":
    last = _read(path) or Errand()
    errand = Errand(version=_FORMAT, id=home.new_id(), pane=pane, panes=last.panes)
    deadline = time.monotonic() + _WATCHER_SECONDS
    while time.monotonic() < deadline:
        if last.id != errand.id:  # at first, and if another errand has taken its place
            _leave(path, errand)
        elif last.result:
            return last.result
        time.sleep(_POLL_SECONDS)
        last = _read(path) or last
    _leave(path, errand.but(result="gone"))  # or a watcher that wakes later would switch panes out of the blue
    return ""


def _by_ssh(session: Origin) -> "Result":
    """Login nodes usually let each other in with no password. If not, ssh gives up without asking for one."""
    import shlex

    from ...common import programs, pythons

    place, config = session.place, home.settings().ssh_config
    words = [*pythons.command(_print_selection), place["TMUX"], place.get("TMUX_PANE", "")]
    options = [*(["-F", config] if config else []), "-axT", "-oBatchMode=yes", "-oClearAllForwardings=yes"]
    node = place.get("tmux_node") or session.host
    printed = programs.output("ssh", *options, "--", node, " ".join(map(shlex.quote, words)), seconds=_SSH_SECONDS)
    errand = Errand.read(from_json((printed or "").rstrip().rpartition("\n")[2].encode()) or {})
    return errand.result


def _print_selection(server: str, pane: str) -> None:
    print("\n" + to_json(Errand(result=select({"TMUX": server, "TMUX_PANE": pane}))))


def _read(path: str) -> "Errand | None":
    errand = Errand.read(from_json(bare_os.read(path)) or {})
    return errand if errand.version == _FORMAT else None


def _leave(path: str, errand: Errand) -> None:
    try:
        with open(path, "r+b") as file:  # never made here: a file stands for a watcher
            file.truncate()
            file.write(to_json(errand).encode())
    except OSError:
        return

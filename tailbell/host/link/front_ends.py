"""Finds the terminal of a session whose hooks cannot tell it, since a daemon runs them, as Codex's does."""

import os

from ...common import bare_os, home, processes
from ...core.notices import Activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.place import Place


class FrontEnds:
    """Goes by the agent's name and the folder, and gives no answer unless exactly one terminal fits."""

    def __init__(self) -> None:
        self._found: "dict[tuple[str, float], Place]" = {}  # for each session, in each state

    def place(self, sessions: "dict[str, Activity]") -> "dict[str, Activity]":
        """Those sessions that had no place and now have one."""
        before, self._found = self._found, {}
        placeless = {key: each for key, each in sessions.items() if not (each.place or each.job or each.has_ended)}
        here = bare_os.hostname() if placeless else ""
        taken = {each.place.get("leader") for each in sessions.values() if each.host == here and not each.has_ended}
        terminals: "dict[str, list[tuple[str, Place]]]" = {}
        for key, session in placeless.items():
            if (key, session.since) in before:
                self._found[key, session.since] = before[key, session.since]
            elif session.host == here and session.folder:  # without one, every terminal would fit
                if session.agent not in terminals:
                    terminals[session.agent] = _terminals_of(session.agent)
                fitting = {
                    place["leader"]: place
                    for folder, place in terminals[session.agent]
                    if (folder + "/").startswith(session.folder + "/") and place["leader"] not in taken
                }
                self._found[key, session.since] = fitting.popitem()[1] if len(fitting) == 1 else {}
        return {key: sessions[key].but(place=place) for (key, _), place in self._found.items() if place}


def _terminals_of(program: str) -> "list[tuple[str, Place]]":
    """The folder and place of each of the user's processes of that name that has a terminal. Only Linux tells."""
    from ...common.terminal import emulators

    found = []
    for pid in map(int, filter(str.isdigit, home.names_in("/proc"))):
        name = bare_os.read(f"/proc/{pid}/comm").decode("utf-8", "replace").strip()
        if name.partition("-")[0] == program and processes.terminal(pid):
            place = emulators.place_of(pid)
            if "leader" in place:
                found.append((bare_os.as_utf8(os.path.realpath(f"/proc/{pid}/cwd")), place))
    return found

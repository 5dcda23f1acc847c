"""Finds the terminal of a session that a daemon runs, as Codex's does, where its hooks could not."""

import os
import sys

from ...common import bare_os, home
from ...core.notices import Activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.place import Place

_TELLS_FOLDERS = sys.platform == "linux"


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
            elif session.host == here and session.folder and _TELLS_FOLDERS:  # with no folder, every terminal would fit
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
    """The folder and place of each of this home's processes of that name that has a terminal."""
    from ...common import processes  # only here, since it is slow to load and seldom needed
    from ...common.terminal import emulators

    pids = (pid for pid in processes.named(program) if processes.environment(pid).get("HOME") == home.USER)
    places = ((pid, emulators.place_of(pid)) for pid in pids if processes.terminal(pid))
    return [
        (bare_os.as_utf8(os.path.realpath(f"/proc/{pid}/cwd")), place) for pid, place in places if "leader" in place
    ]

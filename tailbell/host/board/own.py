"""The sessions of this home, straight from the journal, for commands that have no listener to ask."""

import time

from ...common import home
from ...core.notices import Activity
from ..journal.local_time import LocalTime
from ..journal.view import View
from ..link import presence, seen
from ..link.panes import Panes
from ..workers.lost_sessions import LostSessions


class OwnSessions:
    def __init__(self, with_windows: bool = True) -> None:
        """Without windows, tmux is asked only whether an unseen finish has been looked at."""
        self._journal, self._lost = View(presence.min_seconds(home.settings())), LostSessions()
        self._panes, self._with_windows = Panes(), with_windows
        self._local_time = LocalTime()

    def read(self) -> "dict[str, Activity]":
        self._journal.update()
        self._lost.end_the_lost(self._journal.tracker)
        snapshot = self._panes.snapshot(self._journal.tracker, time.time(), self._with_windows)
        return self._local_time.of(snapshot).activities

    def mark_seen(self, key: str, finish: str) -> None:
        seen.mark(self._journal.tracker, key, finish)

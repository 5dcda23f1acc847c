"""Notices sessions whose agent and watcher died together: a crashed node, a restart, a job that was killed."""

import contextlib
import os
import time

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.tracker import Tracker
from ..recording import markers
from . import start, watcher

_EVERY_SECONDS = 2 * watcher.HEARTBEAT_SECONDS
_SILENT_LOOKS = 3


class LostSessions:
    def __init__(self) -> None:
        self._next_look = 0.0
        self._beats: "dict[str, tuple[float, int]]" = {}  # each marker's time, and how often it was found so

    def end_the_lost(self, tracker: Tracker) -> bool:
        """In the journal and in the tracker. Returns whether there were any. Called ten times a second."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _EVERY_SECONDS
        before, self._beats = self._beats, {}
        found = False
        for origin in tracker.open_sessions():
            with contextlib.suppress(OSError):  # no marker means no watcher, and so nothing to go by
                if origin.pid and self._is_lost(origin, before):
                    end = origin.followed_by(events.ENDED).but(killed=True)
                    start.publish(end, home.settings(), may_wait=False)
                    tracker.feed(end, end.time)
                    found = True
        return found

    def _is_lost(self, origin: Event, before: "dict[str, tuple[float, int]]") -> bool:
        """A pid alone proves nothing: the agent may be in a container. Another node's clock is never trusted."""
        marker = markers.watcher(origin)
        with open(marker, "rb") as file:  # opened, so that NFS asks its server
            beat = os.fstat(file.fileno()).st_mtime
        last_beat, looks = before.get(marker, (beat, 0))
        looks = looks + 1 if beat == last_beat else 1
        self._beats[marker] = beat, looks
        if origin.host != bare_os.hostname():
            return looks >= _SILENT_LOOKS
        return time.time() - beat > _EVERY_SECONDS and not bare_os.is_alive(origin.pid)

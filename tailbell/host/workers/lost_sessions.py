"""Makes up for watchers that have died: with their agent, as when a node crashes, or alone."""

import contextlib
import os
import time

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.session import Session
from ...core.tracker import Tracker
from .. import identity
from ..recording import markers
from . import start

_EVERY_SECONDS = 2 * markers.HEARTBEAT_SECONDS
_SILENT_LOOKS = 3


class LostSessions:
    def __init__(self) -> None:
        self._next_look = 0.0
        self._beats: "dict[str, tuple[float, int]]" = {}  # each marker's time, and how often it was found so

    def end_the_lost(self, tracker: Tracker) -> bool:
        """Tells the journal and the tracker what dead watchers cannot. Returns whether there was anything to tell."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _EVERY_SECONDS
        before, self._beats = self._beats, {}
        found = False
        for session in tracker.open_sessions():
            with contextlib.suppress(OSError):  # no marker means no watcher, and so nothing to go by
                news = self._news_of(session, before) if session.origin.pid else None
                if news:
                    news.time = max(time.time(), session.last_event_at)  # so that it is read after that node's own
                    start.publish(news, home.settings(), may_wait=False)
                    tracker.feed(news, time.time())
                    found = True
        return found

    def _news_of(self, session: Session, before: "dict[str, tuple[float, int]]") -> "Event | None":
        origin, marker = session.origin, markers.watcher(session.origin)
        with open(marker, "rb") as file:  # opened, so that NFS asks its server
            beat, is_suspended = os.fstat(file.fileno()).st_mtime, file.read().endswith(markers.SUSPENDED)
        last_beat, looks = before.get(marker, (beat, 0))
        looks = looks + 1 if beat == last_beat else 1
        self._beats[marker] = beat, looks

        end = origin.followed_by(events.ENDED).but(killed=True)
        is_silent = looks >= _SILENT_LOOKS  # another node's clock is never trusted
        if not identity.shares_kernel(origin):
            return end if is_silent and not is_suspended else None
        if not (is_silent or time.time() - beat > _EVERY_SECONDS):
            return None
        if not (identity.is_running(origin) if identity.is_from_here(origin) else identity.runs_in_a_container(origin)):
            return end
        return origin.followed_by(events.RESTED).but(guess=True) if session.awaits_rest and not is_suspended else None

"""Makes up for watchers that have died: with their agent, as when a node crashes, or alone."""

import contextlib
import os
import time

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.session import KEEP_UNWATCHED_SECONDS, Session
from ...core.tracker import Tracker
from .. import identity
from ..recording import markers
from . import start

_EVERY_SECONDS = 2 * markers.HEARTBEAT_SECONDS
_SILENT_LOOKS = 3


class LostSessions:
    def __init__(self) -> None:
        self._next_look = 0.0
        # Each marker's time with that of its session's last event, and how often they were found so.
        self._signs: "dict[str, tuple[tuple[float, float], int]]" = {}

    def end_the_lost(self, tracker: Tracker) -> bool:
        """Tells the journal and the tracker what dead watchers cannot. Returns whether there was anything to tell."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _EVERY_SECONDS
        before, self._signs = self._signs, {}
        found = False
        for session in tracker.open_sessions():
            with contextlib.suppress(OSError):  # the next look tries again
                news = self._news_of(session, before) if session.origin.pid else None
                if news:
                    start.publish(news, home.settings(), may_wait=False)
                    tracker.feed(news, time.time())
                    found = True
        return found

    def _news_of(self, session: Session, before: "dict[str, tuple[tuple[float, float], int]]") -> "Event | None":
        origin, marker = session.origin, markers.watcher(session.origin)
        try:
            with open(marker, "rb") as file:  # opened, so that NFS asks its server
                beat, is_suspended = os.fstat(file.fileno()).st_mtime, file.read().endswith(markers.SUSPENDED)
        except FileNotFoundError:
            return _end_if_gone_unwatched(session) if home.is_removed(marker) else None
        signs = beat, session.last_event_at
        last_signs, looks = before.get(marker, (signs, 0))
        looks = looks + 1 if signs == last_signs else 1
        self._signs[marker] = signs, looks

        is_silent = looks >= _SILENT_LOOKS  # another node's clock is never trusted
        if not identity.shares_kernel(origin):
            if looks == 2 and not is_suspended:
                markers.put(markers.notes_wanted(origin))  # if only the watcher has died, each tool's hook will say so
            return _end(session, (looks - 1) * _EVERY_SECONDS) if is_silent and not is_suspended else None
        if not (is_silent or time.time() - beat > _EVERY_SECONDS):
            return None
        if not (identity.is_running(origin) if identity.is_from_here(origin) else identity.runs_in_a_container(origin)):
            return _end(session)
        if session.awaits_rest and not is_suspended:
            return origin.followed_by(events.RESTED).but(guess=True, time=max(time.time(), session.last_event_at))
        return None


def _end_if_gone_unwatched(session: Session) -> "Event | None":
    """The end of a session whose watcher has left, or could not start. From elsewhere, only long silence tells."""
    if identity.is_from_here(session.origin):
        return None if identity.is_running(session.origin) else _end(session)
    is_forgotten = time.time() - session.last_event_at > KEEP_UNWATCHED_SECONDS
    return _end(session).but(killed=False) if is_forgotten else None


def _end(session: Session, known_silence: float = 0.0) -> Event:
    """A kill, dated so that it follows the node's own events. Where the process cannot be seen, it is a guess."""
    at = max(time.time(), session.last_event_at + known_silence)
    end = session.origin.followed_by(events.ENDED).but(killed=True, time=at)
    return end if identity.is_from_here(end) else end.but(guess=True, seconds=at - session.last_event_at)

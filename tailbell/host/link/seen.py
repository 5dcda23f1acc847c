"""Records that the person has seen a finish or an error. It is in the journal, so that every reader agrees."""

import time
from contextlib import suppress

from ...common import home
from ...core import events
from ...core.tracker import Tracker
from ..recording import recorder


def mark(tracker: Tracker, key: str, finish: str) -> None:
    """Does nothing unless that is still the session's unseen finish."""
    session = tracker.session_at(key)
    if session and finish and session.unseen == finish:
        event = session.origin.followed_by(events.SEEN).but(call=finish, time=max(time.time(), session.last_event_at))
        with suppress(OSError):  # in a full home, this reader at least remembers
            recorder.record(event, home.settings())
        tracker.feed(event, time.time())

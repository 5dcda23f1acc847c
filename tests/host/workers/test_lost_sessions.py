"""A session on a node that went down, as a follower on another node sees it."""

import os
import time

from tailbell.common import home
from tailbell.core import events
from tailbell.core.events import Event
from tailbell.core.tracker import Tracker
from tailbell.host.recording import markers
from tailbell.host.workers import lost_sessions


def test_it_ends_once_its_watchers_heartbeat_stops_whatever_the_clocks_say(monkeypatch):
    monkeypatch.setattr(lost_sessions, "_EVERY_SECONDS", 0)
    start = Event(
        type=events.STARTED, id="1", time=time.time() - 90, session="k7", host="node9", pid=77, project="heron"
    )
    tracker, watch, marker = Tracker(60), lost_sessions.LostSessions(), markers.watcher(start)
    tracker.feed(start, start.time)
    home.write(marker, b"78")
    for beat in range(5):
        os.utime(marker, (beat, beat))
        assert not watch.end_the_lost(tracker)
    assert [watch.end_the_lost(tracker) for _ in range(2)] == [False, True]
    assert [notice.reason for notice in tracker.snapshot(time.time()).notices.values()] == ["killed"]

    # If only the watcher was killed, the session's next prompt still rings.
    later = time.time() + 60
    tracker.feed(start.but(type=events.BLOCKED, id="2", kind="question", time=later), later)
    assert list(tracker.snapshot(later).notices) == ["2"]

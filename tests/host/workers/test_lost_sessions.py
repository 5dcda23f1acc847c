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


def on_another_node(session, clock_lead=0.0):
    start = Event(type=events.STARTED, id="1", time=time.time() + clock_lead, session=session, host="node9", pid=77)
    tracker = Tracker(60)
    tracker.feed(start, time.time())
    return start, tracker


def look(watch, tracker):
    watch._next_look = 0
    return watch.end_the_lost(tracker)


def test_a_node_whose_clock_is_ahead_rings_as_it_goes_down():
    (start, tracker), watch = on_another_node("ahead", 3000), lost_sessions.LostSessions()
    home.write(markers.watcher(start), b"78")
    assert [look(watch, tracker) for _ in range(3)] == [False, False, True]
    assert [notice.kind for notice in tracker.snapshot(time.time()).notices.values()] == ["error"]


def test_an_agent_that_runs_tools_is_alive_though_its_watcher_was_killed():
    (start, tracker), watch = on_another_node("busy"), lost_sessions.LostSessions()
    home.write(markers.watcher(start), b"78")
    for second in range(1, 9):
        assert not look(watch, tracker)
        if os.path.exists(markers.notes_wanted(start)):  # the gate of its tool hooks
            tracker.feed(start.but(type=events.ANSWERED, time=start.time + second), time.time())


def test_a_session_that_no_watcher_vouches_for_is_forgotten_after_a_day_of_silence():
    for hours, is_kept in [(23, True), (25, False)]:
        _, tracker = on_another_node(f"unwatched{hours}", -3600 * hours)
        look(lost_sessions.LostSessions(), tracker)
        snapshot = tracker.snapshot(time.time())
        assert (bool(snapshot.activities), snapshot.notices) == (is_kept, {})

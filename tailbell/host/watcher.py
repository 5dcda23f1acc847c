"""One sleeping process per session. It reports what no hook does: an interrupt, a kill."""

import time

from ..core import events
from ..core.events import Event
from . import agents, home, publisher, system

HEARTBEAT_SECONDS = 20.0  # by which a follower tells that the watcher itself is gone
_POLL_SECONDS = 0.5
_HOOK_LAG_SECONDS = 0.2  # a prompt that another hook refuses can be over before tailbell's has recorded it
_MARKERS_LAST_SECONDS = 30 * 24 * 3600


def run(first: Event) -> None:
    agent = agents.of(first)
    marker = publisher.watcher_marker(first)
    reported, next_beat = first.time - _HOOK_LAG_SECONDS, time.monotonic() + HEARTBEAT_SECONDS
    _sweep_markers(first.time - _MARKERS_LAST_SECONDS)
    while True:
        time.sleep(_POLL_SECONDS)
        if not system.exists(marker):
            return  # the session's end was reported, or tailbell was removed
        if time.monotonic() >= next_beat:
            next_beat = time.monotonic() + HEARTBEAT_SECONDS
            _touch(marker)
        if not system.is_alive(first.pid):
            publisher.publish(sequel(first, events.ENDED).but(killed=True), home.settings())
            return
        now, status = time.time(), agent.status(first)
        if status and status.state == agents.RESTING and reported < status.since < now - _HOOK_LAG_SECONDS:
            # After a turn that ended with a hook too: the tracker knows which it was.
            reported = status.since
            publisher.publish(sequel(first, events.INTERRUPTED).but(time=now), home.settings())


def _touch(marker: str) -> None:
    try:
        system.bare_os.utime(marker)
    except OSError:
        return  # a moment's trouble with the file server


def _sweep_markers(older_than: float) -> None:
    """Those of sessions whose node went down."""
    for path in [f"{folder}/{name}" for folder in (home.WAITING, home.WATCHING) for name in home.names_in(folder)]:
        try:
            if system.bare_os.stat(path).st_mtime < older_than:
                system.remove(path)
        except OSError:
            continue


def sequel(event: Event, type_: str) -> Event:
    """A further event of the same session."""
    return Event(type=type_, agent=event.agent, session=event.session, host=event.host, pid=event.pid)

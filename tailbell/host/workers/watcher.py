"""One sleeping process per session. It reports what no hook does: an interrupt, a kill."""

import time

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from .. import agents
from ..agents.base import RESTING
from ..recording import markers, recorder

HEARTBEAT_SECONDS = 20.0  # by which a follower tells that the watcher itself is gone
_POLL_SECONDS = 0.5
_HOOK_LAG_SECONDS = 0.2  # a prompt that another hook refuses can be over before tailbell's has recorded it


def watch(first: Event) -> None:
    agent = agents.of(first)
    marker = markers.watcher(first)
    reported, next_beat = first.time - _HOOK_LAG_SECONDS, time.monotonic() + HEARTBEAT_SECONDS
    markers.sweep(first.time)
    while True:
        time.sleep(_POLL_SECONDS)
        if not bare_os.exists(marker):
            return  # the session's end was reported, or tailbell was removed
        if time.monotonic() >= next_beat:
            next_beat = time.monotonic() + HEARTBEAT_SECONDS
            _touch(marker)
        if not bare_os.is_alive(first.pid):
            _report_kill(first)
            return
        now, status = time.time(), agent.status(first)
        if status and status.state == RESTING and reported < status.since < now - _HOOK_LAG_SECONDS:
            # After a turn that ended with a hook too: the tracker knows which it was.
            reported = status.since
            recorder.record(first.followed_by(events.INTERRUPTED).but(time=now), home.settings())


def _report_kill(first: Event) -> None:
    end, settings = first.followed_by(events.ENDED).but(killed=True), home.settings()
    recorder.record(end, settings)
    if settings.channels:
        from . import courier

        courier.run(end)


def _touch(marker: str) -> None:
    try:
        bare_os.native.utime(marker)
    except OSError:
        return  # a moment's trouble with the file server

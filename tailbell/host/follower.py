"""Folds the journal through the tracker, for a listener on this machine or at the far end of a link."""

import os
import select
import time

from .. import __version__
from ..common import bare_os, home
from ..core import wire
from ..core.notices import DeskState, Snapshot
from ..core.tracker import Tracker
from .jobs.poller import JobPoller
from .journal.reader import Reader
from .link import presence, visibility
from .workers.lost_sessions import LostSessions

_POLL_SECONDS = 0.1
_REFRESH_SECONDS = 600.0  # for notices that expire


class Follower:
    def __init__(self, desk: DeskState) -> None:
        self._reader = Reader()
        self._tracker = Tracker(desk.min_seconds)
        self._desk = desk
        self._jobs = JobPoller()
        self._lost = LostSessions()
        self._report = presence.Report()
        self._visibility = visibility.Visibility()
        self._looked_at = self._next_due = 0.0
        self.latest = Snapshot({}, {}, 0.0)

    def look(self, woken: bool = False) -> "Snapshot | None":
        """A new snapshot, unless nothing can have changed."""
        now = time.time()
        after_gap = not 0 <= now - self._looked_at < wire.LEASE_SECONDS
        changed = after_gap or now >= self._next_due
        if changed or woken:
            self._read_min_seconds()
        for event in self._reader.poll(woken or after_gap):
            if not changed:
                self._read_min_seconds()
            changed = True
            self._tracker.feed(event, event.time if after_gap and event.time < now else now)
            self._jobs.feed(event)
        changed |= self._lost.end_the_lost(self._tracker)
        self._jobs.tend()
        self._looked_at = time.time()
        if not (self._visibility.changed(self.latest) or changed):
            return None
        self.latest = self._tracker.snapshot(now)
        self.latest.after_gap = after_gap
        self._visibility.mark(self.latest)
        self._next_due = self._tracker.next_due() or now + _REFRESH_SECONDS
        return self.latest

    def seconds_to_sleep(self, longest: float) -> float:
        """How long the caller may sleep before the next look."""
        return max(0.0, min(longest, self._next_due - time.time()))

    def hear(self, desk: DeskState) -> None:
        self._desk = desk
        self._report.renew(desk)

    def return_to(self, notice_id: str) -> None:
        """The person clicked a banner."""
        if notice_id in self.latest.notices:
            visibility.select(self.latest.notices[notice_id])

    def close(self) -> None:
        self._report.retract()

    def _read_min_seconds(self) -> None:
        settings = home.settings()
        is_set_here = settings.is_set("TAILBELL_MIN_SECONDS")
        self._tracker.min_seconds = settings.min_seconds if is_set_here else self._desk.min_seconds


def hello() -> wire.Hello:
    # The inode tells a copied home from a shared one.
    try:
        identity = home.digest(b"home") + format(os.stat(home.KEY).st_ino, "x")
    except OSError:  # a full or read-only home with no key yet
        identity = f"{bare_os.hostname()}:{home.ROOT}"
    return wire.Hello(protocol=wire.PROTOCOL, version=__version__, home=identity, host=bare_os.hostname())


def serve() -> None:
    """Speaks to a listener over stdin and stdout, until it goes or falls silent."""
    _send(wire.line(hello=hello()))
    lines, heard_at = wire.Lines(), time.monotonic()
    follower: "Follower | None" = None
    sent = Snapshot({}, {}, 0.0)
    try:
        while time.monotonic() - heard_at < wire.LEASE_SECONDS:
            if select.select([0], [], [], follower.seconds_to_sleep(_POLL_SECONDS) if follower else 1.0)[0]:
                data = os.read(0, 4096)
                if not data:
                    return
                heard_at = time.monotonic()
                for message in lines.feed(data):
                    if "desk" in message:
                        desk = DeskState.read(message["desk"])
                        follower = follower or Follower(desk)
                        follower.hear(desk)
                        _send(wire.line(pong=True))
                    elif "return_to" in message and follower:
                        follower.return_to(message["return_to"])
            snapshot = follower.look() if follower else None
            if snapshot:
                _send(wire.changes(sent, snapshot))
                sent = snapshot
    except (BrokenPipeError, TimeoutError):
        return
    finally:
        if follower:
            follower.close()


def _send(data: bytes) -> None:
    """With a deadline: behind a frozen link a plain write would block for good."""
    piece = 512  # a pipe that is ready takes this much at once
    for start in range(0, len(data), piece):
        if not select.select([], [1], [], wire.LEASE_SECONDS)[1]:
            raise TimeoutError
        os.write(1, data[start : start + piece])

"""Folds the journal through the tracker, for a listener on this machine or at the far end of a link."""

import os
import select
import time

from .. import __version__
from ..core import wire
from ..core.notices import DeskState, Snapshot
from ..core.tracker import Tracker
from . import desks, home, panes, system
from .jobs.poller import JobPoller
from .reader import Reader
from .vigil import Vigil

_POLL_SECONDS = 0.1
_REFRESH_SECONDS = 600.0  # for notices that expire


class Follower:
    def __init__(self, desk: DeskState) -> None:
        self._reader = Reader()
        self._tracker = Tracker(desk.min_seconds)
        self._desk = desk
        self._jobs = JobPoller()
        self._vigil = Vigil()
        self._report = desks.Report()
        self._panes = panes.Sight()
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
        changed |= self._vigil.end_the_lost(self._tracker)
        self._jobs.tend()
        self._looked_at = time.time()
        if not (self._panes.changed(self.latest) or changed):
            return None
        self.latest = self._tracker.snapshot(now)
        self.latest.after_gap = after_gap
        self._panes.mark(self.latest)
        self._next_due = self._tracker.next_due() or now + _REFRESH_SECONDS
        return self.latest

    def patience(self, longest: float) -> float:
        """How long the caller may sleep before the next look."""
        return max(0.0, min(longest, self._next_due - time.time()))

    def hear(self, desk: DeskState) -> None:
        self._desk = desk
        self._report.renew(desk)

    def return_to(self, notice_id: str) -> None:
        """The person clicked a banner."""
        if notice_id in self.latest.notices:
            panes.select(self.latest.notices[notice_id])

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
        identity = f"{system.hostname()}:{home.ROOT}"
    return wire.Hello(protocol=wire.PROTOCOL, version=__version__, home=identity, host=system.hostname())


def serve() -> None:
    """Speaks to a listener over stdin and stdout, until it goes or falls silent."""
    _send(wire.line(hello=hello()))
    lines, heard_at = wire.Lines(), time.monotonic()
    follower: "Follower | None" = None
    sent = Snapshot({}, {}, 0.0)
    try:
        while time.monotonic() - heard_at < wire.LEASE_SECONDS:
            if select.select([0], [], [], follower.patience(_POLL_SECONDS) if follower else 1.0)[0]:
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

"""Folds the journal through the tracker, for a listener on this machine or at the far end of a link."""

import os
import select
import time
from contextlib import closing, suppress

from ..common import bare_os, home
from ..common.files import pretty
from ..core import wire
from ..core.errors import TailbellError
from ..core.events import Event
from ..core.notices import DeskState, Snapshot
from ..core.records import Record
from .answers.forwarder import Forwarder
from .jobs.poller import JobPoller
from .journal.changes import Changes
from .journal.local_time import LocalTime
from .journal.view import View
from .link import marks, presence, visibility
from .link.orphans import Orphans
from .link.panes import Panes
from .link.visits import Visits
from .sending.receipts import Receipts
from .sending.strays import Strays
from .workers.lost_sessions import LostSessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_POLL_SECONDS = 0.1
_SETTLING_SECONDS = 2.5  # for the reader's second look at a write, and for tmux's
_WATCHFUL_SECONDS, _RESTING_SECONDS = 1.0, 10.0  # between looks, where every write to the journal is reported
_REFRESH_SECONDS = 600.0  # for notices that expire


class Follower:
    def __init__(self, desk: DeskState, listener: wire.Hello) -> None:
        self.listener = listener  # it says what the listener can do
        self._journal = View(desk.min_seconds)
        self._tracker = self._journal.tracker
        self._has_read_settings = False  # in this look
        self._desk = desk
        self._jobs = JobPoller()
        self._lost = LostSessions()
        self._orphans = Orphans()
        self._receipts = Receipts()
        self._strays = Strays()
        self._forwarder = Forwarder()
        self._report = presence.Report()
        self._visibility = visibility.Visibility()
        self._panes, self._visits = Panes(), Visits(self._tracker)
        self._local_time = LocalTime()
        self._looked_at = self._next_due = self._settled_at = 0.0
        self.latest = Snapshot({}, {}, 0.0)

    def look(self, woken: bool = False) -> "Snapshot | None":
        """A new snapshot, unless nothing can have changed."""
        now = time.time()
        after_gap = not 0 <= now - self._looked_at < wire.LEASE_SECONDS
        changed = after_gap or now >= self._next_due
        self._has_read_settings = False
        changed |= self._journal.update(woken, after_gap, self._before_event)
        changed |= self._lost.end_the_lost(self._tracker)
        self._orphans.look_after(self._tracker)
        self._jobs.ask_if_due()
        self._visits.send_replies()
        changed |= self._panes.look() or bool(self._panes.looked_at(self.latest))
        self._strays.look_if_due()
        changed |= self._forwarder.look()
        self._looked_at = time.time()
        if changed:
            self._settled_at = time.monotonic() + _SETTLING_SECONDS
        if not (self._visibility.changed(self.latest) or changed):
            return None
        self.latest = self._panes.snapshot(self._tracker, self._journal.read_at)
        self.latest.after_gap = after_gap
        self._visibility.mark(self.latest)
        self._receipts.mark(self.latest)
        if self.listener.knows(wire.PassOn):
            self._forwarder.add_offers(self.latest)
        self._next_due = self._tracker.next_due() or now + _REFRESH_SECONDS
        return self._local_time.of(self.latest)

    def seconds_to_sleep(self, poll_seconds: float, is_woken_by_every_write: bool = False) -> float:
        """How long the caller may sleep before the next look."""
        if self._visits.under_way:
            longest = _POLL_SECONDS
        elif not is_woken_by_every_write or time.monotonic() < self._settled_at:
            longest = poll_seconds
        elif any(each.prompts or (each.unseen and "TMUX" in each.place) for each in self.latest.activities.values()):
            longest = _WATCHFUL_SECONDS
        else:
            longest = _RESTING_SECONDS
        return max(0.0, min(longest, self._next_due - time.time(), self._forwarder.seconds_to_sleep()))

    def hear(self, desk: DeskState) -> None:
        self._report.renew(desk)
        if desk != self._desk:
            self._desk = desk
            self._strays.look()

    def carry_out(self, request: wire.Request, reply: "Callable[[wire.Reply], None]") -> None:
        """Does what the listener asks, and calls `reply` once: now, or in a later `look` if it has to wait."""
        if isinstance(request, wire.GoTo):
            self._visits.go(request, self.latest, reply)
            self._next_due = 0.0
        elif isinstance(request, wire.MarkSeen):
            reply(self._visits.mark_seen(request))
            self._next_due = 0.0
        elif isinstance(request, wire.FindMark):
            reply(wire.done(mark=request.mark) if request.mark in marks.find() else wire.done())
        elif isinstance(request, wire.PassOn):
            self._forwarder.send(request.answer, reply)
        else:
            reply(wire.refused("the follower does not know this request"))

    def close(self) -> None:
        self._report.retract()
        self._strays.look()
        self._forwarder.close()

    def _before_event(self, event: Event) -> None:
        self._jobs.feed(event)
        self._orphans.feed(event, self._tracker)
        self._receipts.feed(event)
        if not self._has_read_settings:
            self._has_read_settings = True
            self._read_min_seconds()

    def _read_min_seconds(self) -> None:
        settings = home.settings()
        is_set_here = settings.is_set("TAILBELL_MIN_SECONDS")
        self._tracker.min_seconds = settings.min_seconds if is_set_here else self._desk.min_seconds


def hello() -> wire.Hello:
    """Leaves a mark in the home, and describes this follower."""
    try:
        identity = home.digest(b"home") + format(os.stat(home.KEY).st_ino, "x")
    except OSError as error:
        if home.is_away(error):  # under another name, the listener would take it for another home
            raise TailbellError(f"{pretty(home.ROOT)} cannot be reached: {error.strerror}") from None
        # A full or read-only home with no key yet.
        identity = f"{bare_os.hostname()}:{home.ROOT}"
    mark = marks.leave()
    return wire.hello().but(home=identity, host=bare_os.hostname(), mark=mark, marks=" ".join(marks.find()))


class Conversation:
    """The follower's end of a link, over any stream of bytes. It says hello at once."""

    def __init__(self, send: "Callable[[bytes], None]", clock: "Callable[[], float]" = time.monotonic) -> None:
        self._send, self._clock = send, clock
        self._decoder = wire.Decoder()
        self._listener = wire.Hello()
        self._follower: "Follower | None" = None  # until the listener has told its state, which the rules need
        self._sent = Snapshot({}, {}, 0.0)
        self._heard_at = clock()
        send(wire.line(hello()))

    def receive(self, data: bytes) -> None:
        self._heard_at = self._clock()
        for message in self._decoder.feed(data):
            self._handle(message)

    def tick(self) -> None:
        """Sends what has changed."""
        snapshot = self._follower.look() if self._follower else None
        if snapshot:
            self._send(wire.changes(self._sent, snapshot))
            self._sent = snapshot

    def seconds_to_sleep(self, is_woken_by_every_write: bool) -> float:
        return self._follower.seconds_to_sleep(_POLL_SECONDS, is_woken_by_every_write) if self._follower else 1.0

    def has_lapsed(self) -> bool:
        return self._clock() - self._heard_at >= wire.LEASE_SECONDS

    def close(self) -> None:
        if self._follower:
            self._follower.close()

    def _handle(self, message: Record) -> None:
        if isinstance(message, wire.Hello):
            self._listener = message
        elif isinstance(message, DeskState):
            self._follower = self._follower or Follower(message, self._listener)
            self._follower.hear(message)
            self._send(wire.line(wire.Pong(pong=True)))
        elif isinstance(message, wire.Request) and self._follower:
            self._follower.carry_out(message, lambda reply: self._send(wire.line(reply.but(id=message.id))))
        elif isinstance(message, wire.ReturnTo) and self._follower:
            self._follower.carry_out(wire.GoTo(notice=message.return_to), lambda _: None)


def serve() -> None:
    """Speaks to a listener over stdin and stdout, until it goes or falls silent."""
    with suppress(BrokenPipeError, TimeoutError), closing(Conversation(_send)) as conversation:
        changes = Changes()
        while not conversation.has_lapsed():
            seconds = conversation.seconds_to_sleep(changes.misses_nothing)
            ready = select.select([0, *changes.descriptors], [], [], seconds)[0]
            if 0 in ready:
                data = os.read(0, 4096)
                if not data:
                    return
                conversation.receive(data)
                changes.renew()  # the listener speaks every few seconds
            if set(ready) & set(changes.descriptors):
                changes.take()
            conversation.tick()


def _send(data: bytes) -> None:
    """Writes to stdout with a deadline, since behind a frozen link a plain write would block for good."""
    piece = 512  # a pipe that is ready takes this much at once
    for start in range(0, len(data), piece):
        if not select.select([], [1], [], wire.LEASE_SECONDS)[1]:
            raise TimeoutError
        os.write(1, data[start : start + piece])

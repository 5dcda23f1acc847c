"""Reading the journal as it grows, through NFS's caches, at a cost that does not grow with it.

An idle reader looks at one folder, which every writer touches. No error ends it: what could not
be read is tried again.
"""

import contextlib
import heapq
import os
import time
from collections import deque

from ...common import bare_os, home
from ...core.events import Event
from ...core.records import from_json_lines
from . import writer
from .names import EXTENSION, SLICE_SECONDS, in_order, may_hold, writer_of
from .segment import Segment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .segment import Position

_SECOND_LOOK_SECONDS = 1.1  # some servers' timestamps count whole seconds
_TICK_SECONDS = 0.02  # and others', ticks of the kernel's clock
_SPOT_CHECK_SECONDS = 5.0
_SPOT_CHECKS = 3
_BATCH_LINES = 100
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.1, 30.0
_NEVER = float("inf")


class Reader:
    """Yields each event once. With `like`, only those of that event's conversation on this machine."""

    def __init__(self, like: "Event | None" = None) -> None:
        # A cheap sieve before parsing, where the id is written as it reads.
        self._needle = like.session.encode() if like and home.file_name(like.session) == like.session else b""
        self._like = like
        self._segments: "dict[str, Segment]" = {}
        self._stamp: "tuple[int, float] | None" = None
        self._listed_at = 0.0  # when the segments' folder had last changed, as of the latest listing
        self._settled_at = 0.0  # the same, as of the latest that is sure to be whole
        self._second_look = self._last_second_look = _NEVER
        self._next_spot_check = time.monotonic() + _SPOT_CHECK_SECONDS
        self._next_search = 0.0
        self._unchecked: "list[str]" = []
        self._grown: "deque[str]" = deque(maxlen=_SPOT_CHECKS)  # the latest to have had news
        self._retries: "dict[str, tuple[float, float]]" = {}  # when, and after how long a wait

    def poll(self, woken: bool = False) -> "Iterator[Event]":
        """What is new. `woken` says that there is reason to look, whatever the folder says."""
        now, has_news = time.monotonic(), False
        try:
            for names in self._worth_reading(now, woken):
                for events in self._events(set(names)):
                    has_news = has_news or bool(events)
                    yield from events
                if has_news:
                    break
        except OSError:
            self._second_look = min(self._second_look, now + _SECOND_LOOK_SECONDS)
        if self._retries:
            for events in self._events({name for name, (due, _) in self._retries.items() if due <= now}):
                yield from events

    def positions(self) -> "dict[str, Position]":
        """How far each segment has been read, for another reader to `resume` from."""
        touched = self._stamp[1] if self._stamp else 0.0
        return {name: segment.position(_is_left(segment, touched)) for name, segment in self._segments.items()}

    def resume(self, positions: "dict[str, Position]") -> None:
        self._segments = {name: Segment.resumed(position) for name, position in positions.items()}

    def _worth_reading(self, now: float, woken: bool) -> "Iterator[list[str]]":
        """Lists of segments, the likeliest first. Once one has news, the others are left to the second look."""
        before = self._stamp
        self._stamp = stamp = _stamp()
        if stamp is None:
            if now >= self._next_search:
                self._next_search = now + _SECOND_LOOK_SECONDS
                _search_for_journal()
            return
        touched = stamp[1]
        is_precise = touched % 1 != 0
        is_second_look, has_changed = now >= self._second_look, woken or stamp != before
        if has_changed:
            self._last_second_look = now + (_TICK_SECONDS if is_precise else _SECOND_LOOK_SECONDS)
        if is_second_look or self._second_look == _NEVER:  # so that a steady stream does not put it off
            self._second_look = self._last_second_look if now < self._last_second_look < _NEVER else _NEVER

        if is_second_look or (has_changed and (woken or before is None or not is_precise)):
            yield self._live_segments(touched, is_second_look)
        elif has_changed:
            yield [name for name in self._grown if name in self._segments]
            live = self._live_segments(touched)
            # With a writer's new segment goes its last one, to keep its events in order.
            newcomers = {writer_of(name) for name in live if self._segments[name].modified == _NEVER}
            yield [name for name in live if writer_of(name) in newcomers]
            yield live
        elif now >= self._next_spot_check:
            self._next_spot_check = now + _SPOT_CHECK_SECONDS
            yield self._spot_check(touched)

    def _live_segments(self, touched: float, is_second_look: bool = False) -> "list[str]":
        changed_at = bare_os.revalidate(writer.SEGMENTS)
        if is_second_look and changed_at != self._settled_at:
            # A cached listing lacks a segment that was made within the same tick of the server's clock.
            bare_os.revalidate(writer.SEGMENTS, drop_cache=True)
        names = {name for name in os.listdir(writer.SEGMENTS) if self._is_wanted(name)}
        if is_second_look and changed_at == self._listed_at and self._second_look == _NEVER:
            self._settled_at = changed_at
        self._listed_at = changed_at
        for name in names - self._segments.keys():
            self._segments[name] = Segment(self._needle)
        for name in self._segments.keys() - names:
            # A listing can skip a name while another node prunes. To forget it would repeat its events.
            if not bare_os.exists(f"{writer.SEGMENTS}/{name}"):
                del self._segments[name]
                self._retries.pop(name, None)
        return [name for name in names if not _is_left(self._segments[name], touched)]

    def _is_wanted(self, name: str) -> bool:
        return name in self._segments or (may_hold(name, self._like) if self._like else name.endswith(EXTENSION))

    def _spot_check(self, touched: float) -> "list[str]":
        """A few segments to read anyway, in case a writer was killed before it touched the folder."""
        if bare_os.revalidate(writer.SEGMENTS) != self._listed_at:
            return self._live_segments(touched)
        if not self._unchecked:
            self._unchecked = sorted(self._segments)
        names = [*self._grown, *self._unchecked[-_SPOT_CHECKS:]]
        del self._unchecked[-_SPOT_CHECKS:]
        return [name for name in names if name in self._segments]

    def _events(self, names: "set[str]") -> "Iterator[list[Event]]":
        """The segments' new events, in batches: most segments are short, and lines are quicker to parse together."""
        batch: "list[bytes]" = []
        for group in in_order(names):
            if len(group) > 1:
                yield self._parse(batch)
                batch = []
                lanes = [[event for lines in self._read(name) for event in self._parse(lines)] for name in group]
                yield list(heapq.merge(*lanes, key=lambda event: event.uptime))  # each keeps the order of its file
                continue
            for lines in self._read(group[0]):
                batch += lines
                if len(batch) >= _BATCH_LINES:
                    yield self._parse(batch)
                    batch = []
        if batch:
            yield self._parse(batch)

    def _parse(self, lines: "list[bytes]") -> "list[Event]":
        events = [event for event in map(Event.read, from_json_lines(lines)) if event.id and event.type]
        return [event for event in events if event.session == self._like.session] if self._like else events

    def _read(self, name: str) -> "Iterator[list[bytes]]":
        _, waited = self._retries.pop(name, (0.0, 0.0))
        segment = self._segments[name]
        try:
            for lines in segment.read(f"{writer.SEGMENTS}/{name}"):
                if name in self._grown:
                    self._grown.remove(name)
                self._grown.append(name)
                yield lines
            if self._stamp and _is_left(segment, self._stamp[1]):
                segment.retire()
        except OSError:  # ESTALE, or pruned just now
            wait = min(2 * waited or _FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS)
            self._retries[name] = (time.monotonic() + wait, wait)


def _is_left(segment: Segment, touched: float) -> bool:
    """Whether its writer has moved on, as each does within one slice. Both times are the file server's."""
    return touched - segment.modified >= 1.1 * SLICE_SECONDS


def _stamp() -> "tuple[int, float] | None":
    """The folder that writers touch. It is all but empty, and listing it is what makes FUSE mounts look again."""
    try:
        os.listdir(home.JOURNAL)
        status = os.stat(home.JOURNAL)
    except OSError:
        # NFS remembers for a minute that a name is missing, unless the folder above is opened.
        with contextlib.suppress(OSError):
            bare_os.revalidate(home.USER)
            bare_os.revalidate(home.ROOT)
        return None
    return status.st_ino, status.st_mtime


def _search_for_journal() -> None:
    """Makes NFS look the journal up afresh. It may go on denying a name made in the second that it was missed."""
    for folder in (home.ROOT, home.JOURNAL):
        parent, name = os.path.split(folder)
        with contextlib.suppress(OSError):
            if not os.path.isdir(folder):
                bare_os.revalidate(parent, drop_cache=True)
                if name in os.listdir(parent):
                    os.mkdir(folder, 0o700)  # fails, but only after asking the server

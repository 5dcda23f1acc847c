"""The journal, folded through the tracker."""

import itertools
import time

from ...core.events import Event
from ...core.notices import DeskState, Notice
from ...core.session import Session
from ...core.tracker import Tracker
from .reader import Reader
from .summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class View:
    """What the journal has said up to the latest `update`. With `like`, only of that event's conversation."""

    def __init__(
        self, min_seconds: float = DeskState.min_seconds, like: "Event | None" = None, skips_old_turns: bool = True
    ) -> None:
        self.tracker = Tracker(min_seconds)
        self._reader = Reader(like)
        self._like = like
        self._summary = Summary(self._reader, self.tracker) if like is None and skips_old_turns else None
        self._has_begun = False
        self.has_read_like = False  # that event itself
        self.read_at = 0.0  # when the latest update began: all that happened before is known

    def update(
        self,
        woken: bool = False,
        after_gap: bool = False,
        before_each: "Callable[[Event], object] | None" = None,
        after_each: "Callable[[Event, Notice | None], object] | None" = None,
    ) -> bool:
        """Reads what is new, and returns whether there was any. After a gap, waits that are over are not begun anew.

        `after_each` is also given the notice that the tracker withheld for the event, if any.
        """
        now, has_news = time.time(), False
        self.read_at = now
        summarised = self._summary.load() if self._summary and not self._has_begun else []
        is_old_news, self._has_begun = after_gap or not self._has_begun, True
        for event in itertools.chain(summarised, self._reader.poll(woken or after_gap)):
            has_news = True
            if self._like and event.id == self._like.id:
                self.has_read_like = True
            if before_each:
                before_each(event)
            withheld = self.tracker.feed(event, min(event.time, now) if is_old_news else now)
            if after_each:
                after_each(event, withheld)
            if self._summary:
                self._summary.add(event)
        if self._summary:
            self._summary.save_if_due()
        return has_news

    def session_now(self, event: Event) -> "Session | None":
        """The event's session as it stands at this moment, unless the journal has nothing recent of it."""
        self.update()
        session, now = self.tracker.session_of(event), time.time()
        if session is None or session.has_expired(now):
            return None
        session.advance(now)
        return session

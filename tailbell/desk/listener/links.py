"""What the listener knows of each link: its state, its home, its last feed, and whether it is out."""

import logging
import time

from ...core import events
from ...core.notices import Notice
from ..transport import DOWN, Feed, LinkStatus
from .control.messages import LinkRow, SessionRow
from .ringer import OUTAGES
from .store import Store

OUTAGE_SECONDS = 60.0

log = logging.getLogger(__name__)


class Links:
    def __init__(self, store: Store, is_main: bool) -> None:
        """Starts from what is stored. Only the main listener stores states, also those of a `connect --foreground`."""
        self._store, self._is_main = store, is_main
        self._inherited = store.links() if is_main else {}  # until a transport speaks of each, or none does
        self._announced = {entry.id for entry in store.standing() if entry.home == OUTAGES}
        self._states: dict[str, LinkStatus] = {}
        self._down_at: dict[str, float] = {}  # by a clock that stops while this machine sleeps
        self._interrupted: set[str] = set()  # those that have been down since their last feed
        self._started_at = time.monotonic()
        self.homes = store.homes()
        self.feeds: dict[str, Feed] = {}

    def note_state(self, link: LinkStatus) -> None:
        before = self._states.get(link.name) or self._inherited.pop(link.name, None)
        link = link._replace(since=before.since if before and before.state == link.state else time.time())
        if link.state == DOWN:
            self._down_at.setdefault(link.name, time.monotonic())
            self._interrupted.add(link.name)
        else:
            self._down_at.pop(link.name, None)
        if link != self._states.get(link.name):
            log.info("%s: %s", link.name, ": ".join(filter(None, [link.state, link.detail])))
            self._states[link.name] = link
            if self._is_main:
                self._store.put_link(link.name, link)

    def note_feed(self, feed: Feed) -> None:
        """Keeps a feed in place of any other from its home, which a link that is now down or shared brought."""
        self.feeds = {name: each for name, each in self.feeds.items() if each.home != feed.home} | {feed.link: feed}
        self.homes[feed.link] = feed.home
        self._interrupted.discard(feed.link)

    def drop(self, name: str) -> None:
        for table in (self._states, self._inherited, self._down_at, self.feeds):
            table.pop(name, None)
        self._store.put_link(name, None)

    def abandoned(self) -> list[str]:
        """An earlier listener's links of which no transport has spoken. They are no longer followed."""
        return list(self._inherited) if time.monotonic() - self._started_at > OUTAGE_SECONDS else []

    def is_any_down(self) -> bool:
        return bool(self._down_at)

    def has_unseen_finish(self) -> bool:
        return any(each.unseen for feed in self.feeds.values() for each in feed.snapshot.activities.values())

    def long_down(self) -> set[str]:
        return {name for name, at in self._down_at.items() if time.monotonic() - at >= OUTAGE_SECONDS}

    def outages(self) -> dict[str, Notice]:
        """A notice for each link that stays down, since silence must not look like calm.

        An outage's id is its start, so a restart does not repeat it.
        """
        notices, long_down = {}, self.long_down()
        for name, link in (self._inherited | self._states).items():
            notice_id = f"outage-{name}-{link.since:.3f}"
            if link.state == DOWN and link.fix and (name in long_down or notice_id in self._announced):
                notices[notice_id] = Notice(id=notice_id, kind=events.INFO, host=name, text=link.fix, silent=True)
        return notices

    def rows(self) -> list[LinkRow]:
        return [LinkRow(**link._asdict(), has_reported=name in self.feeds) for name, link in self._states.items()]

    def sessions(self) -> list[SessionRow]:
        rows = []
        for name, feed in self.feeds.items():
            skew, is_stale = feed.received - feed.snapshot.now, name in self._interrupted
            for key, activity in feed.snapshot.activities.items():
                activity_here = activity.but(since=activity.since + skew)
                rows.append(SessionRow(link=name, key=key, is_stale=is_stale, activity=activity_here))
        return rows

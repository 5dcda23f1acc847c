"""The listener: runs the transports in threads, and hands what they bring to the router."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping

from ...common import home, mute
from ...core import events, wire
from ...core.errors import TailbellError
from ...core.notices import DeskState, Notice, Snapshot
from ...core.outlet import Outlet
from ...core.settings import Settings
from ...core.wording import Wording
from ..focus import session_window
from ..focus.attention import Attention
from ..screen import locale
from ..transport import DOWN, SHARED, Desk, Feed, LinkGone, LinkStatus, Transport
from .router import OUTAGES, Router
from .store import Store

OUTAGE_SECONDS = 60.0
_TICK_SECONDS = 0.5
_PRUNE_SECONDS = 600.0
_RESTART_SECONDS = 5.0

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, settings: Settings, named_hosts: list[str], store: Store, is_main: bool) -> None:
        """Beside the main listener, `connect --foreground` runs one for its own link alone."""
        self._settings, self._store, self._is_main = settings, store, is_main
        self._attention = Attention()
        self.desk = Desk(settings, named_hosts, self._desk_state())
        self._config = home.config_text()
        self._stored_links = store.links()
        self._links: dict[str, LinkStatus] = {}
        self._down_at: dict[str, float] = {}  # by a clock that stops while this machine sleeps
        self._homes = store.homes()
        self.desk.last_homes.update(self._homes)
        self._feeds: dict[str, Feed] = {}
        self._unsaved_homes: set[str] = set()
        self._pruned_at = self._tended_at = float("-inf")
        self._started_at = time.monotonic()

    def run(self, screen: Outlet, transports: Mapping[str, Transport], on_ready: Callable[[str], None]) -> None:
        wording = Wording(self._settings, locale.language(self._settings))
        router = Router(screen, self._store, self._settings, self._reason_to_hold, wording)
        threads = [threading.Thread(target=self._keep_running, args=each, daemon=True) for each in transports.items()]
        for thread in threads:
            thread.start()
        try:
            while not self.desk.stopping.is_set():
                for feed in self._collect(router):
                    self._route(feed, router, on_ready)
                if time.monotonic() - self._tended_at >= _TICK_SECONDS:
                    self._tend(router)
        finally:
            self.desk.stopping.set()
            for thread in threads:
                thread.join(timeout=2)

    def on_click(self, notice_id: str) -> None:
        for feed in list(self._feeds.values()):
            notice = feed.snapshot.notices.get(notice_id)
            if notice and feed.request:
                feed.request(wire.GoTo(notice=notice.id))
                session_window.bring_forward(notice, feed.link)
                return

    def _keep_running(self, name: str, transport: Transport) -> None:
        while True:
            try:
                transport(self.desk)
                return
            except TailbellError as error:
                log.warning("%s: %s", name, error)
            except Exception:
                log.exception("the transport %s failed, and will be started again", name)
            if self.desk.stopping.wait(_RESTART_SECONDS):
                return

    def _collect(self, router: Router) -> list[Feed]:
        """Waits for news. Of several feeds from one link only the last counts: the others are stale."""
        feeds: dict[str, Feed] = {}
        timeout = max(0.0, self._tended_at + _TICK_SECONDS - time.monotonic())
        try:
            while True:
                news = self._await_news(timeout, router)
                timeout = 0
                if isinstance(news, Feed):
                    news.snapshot.after_gap |= news.link in feeds and feeds[news.link].snapshot.after_gap
                    feeds[news.link] = news
                elif isinstance(news, LinkGone):
                    feeds.pop(news.name, None)
                    self._drop_link(news.name, router)
                else:
                    self._note_link(news)
                    source = self._homes.get(news.name)
                    if source and news.state == DOWN and not self.desk.follower_of(source):
                        router.drop_held(source)
        except queue.Empty:
            return list(feeds.values())

    def _await_news(self, timeout: float, router: Router) -> Feed | LinkStatus | LinkGone:
        began = time.time()
        try:
            return self.desk.inbox.get(timeout=timeout)
        finally:
            if time.time() - began > wire.LEASE_SECONDS:  # this machine has slept
                router.drop_held()

    def _route(self, feed: Feed, router: Router, on_ready: Callable[[str], None]) -> None:
        former_home = self._homes.get(feed.link)
        first_start = former_home is None and feed.home not in self._homes.values()
        self._homes[feed.link], self._feeds[feed.link] = feed.home, feed
        if former_home and former_home not in self._homes.values():
            router.forget(former_home)
        router.update(feed, first_start)
        self._unsaved_homes.add(feed.link)
        if feed.snapshot.after_gap:
            self._save_homes()
            on_ready(feed.link)

    def _note_link(self, link: LinkStatus) -> None:
        before = self._links.get(link.name) or self._stored_links.get(link.name)
        same_state = before is not None and before.state == link.state
        link = link._replace(since=before.since if before and same_state else time.time())
        if link.state == SHARED and (source := self.desk.last_homes.get(link.name)):
            self._store.put_home(link.name, source, [])
        if link.state == DOWN:
            self._down_at.setdefault(link.name, time.monotonic())
        else:
            self._down_at.pop(link.name, None)
        if link != self._links.get(link.name):
            log.info("%s: %s", link.name, ": ".join(filter(None, [link.state, link.detail])))
            self._links[link.name] = link
            if self._is_main:
                self._store.put_link(link)

    def _drop_link(self, name: str, router: Router) -> None:
        for table in (self._links, self._stored_links, self._down_at, self._feeds):
            table.pop(name, None)
        self._store.drop_link(name)
        source = self._homes.get(name)
        if source and not self.desk.follower_of(source):
            router.forget(source)

    def _tend(self, router: Router) -> None:
        self._tended_at = now = time.monotonic()
        if (config := home.config_text()) != self._config:
            self._config = config
            self._settings.load(config)
        self.desk.state = self._desk_state()
        self._save_homes()
        if not self._is_main:
            router.tick()
            return
        if self._store.is_requested("dismiss"):
            router.dismiss()
            self._store.fulfil("dismiss")
        # Links that no transport has spoken of since the start are no longer followed.
        if self._stored_links and now - self._started_at > OUTAGE_SECONDS:
            for name in self._stored_links.keys() - self._links.keys():
                self._drop_link(name, router)
            self._stored_links = {}
        router.update(Feed(OUTAGES, OUTAGES, self._outages(router)))
        if now - self._pruned_at >= _PRUNE_SECONDS:
            self._pruned_at = now
            self._store.prune()

    def _outages(self, router: Router) -> Snapshot:
        """Silence must not look like calm. An outage's id is its start, so a restart does not repeat it."""
        notices = {}
        for name, link in {**self._stored_links, **self._links}.items():
            notice_id = f"outage-{name}-{link.since:.3f}"
            is_long = time.monotonic() - self._down_at.get(name, float("inf")) >= OUTAGE_SECONDS
            if link.state == DOWN and link.fix and (is_long or router.has_heard_of(notice_id)):
                notices[notice_id] = Notice(id=notice_id, kind=events.INFO, host=name, text=link.fix, silent=True)
        return Snapshot(notices, {}, time.time())

    def _save_homes(self) -> None:
        """For `status`, with times by this machine's clock."""
        for feed in (self._feeds[link] for link in self._unsaved_homes if link in self._feeds):
            skew = feed.received - feed.snapshot.now
            activities = (each.but(since=each.since + skew) for each in feed.snapshot.activities.values())
            self._store.put_home(feed.link, feed.home, activities)
        self._unsaved_homes.clear()

    def _desk_state(self) -> DeskState:
        return DeskState(
            min_seconds=self._settings.min_seconds,
            present=self._attention.is_present(),
            quiet=mute.reason(self._settings) is not None,
        )

    def _reason_to_hold(self, notice: Notice, feed: Feed) -> str | None:
        if reason := mute.reason(self._settings):
            return reason
        return "you were looking" if feed.request and self._attention.is_looking_at(notice, feed.link) else None

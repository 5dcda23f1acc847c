"""The listener: one thread that takes all news from one queue, and never waits for anything else.

Transports, commands, clicks and the outlets' threads all put theirs there, so nothing here needs a lock.
"""

import functools
import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, suppress
from typing import Any, cast

from ...common import home, mute
from ...core.delivery import SCREEN, Candidate, Person, Policy, Verdict
from ...core.errors import TailbellError
from ...core.notices import DeskState, Notice, Snapshot
from ...core.offers import INBOX, Offer
from ...core.outlet import Outlet
from ...core.settings import Settings
from ...core.wording import Wording
from ..focus.attention import Attention
from ..folder_changes import FolderChanges
from ..screen import locale
from ..transport import DOWN, SHARED, Desk, Feed, LinkGone, LinkStatus, Transport
from . import relay
from .answering import Answering
from .control import messages, server
from .control.server import Call
from .links import Links
from .ringer import DIRECTIONS, OUTAGES, Ringer, Route
from .router import Router
from .store import Store
from .visits import Visits

_LAST_BANNER_SECONDS = 3.0  # how long an outlet may go on once the listener is to end
_TICK_SECONDS, _RESTING_TICK_SECONDS = 1.5, 5.0  # all that wakes an idle listener, beside its links
_PRUNE_SECONDS = 600.0
_RESTART_SECONDS = 5.0

News = Feed | LinkStatus | LinkGone | Call | Callable[[], None]

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, settings: Settings, named_hosts: list[str], store: Store, only_link: str | None) -> None:
        """Beside the main listener, `connect --foreground` runs one for its `only_link`."""
        self._settings, self._store, self._only_link = settings, store, only_link
        self._attention = Attention()
        self._person = self._ask_person()
        self._queue: queue.SimpleQueue[News] = queue.SimpleQueue()
        self.desk = Desk(settings, named_hosts, self._desk_state(), inbox=cast(Any, self._queue))
        self._edits = FolderChanges(home.ROOT, lambda: self.call_soon(self._look_around))  # the config, a mute, hosts
        self._config = home.config_text()
        self._links = Links(store, is_main=not only_link)
        self.desk.last_homes.update(self._links.homes)
        self._router = Router(store, on_crash=self._crash)
        self._visits = Visits(self._attention, self._show_directions)
        self._wording = Wording(settings, locale.language(settings))
        self.answering = Answering(
            self._links, store, self._wording, self.call_soon, self._ring_on_screen, self._show_again
        )
        self._on_ready: Callable[[str], None] = lambda _: None
        self._outages: dict[str, Notice] | None = None
        self._long_down: set[str] = set()
        self._condition = messages.State()  # the state but for links and sessions
        self._state: messages.State | None = None  # made when it is asked for, and dropped at each change
        self._subscribers: list[tuple[float, Call]] = []  # each with the time by which it gets a reply
        self._pruned_at = self._ticked_at = float("-inf")

    def run(
        self,
        open_screen: Callable[[], AbstractContextManager[Outlet]],
        transports: Mapping[str, Transport],
        on_ready: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Listens until `desk.stopping` is set. `on_ready` gets a link's name once the screen has caught up."""
        self._on_ready = on_ready
        policy, buttons = Policy(SCREEN, self._settings), self.answering.buttons
        route = Route(SCREEN, policy, self._wording, self._person_now, self._while_looking, buttons=buttons)
        self._router.add(route, open_screen)
        self._match_relays()
        threads = [threading.Thread(target=self._keep_running, args=each, daemon=True) for each in transports.items()]
        try:
            with server.serving(self._only_link, self._queue.put), closing(self._edits):
                for thread in threads:
                    thread.start()
                while not self.desk.stopping.is_set():
                    self._take_turn()
        finally:
            self.desk.stopping.set()
            self.desk.lookout.wake_all()
            self._router.close(_LAST_BANNER_SECONDS)
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(timeout=2)

    def call_soon(self, action: Callable[[], None]) -> None:
        """Has the listener's thread run `action`. This is the way in from any other thread."""
        self._queue.put(action)

    def on_click(self, notice_id: str) -> None:
        self.call_soon(lambda: self._visits.on_click(notice_id, self._links.feeds.values()))

    def _crash(self, error: BaseException) -> None:
        def crash() -> None:
            raise error

        self.call_soon(crash)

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

    def _take_turn(self) -> None:
        tick_at = self._ticked_at + (_RESTING_TICK_SECONDS if self._may_rest() else _TICK_SECONDS)
        with suppress(queue.Empty):
            self._handle(self._queue.get(timeout=max(0.0, tick_at - time.monotonic())))
        if time.monotonic() >= tick_at:
            self._tick()
        self._tell_subscribers()

    def _may_rest(self) -> bool:
        """Whether nothing is awaited that only a look would show: a new SSH connection, or a window in front."""
        awaits_connection = self._links.is_any_down() or self._settings.host_pattern
        awaits_look = self._person.present and self._links.has_unseen_finish()
        return not (awaits_connection or awaits_look) and self._edits.misses_nothing()

    def _handle(self, news: News) -> None:
        match news:
            case Feed():
                self._follow_config_and_person()  # so that it rings by them as they are now
                self._route(news)
            case LinkStatus():
                self._note_link(news)
            case LinkGone():
                self._drop_link(news.name)
            case Call():
                if not news.is_abandoned:
                    self._serve(news)
            case _:
                news()

    def _serve(self, call: Call) -> None:
        """Answers a command, now or later. What may take long goes to another thread, which then replies."""
        match call.request:
            case messages.GetState():
                self._look_around()  # so that `status` straight after `mute` knows of it
                self._subscribers.append((time.monotonic() + messages.HOLD_SECONDS, call))
            case messages.Dismiss():
                self._router.for_one(SCREEN, lambda ringer: self._dismiss(ringer, call))
            case messages.Go(link=link) as request:
                self._visits.go(request, self._links.feeds.get(link), call)
            case messages.MarkSeen(link=link) as request:
                self._visits.mark_seen(request, self._links.feeds.get(link), call)
            case messages.GetOffer(offer=offer_id):
                call.reply(self.answering.find(offer_id) or Offer())
            case messages.GiveAnswer(answer=answer):
                self.answering.give(answer.but(source=INBOX), call.reply)
            case messages.GetFate(notice=notice_id):
                entry = self._store.entry(notice_id)
                fate = messages.Fate(outcome=entry.outcome, reason=entry.reason, time=entry.time) if entry else None
                call.reply(fate or messages.Fate())

    def _dismiss(self, ringer: Ringer, call: Call) -> None:
        if not call.is_abandoned:
            call.reply(messages.Dismissed(count=ringer.dismiss(everything=not self._only_link)))

    def _tell_subscribers(self) -> None:
        if not self._subscribers:
            return
        self._state = self._state or self._condition.but(
            revision=home.new_id(), sessions=self._links.sessions(), links=self._links.rows()
        )
        subscribers, self._subscribers = self._subscribers, []
        for due, call in subscribers:
            if call.request == messages.GetState(known=self._state.revision) and time.monotonic() < due:
                self._subscribers.append((due, call))
            else:
                call.reply(self._state)

    def _show_directions(self, notices: dict[str, Notice]) -> None:
        self._ring_on_screen(Feed(DIRECTIONS, DIRECTIONS, Snapshot(notices, {}, time.time())))

    def _route(self, feed: Feed) -> None:
        homes = self._links.homes
        former_home = homes.get(feed.link)
        first_start = former_home is None and feed.home not in homes.values()
        self._store_receipts(feed)
        self._links.note_feed(feed)
        self._state = None
        if former_home and former_home not in homes.values():
            self._router.for_all(lambda ringer: ringer.forget(former_home))
        self._router.update(feed, first_start)
        if feed.snapshot.after_gap or former_home != feed.home:
            self._router.for_one(SCREEN, lambda _: self._note_caught_up(feed))

    def _store_receipts(self, feed: Feed) -> None:
        former = self._links.feeds.get(feed.link)
        for notice in feed.snapshot.notices.values():
            known = former and former.snapshot.notices.get(notice.id)
            for receipt in notice.receipts:
                if not (known and receipt in known.receipts):
                    self._store.put_receipt(notice, receipt, feed.home)

    def _match_relays(self) -> None:
        """Makes the outlets follow the config. To one that is added later, what stands already is old news."""
        wanted, present = set(relay.wanted(self._settings)), self._router.names() - {SCREEN}
        for name in present - wanted:
            self._router.remove(name)
        for name in wanted - present:
            relay.add(self._router, name, self._settings, self._person_now)
            for feed in self._links.feeds.values():
                if not self._unfollowed_home(feed.link):
                    self._router.update(feed, first_start=True, only=name)

    def _note_caught_up(self, feed: Feed) -> None:
        """Runs in the screen's thread. A home that was stored any sooner would make its old news ring after a kill."""
        self._store.put_home(feed.link, feed.home)
        self._store.save()
        if feed.snapshot.after_gap:
            self._on_ready(feed.link)

    def _note_link(self, link: LinkStatus) -> None:
        self._links.note_state(link)
        self._state = None
        if link.state == SHARED and (shared := self.desk.last_homes.get(link.name)):
            self._store.put_home(link.name, shared)
        if link.state == DOWN and (source := self._unfollowed_home(link.name)):
            self._router.for_all(lambda ringer: ringer.drop_held(source))

    def _drop_link(self, name: str) -> None:
        self._links.drop(name)
        self._state = None
        if source := self._unfollowed_home(name):
            self._router.for_all(lambda ringer: ringer.forget(source))

    def _unfollowed_home(self, link: str) -> str | None:
        """The home that a link led to, unless another link leads there now."""
        source = self._links.homes.get(link)
        return source if source and not self.desk.follower_of(source) else None

    def _tick(self) -> None:
        self._ticked_at = now = time.monotonic()
        self._look_around()
        self._store.save()
        self._mark_stale()
        self._visits.tick(self._links.feeds.values(), self._person.present)
        if self._only_link:
            return
        for name in self._links.abandoned():
            self._drop_link(name)
        if (outages := self._links.outages()) != self._outages:
            self._outages = outages
            self._ring_on_screen(Feed(OUTAGES, OUTAGES, Snapshot(outages, {}, time.time())))
        if now - self._pruned_at >= _PRUNE_SECONDS:
            self._pruned_at = now
            self._store.prune()

    def _ring_on_screen(self, feed: Feed) -> None:
        """Shows notices of the listener's own, which no other outlet gets."""
        self._router.for_one(SCREEN, lambda ringer: ringer.update(feed))

    def _show_again(self, notice_id: str) -> None:
        self._router.for_one(SCREEN, lambda ringer: ringer.show_again(notice_id))

    def _mark_stale(self) -> None:
        """Has the banners of a link that stays down say so."""
        long_down = self._links.long_down()
        for source in filter(None, map(self._unfollowed_home, long_down - self._long_down)):
            self._router.for_one(SCREEN, functools.partial(Ringer.mark_stale, source=source))
        self._long_down = long_down

    def _look_around(self) -> None:
        """Takes in what changes with no word: the config, a mute, presence, trouble, and what transports watch."""
        self._follow_config_and_person()
        self.desk.state = self._desk_state()
        self.desk.lookout.look()
        condition = messages.State(
            quiet=self._person.quiet, troubles=self._find_troubles(), shortfalls=self._router.shortfalls()
        )
        if condition != self._condition:
            self._condition, self._state = condition, None

    def _follow_config_and_person(self) -> None:
        if (config := home.config_text()) != self._config:
            self._config = config
            self._settings.load(config)
            self._match_relays()
        self._person = self._ask_person()

    def _find_troubles(self) -> list[str]:
        fix = "so nothing rings there. To start the listener afresh, run: tailbell install"
        stuck = [f"The listener's outlet {name} is stuck, {fix}" for name in self._router.stuck()]
        return [*stuck, *filter(None, [self._store.trouble()])]

    def _ask_person(self) -> Person:
        return Person(quiet=mute.reason(self._settings) or "", present=self._attention.is_present())

    def _person_now(self) -> Person:
        """How the person is placed, for the outlets' threads. A mute counts from its very first moment."""
        return self._person.but(quiet=mute.reason(self._settings) or "")

    def _desk_state(self) -> DeskState:
        person = self._person
        return DeskState(
            min_seconds=self._settings.min_seconds,
            present=person.present,
            quiet=bool(person.quiet),
            relays=",".join(relay.wanted(self._settings)),
        )

    def _while_looking(self, candidate: Candidate, feed: Feed) -> Verdict | None:
        is_looking = feed.request and self._attention.is_looking_at(candidate.notice, feed.link)
        return Policy.seen_in_its_window(candidate) if is_looking else None

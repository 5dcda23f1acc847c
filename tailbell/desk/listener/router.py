"""Makes the screen match what stands.

It rings each notice once and withdraws those that no longer stand, so catching up, restarting
and hearing of a notice by two ways are all the same case. Rule 9 of docs/ringing.md is here.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ...common import home
from ...core import events
from ...core.errors import UndeliveredError
from ...core.notices import Notice
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from ...core.wording import Wording, plain
from ..transport import Feed
from .store import HELD, RANG, SILENT, SUMMARISED, Entry, Store

BURST_SIZE, BURST_SECONDS = 5, 10.0
_BURST_LULL_SECONDS = 2.0  # a summary waits for this, since each change to it would ring again
_RETRY_SECONDS = 3.0
_SUMMARIES = "summaries"  # stands in for a home
OUTAGES = "outages"


@dataclass(eq=False)
class _Arrival:
    """A notice that stands, and whose fate is still open."""

    notice: Notice
    feed: Feed
    at: float
    age: float
    is_old_news: bool
    retry_at: float = 0.0


class Router:
    def __init__(
        self,
        screen: Outlet,
        store: Store,
        settings: Settings,
        hold: Callable[[Notice, Feed], str | None],
        wording: Wording,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`hold` gives the reason why a notice should not ring right now, if there is one."""
        self._screen, self._store, self._settings, self._hold = screen, store, settings, hold
        self._wording, self._clock = wording, clock
        self._standing = {entry.id: entry for entry in store.standing()}
        self._listed: dict[str, set[str]] = {}  # what each home said last
        self._arrivals: dict[str, _Arrival] = {}
        self._recent: dict[str, float] = {}  # when each of the latest finishes and errors was shown
        self._burst: set[str] | None = None  # while one is gathered: those that were shown just before it

    def update(self, feed: Feed, first_start: bool = False) -> None:
        snapshot, now = feed.snapshot, self._clock()
        listed = self._listed.get(feed.home, set())
        is_catch_up = snapshot.after_gap or feed.home not in self._listed
        if is_catch_up:
            listed |= self._recall(feed.home)
        self._listed[feed.home] = set(snapshot.notices)
        self._retire(listed - snapshot.notices.keys())
        for notice in snapshot.notices.values():
            if notice.id in self._arrivals:
                self._arrivals[notice.id].notice, self._arrivals[notice.id].feed = notice, feed
                continue
            if notice.id in listed and not is_catch_up:
                continue
            known = self._standing.get(notice.id) or self._store.entry(notice.id)
            if known and known.handle and notice.kind in events.PROMPT_KINDS and self._screen.has_lost(known.handle):
                self._record(known._replace(outcome=HELD, handle=""))
                notice = notice.but(silent=True)  # noqa: PLW2901
            elif known and not (known.standing and known.outcome == HELD):
                continue
            age = snapshot.now - notice.time if snapshot.after_gap else 0.0
            self._arrivals[notice.id] = _Arrival(notice, feed, now, age, is_old_news=first_start)
        self.tick()

    def drop_held(self, source: str | None = None) -> None:
        """What is held back from that home, or from any, may be stale. Its next feed brings back what is not."""
        self._arrivals = {key: each for key, each in self._arrivals.items() if source not in (None, each.feed.home)}
        self._listed = {each: ids for each, ids in self._listed.items() if source not in (None, each)}

    def has_heard_of(self, notice_id: str) -> bool:
        return notice_id in self._standing

    def forget(self, source: str) -> None:
        """Withdraws all that stood in a home that is no longer followed."""
        self._retire(self._listed.pop(source, set()) | self._recall(source))
        self._store.save()

    def dismiss(self) -> None:
        for entry in list(self._standing.values()):
            self._take_down(entry)
        for arrival in list(self._arrivals.values()):
            self._settle(arrival, SILENT, "dismissed")
        self._store.save()

    def tick(self) -> None:
        now = self._clock()
        waiting = sorted(self._arrivals.values(), key=lambda arrival: arrival.notice.time)
        ready = [arrival for arrival in waiting if self._may_ring(arrival, now)]
        old_messages = {each for each in ready if each.notice.kind == events.INFO and each.age > self._settings.max_age}
        finishes = [each for each in ready if each.notice.kind in events.FINISH_KINDS]
        if len(old_messages) > BURST_SIZE:
            finishes += old_messages
        for arrival in ready:
            if arrival not in finishes:
                self._ring(arrival, now)
        self._ring_finishes(finishes, now)
        self._store.save()

    def _recall(self, source: str) -> set[str]:
        """What stood there by the store, which an earlier listener or `connect --foreground` has written too."""
        stored = {entry.id: entry for entry in self._store.standing() if entry.home in (source, _SUMMARIES)}
        self._standing |= stored
        return {entry.id for entry in stored.values() if entry.home == source}

    def _ring_finishes(self, arrivals: list[_Arrival], now: float) -> None:
        """Singly, but for those that are old and those that come in a burst."""
        self._recent = {each: at for each, at in self._recent.items() if 0 <= now - at < BURST_SECONDS}
        old = [arrival for arrival in arrivals if self._is_old(arrival, now)]
        fresh = [arrival for arrival in arrivals if not self._is_old(arrival, now)]
        if not fresh:
            self._burst = None
        elif self._burst is None and len(fresh) + len(self._recent) > BURST_SIZE:
            self._burst = set(self._recent)

        if self._burst is None:
            for arrival in fresh:
                if self._ring(arrival, now):
                    self._recent[arrival.notice.id] = now
            if old:
                self._summarise(old, set(), now)
            return
        waited = [abs(now - arrival.at) for arrival in fresh]
        is_over = min(waited) >= _BURST_LULL_SECONDS or max(waited) >= BURST_SECONDS
        if is_over and self._summarise(arrivals, self._burst, now):
            self._recent |= {arrival.notice.id: now for arrival in fresh}
            self._burst = None

    def _may_ring(self, arrival: _Arrival, now: float) -> bool:
        notice = arrival.notice
        # These are about the present, so they are never too old and ring after a mute.
        is_outage = arrival.feed.home == OUTAGES
        lasts = is_outage or notice.kind in events.PROMPT_KINDS
        if notice.withheld:
            self._settle(arrival, SILENT, plain(notice.withheld))
        elif notice.kind not in self._settings.kinds and not is_outage:
            self._settle(arrival, SILENT, "not in TAILBELL_KINDS")
        elif arrival.is_old_news and not lasts:
            self._settle(arrival, SILENT, "from before the listener's first start")
        elif (notice.kind == events.IDLE or notice.silent) and not lasts and self._is_old(arrival, now):
            self._settle(arrival, SILENT, "too old")
        elif 0 < arrival.retry_at - now <= _RETRY_SECONDS:
            return False
        elif reason := self._hold(notice, arrival.feed):
            self._settle(arrival, HELD if lasts else SILENT, reason)
        else:
            return True
        return False

    def _is_old(self, arrival: _Arrival, now: float) -> bool:
        waited = now - arrival.at if arrival.retry_at else 0.0
        return arrival.age + waited > self._settings.max_age

    def _ring(self, arrival: _Arrival, now: float) -> bool:
        handle = self._show(self._banner(arrival), [arrival], now)
        if handle is not None:
            self._settle(arrival, RANG, handle=handle)
            self._store.save()  # at once: a kill repeats at most the banner in flight
        return handle is not None

    def _summarise(self, arrivals: list[_Arrival], just_before: set[str], now: float) -> bool:
        """The summary also takes the place of what rang `just_before`, singly or in a summary."""
        replaced = {self._standing[each].summary for each in just_before & self._standing.keys()} - {""}
        earlier = [entry for entry in self._standing.values() if entry.id in just_before or entry.summary in replaced]
        members = [Notice(kind=entry.kind, project=entry.project, host=entry.host) for entry in earlier]
        notice = Notice(id=home.new_id(), kind=events.INFO, time=now, silent=bool(replaced))
        banner = self._wording.summary(notice, members + [arrival.notice for arrival in arrivals])
        handle = self._show(banner, arrivals, now)
        if handle is None:
            return False
        self._record(self._entry(banner, _SUMMARIES, now)._replace(outcome=RANG, handle=handle))
        for entry in earlier:
            self._record(self._take_down(entry)._replace(summary=notice.id))
        for arrival in arrivals:
            self._settle(arrival, SUMMARISED, summary=notice.id)
        self._retire(replaced)
        return True

    def _show(self, banner: Banner, arrivals: list[_Arrival], now: float) -> str | None:
        try:
            return self._screen.show(banner)
        except UndeliveredError as error:
            for arrival in arrivals:
                arrival.retry_at = now + _RETRY_SECONDS
                self._settle(arrival, HELD, str(error))
            return None

    def _retire(self, notice_ids: set[str]) -> None:
        summaries = set()
        for notice_id in notice_ids:
            if arrival := self._arrivals.get(notice_id):
                held = self._standing.get(notice_id)
                self._settle(arrival, SILENT, held.reason if held else "gone before its summary")
            if entry := self._standing.get(notice_id):
                outcome = SILENT if entry.outcome == HELD else entry.outcome
                self._record(self._take_down(entry)._replace(standing=False, outcome=outcome))
                summaries.add(entry.summary)
        if summaries := summaries - {"", *(entry.summary for entry in self._standing.values())}:
            self._retire(summaries)

    def _take_down(self, entry: Entry) -> Entry:
        if entry.handle:
            self._screen.withdraw(entry.handle)
            entry = entry._replace(handle="")
            self._record(entry)
        return entry

    def _settle(self, arrival: _Arrival, outcome: str, reason: str = "", handle: str = "", summary: str = "") -> None:
        if outcome != HELD:
            del self._arrivals[arrival.notice.id]
        known = self._standing.get(arrival.notice.id)
        if not known or (known.outcome, known.reason) != (outcome, reason):
            entry = self._entry(self._banner(arrival), arrival.feed.home, arrival.at - arrival.age)
            self._record(entry._replace(outcome=outcome, reason=reason, handle=handle, summary=summary))

    def _record(self, entry: Entry) -> None:
        self._store.put(entry)
        if entry.standing:
            self._standing[entry.id] = entry
        else:
            self._standing.pop(entry.id, None)

    def _banner(self, arrival: _Arrival) -> Banner:
        word = self._wording.outage if arrival.feed.home == OUTAGES else self._wording.banner
        return word(arrival.notice)

    @staticmethod
    def _entry(banner: Banner, source: str, at: float) -> Entry:
        notice = banner.notice
        project, agent, host, session = map(plain, (notice.project, notice.agent, notice.host, notice.session))
        return Entry(notice.id, source, at, notice.kind, banner.title, project, agent, host, session, SILENT)

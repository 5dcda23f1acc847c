"""Makes the screen match what stands.

It rings each notice once and withdraws those that no longer stand, so catching up, restarting
and hearing of a notice by two ways are all the same case. Rule 9 of docs/ringing.md is here.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ..core import events
from ..core.errors import UndeliveredError
from ..core.notices import Notice
from ..core.outlet import Banner, Outlet
from ..core.settings import Settings
from ..core.wording import Wording, plain
from ..host import home
from .store import HELD, RANG, SILENT, SUMMARISED, Entry, Store
from .transport import Feed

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
    is_for_summary: bool = False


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
        self._listed: dict[str, set[str]] = {}
        for entry in self._standing.values():
            self._listed.setdefault(entry.home, set()).add(entry.id)
        self._arrivals: dict[str, _Arrival] = {}
        self._recent: list[tuple[float, str]] = []  # finishes and errors that rang or were summarised

    def update(self, feed: Feed, first_start: bool = False) -> None:
        snapshot, now = feed.snapshot, self._clock()
        listed = self._listed.get(feed.home, set())
        self._listed[feed.home] = set(snapshot.notices)
        self._retire(listed - snapshot.notices.keys())
        for notice in snapshot.notices.values():
            if notice.id in self._arrivals:
                self._arrivals[notice.id].notice, self._arrivals[notice.id].feed = notice, feed
                continue
            if notice.id in listed and not snapshot.after_gap:
                continue
            known = self._standing.get(notice.id) or self._store.entry(notice.id)
            if known and not (known.standing and known.outcome == HELD):
                continue
            age = snapshot.now - notice.time if snapshot.after_gap else 0.0
            arrival = _Arrival(notice, feed, now, age, is_old_news=first_start)
            self._arrivals[notice.id] = arrival
        self.tick()

    def has_heard_of(self, notice_id: str) -> bool:
        return notice_id in self._standing

    def forget(self, source: str) -> None:
        """Withdraws all that stood in a home that is no longer followed."""
        self._retire(self._listed.pop(source, set()))
        self._store.save()

    def dismiss(self) -> None:
        for entry in list(self._standing.values()):
            self._take_down(entry)
        for arrival in list(self._arrivals.values()):
            self._settle(arrival, SILENT, "dismissed")
        self._store.save()

    def tick(self) -> None:
        now = self._clock()
        self._recent = [(at, notice_id) for at, notice_id in self._recent if 0 <= now - at < BURST_SECONDS]
        ready = [arrival for arrival in list(self._arrivals.values()) if self._may_ring(arrival, now)]
        finishes = [arrival for arrival in ready if arrival.notice.kind in events.FINISH_KINDS]
        fresh = {arrival for arrival in finishes if not self._is_old(arrival, now) and not arrival.is_for_summary}
        in_burst = len(fresh) + len(self._recent) > BURST_SIZE or any(each.is_for_summary for each in finishes)
        for arrival in fresh:
            arrival.is_for_summary = in_burst

        for arrival in sorted(ready, key=lambda each: (each.notice.kind not in events.PROMPT_KINDS, each.notice.time)):
            if arrival.notice.kind not in events.FINISH_KINDS or (arrival in fresh and not in_burst):
                self._ring(arrival, now)
        members = [arrival for arrival in finishes if in_burst or arrival not in fresh]
        if members:
            times = [now - arrival.at for arrival in members if arrival.age == 0] if in_burst else []
            if not times or min(times) >= _BURST_LULL_SECONDS or max(times) >= BURST_SECONDS:
                self._summarise(members, now, in_burst)
        self._store.save()

    def _may_ring(self, arrival: _Arrival, now: float) -> bool:
        notice = arrival.notice
        is_prompt = notice.kind in events.PROMPT_KINDS
        if notice.withheld:
            self._settle(arrival, SILENT, plain(notice.withheld))
        elif notice.kind not in self._settings.kinds:
            self._settle(arrival, SILENT, "not in TAILBELL_KINDS")
        elif arrival.is_old_news and not is_prompt:
            self._settle(arrival, SILENT, "from before the listener's first start")
        elif (notice.kind == events.IDLE or notice.silent) and not is_prompt and self._is_old(arrival, now):
            self._settle(arrival, SILENT, "too old")
        elif 0 < arrival.retry_at - now <= _RETRY_SECONDS:
            return False
        elif reason := self._hold(notice, arrival.feed):
            self._settle(arrival, HELD if is_prompt else SILENT, reason)
        else:
            return True
        return False

    def _is_old(self, arrival: _Arrival, now: float) -> bool:
        waited = now - arrival.at if arrival.retry_at else 0.0
        return arrival.age + waited > self._settings.max_age

    def _ring(self, arrival: _Arrival, now: float) -> None:
        handle = self._show(self._banner(arrival), [arrival], now)
        if handle is not None:
            self._settle(arrival, RANG, handle=handle)
            self._store.save()  # at once: a kill repeats at most the banner in flight
            if arrival.notice.kind in events.FINISH_KINDS:
                self._recent.append((now, arrival.notice.id))

    def _summarise(self, arrivals: list[_Arrival], now: float, in_burst: bool) -> None:
        """In a burst, the summary also takes the place of the banners and the summary that came just before."""
        recent = [self._standing[each] for _, each in self._recent if in_burst and each in self._standing]
        replaced = {entry.summary for entry in recent if entry.summary}
        earlier = [entry for entry in self._standing.values() if entry in recent or entry.summary in replaced]
        members = [Notice(kind=entry.kind, project=entry.project, host=entry.host) for entry in earlier]
        members += [arrival.notice for arrival in arrivals]
        notice = Notice(id=home.new_id(), kind=events.INFO, time=now)
        banner = self._wording.summary(notice, members)
        handle = self._show(banner, arrivals, now)
        if handle is None:
            return
        self._record(self._entry(banner, _SUMMARIES, now)._replace(outcome=RANG, handle=handle))
        for entry in earlier:
            self._record(self._take_down(entry)._replace(summary=notice.id))
        for arrival in arrivals:
            self._settle(arrival, SUMMARISED, summary=notice.id)
            if in_burst:
                self._recent.append((now, arrival.notice.id))
        self._retire(replaced)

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
        return Entry(notice.id, source, at, plain(notice.kind), banner.title, project, agent, host, session, SILENT)

"""Makes one outlet match what stands.

It rings each notice once and withdraws those that no longer stand, so catching up, restarting
and hearing of a notice by two ways are all the same case. core/delivery.py says what may ring.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...common import home
from ...core import events
from ...core.delivery import (
    BURST_SECONDS,
    FAILED,
    HELD,
    RANG,
    SCREEN,
    SENDS_REMEMBERED,
    SILENT,
    SUMMARISED,
    UNCONFIRMED,
    Candidate,
    Person,
    Policy,
    Verdict,
)
from ...core.errors import UndeliveredError
from ...core.notices import Notice
from ...core.outlet import Banner, Outlet
from ...core.wording import Wording, plain
from ..transport import Feed
from .buttons import Buttons
from .store import Entry, Store

if TYPE_CHECKING:
    from ...core.events import Outcome

OUTAGES = "outages"  # stands in for the home of notices about lost links
DIRECTIONS = "directions"  # and of the way to a session that is out of reach
_SUMMARIES = "summaries"  # and of summaries
_REDRAW_AGAIN_SECONDS = 3.0
_MUFFLED_CHECK_SECONDS = 3.0  # asking may start a program


@dataclass(frozen=True)
class Route:
    """What sets one outlet apart for the router."""

    name: str  # in the history
    policy: Policy
    wording: Wording
    person: Callable[[], Person]
    objection: Callable[[Candidate, Feed], Verdict | None] = lambda *_: None  # asked last, since it may be slow
    takes: Callable[[Feed], bool] = lambda _: True
    buttons: Buttons | None = None  # only the screen has them


class _Arrival(Candidate):
    def __init__(self, notice: Notice, feed: Feed, came_at: float, age: float) -> None:
        super().__init__(notice, came_at, age)
        self.feed = feed
        self.is_outage = feed.home == OUTAGES
        self.failures = 0
        self.rested_from = self.rest_until = 0.0


@dataclass
class _Reminder:
    """A prompt that has rung, and may ring again."""

    feed: Feed
    rang_at: float
    times_rung: int = 1


class Ringer:
    """Rings and withdraws at one outlet. It belongs to one thread, which waits while the outlet works."""

    def __init__(self, outlet: Outlet, route: Route, store: Store, clock: Callable[[], float] = time.time) -> None:
        self._outlet, self._route, self._store, self._clock = outlet, route, store, clock
        self._standing = {entry.id: entry for entry in store.standing(route.name)}
        self._listed: dict[str, dict[str, Notice]] = {}  # what each home said last
        self._doubted: set[str] = set()  # homes whose next feed is taken as a catch-up
        self._stale: set[str] = set()  # homes whose prompts are marked as perhaps no longer true
        self._arrivals: dict[str, _Arrival] = {}
        self._reminders: dict[str, _Reminder] = {}
        self._failed_redraws: dict[str, float] = {}  # when each was last tried
        self._recent: dict[str, float] = {}  # when each of the latest was shown, but for prompts
        self._sent_at: deque[float] = deque(maxlen=SENDS_REMEMBERED)
        self._burst: set[str] | None = None  # while one is gathered: those that were shown just before it

    @property
    def is_waiting(self) -> bool:
        """Whether `tick` has anything to look at."""
        may_remind = self._reminders and self._route.policy.seconds_to_reminder(1)
        return bool(self._arrivals or self._failed_redraws or may_remind)

    def update(self, feed: Feed, first_start: bool = False) -> None:
        notices, now = feed.snapshot.notices, self._clock()
        before = self._listed.get(feed.home, {})
        is_catch_up = feed.snapshot.after_gap or feed.home not in self._listed or feed.home in self._doubted
        self._listed[feed.home] = dict(notices)
        self._doubted.discard(feed.home)
        self._stale.discard(feed.home)
        self._retire((before.keys() | (self._recall(feed.home) if is_catch_up else set())) - notices.keys())
        for notice in notices.values():
            if is_catch_up or notice != before.get(notice.id):
                self._take_in(notice, feed, now, first_start)
        self._ring_what_may(now)

    def tick(self) -> None:
        self._redraw_again(self._clock())
        self._remind(self._clock())
        self._ring_what_may(self._clock())

    def drop_held(self, source: str | None = None) -> None:
        """Forgets what is held back from that home, or from any. Its next feed brings back what is still true."""
        sources = {source} if source else self._listed.keys() - {OUTAGES}
        self._doubted |= sources
        self._arrivals = {key: each for key, each in self._arrivals.items() if each.feed.home not in sources}

    def mark_stale(self, source: str) -> None:
        """Makes that home's prompts say that they may have been answered, until its next feed."""
        self._stale.add(source)
        self._doubted.add(source)
        for notice in self._listed.get(source, {}).values():
            self._redraw(notice, source)
        self._store.save()

    def show_again(self, notice_id: str) -> None:
        """Puts up a new banner without sound, if the notice still stands. A redraw leaves a closed one closed."""
        entry = self._standing.get(notice_id)
        notice = entry and self._listed.get(entry.home, {}).get(notice_id)
        if entry and entry.handle and notice:
            banner, entry = self._banner(notice.but(silent=True), entry.home), self._take_down(entry)
            with suppress(UndeliveredError):
                self._record(entry._replace(handle=self._outlet.show(banner), words=_digest(banner)))
                self._note_change(notice_id, banner)
            self._store.save()

    def forget(self, source: str) -> None:
        """Withdraws all that stood in a home that is no longer followed."""
        self._retire(self._listed.pop(source, {}).keys() | self._recall(source))
        self._store.save()

    def dismiss(self, everything: bool = True) -> int:
        """Withdraws every banner, or only those of the homes that it has heard from. Returns how many."""
        self._standing = {entry.id: entry for entry in self._store.standing(self._route.name)}
        own = [entry for entry in self._standing.values() if everything or entry.home in self._listed]
        ids = {each for entry in own for each in (entry.id, entry.summary)}
        shown = [entry for entry in self._standing.values() if entry.handle and entry.id in ids]
        self._reminders.clear()
        for entry in shown:
            self._take_down(entry)
        for arrival in list(self._arrivals.values()):
            self._settle(arrival, SILENT, "dismissed")
        for entry in (self._standing[each.id] for each in own):
            if entry.outcome == HELD:  # for a home that is out of reach just now
                self._record(entry._replace(outcome=SILENT, reason="dismissed"))
        self._store.save()
        return len(shown)

    def _recall(self, source: str) -> set[str]:
        """What stood there by the store, which an earlier listener or `connect --foreground` has written too."""
        stored = [entry for entry in self._store.standing(self._route.name) if entry.home in (source, _SUMMARIES)]
        self._standing |= {entry.id: entry for entry in stored}
        return {entry.id for entry in stored if entry.home == source}

    def _take_in(self, notice: Notice, feed: Feed, now: float, first_start: bool) -> None:
        """Deals with a notice that is new or has changed, or that may have while nothing was heard."""
        if arrival := self._arrivals.get(notice.id):
            arrival.notice, arrival.feed = notice, feed
            self._redraw(notice, feed.home)
            return
        known = self._standing.get(notice.id) or self._store.entry(notice.id, self._route.name)
        age = now - known.time if known else 0.0
        arrival = _Arrival(notice, feed, now, feed.snapshot.now - notice.time if feed.snapshot.after_gap else age)
        arrival.is_old_news = first_start
        if known and known.handle and arrival.lasts and self._outlet.has_lost(known.handle):
            self._record(known._replace(outcome=HELD, handle=""))
            arrival.notice = notice.but(silent=True)
        elif known and not (known.standing and known.outcome == HELD):
            if known.handle and notice.kind in events.PROMPT_KINDS:
                self._reminders.setdefault(notice.id, _Reminder(feed, now))  # an earlier listener rang it
            self._redraw(notice, feed.home)
            return
        self._arrivals[notice.id] = arrival

    def _redraw(self, notice: Notice, source: str) -> None:
        """Brings a banner's words up to date. Only its first source may, since another words it otherwise."""
        entry = self._standing.get(notice.id)
        if not (entry and entry.handle and entry.home == source):
            return
        banner = self._banner(notice.but(silent=True), source)
        words = _digest(banner)
        if words == entry.words:
            return
        try:
            handle = self._outlet.redraw(entry.handle, banner) if entry.words else entry.handle
        except UndeliveredError:  # it stays as it was, and can still be withdrawn
            self._failed_redraws[notice.id] = self._clock()
            return
        self._note_change(notice.id, banner)
        title = self._worded(notice.without_previews(), source).title
        self._record(entry._replace(kind=notice.kind, title=title, handle=handle, words=words))

    def _redraw_again(self, now: float) -> None:
        for notice_id in [each for each, at in self._failed_redraws.items() if abs(now - at) >= _REDRAW_AGAIN_SECONDS]:
            del self._failed_redraws[notice_id]
            entry = self._standing.get(notice_id)
            if entry and (notice := self._listed.get(entry.home, {}).get(notice_id)):
                self._redraw(notice, entry.home)

    def _remind(self, now: float) -> None:
        """Rings again, in place of its banner, each prompt whose time has come and against which nothing speaks."""
        route = self._route
        for notice_id, reminder in list(self._reminders.items()):
            source, seconds = reminder.feed.home, route.policy.seconds_to_reminder(reminder.times_rung)
            notice, entry = self._listed.get(source, {}).get(notice_id), self._standing.get(notice_id)
            if not (seconds and notice and entry) or now - reminder.rang_at < seconds:
                continue
            if source in self._doubted or notice_id in self._arrivals:
                continue
            again = _Arrival(notice, reminder.feed, now, now - entry.time)
            if not (route.policy.judge(again, route.person(), now) or route.objection(again, reminder.feed)):
                self._record(self._take_down(entry)._replace(outcome=HELD))
                self._arrivals[notice_id] = again
                reminder.times_rung += 1

    def _ring_what_may(self, now: float) -> None:
        if self._arrivals:
            person = self._route.person()
            waiting = sorted(self._arrivals.values(), key=lambda arrival: arrival.notice.time)
            self._ring_by_plan([arrival for arrival in waiting if self._may_ring(arrival, person, now)], now)
        else:
            self._burst = None
        self._store.save()

    def _may_ring(self, arrival: _Arrival, person: Person, now: float) -> bool:
        verdict = self._route.policy.judge(arrival, person, now)
        if not verdict and (arrival.rested_from <= now < arrival.rest_until or self._is_still_muffled(arrival, now)):
            return False
        verdict = verdict or self._route.objection(arrival, arrival.feed)
        if verdict:
            self._settle(arrival, verdict.outcome, plain(verdict.reason))
        return not verdict

    def _is_still_muffled(self, arrival: _Arrival, now: float) -> bool:
        """Whether Do Not Disturb still hides its banner. If that has ended, the banner makes way for a new one."""
        entry = self._standing.get(arrival.notice.id)
        shown = entry and self._standing.get(entry.summary or entry.id)
        if not (entry and shown and shown.handle):
            return False
        is_muffled = self._outlet.is_muffled(shown.handle)
        # One answer holds for all that it hid, so that they ring together, by rule 9.
        hidden = [each for each in self._standing.values() if each.outcome == HELD and (each.handle or each.summary)]
        for each in hidden:
            held = self._arrivals.get(each.id)
            if held:
                held.rested_from, held.rest_until = now, now + _MUFFLED_CHECK_SECONDS * is_muffled
            if not is_muffled:
                self._record(self._take_down(each)._replace(summary=""))
                self._recent.pop(each.id, None)
        if not is_muffled:
            self._retire({each.summary for each in hidden} - {""})
        return is_muffled

    def _ring_by_plan(self, ready: list[_Arrival], now: float) -> None:
        self._recent = {each: at for each, at in self._recent.items() if 0 <= now - at < BURST_SECONDS}
        singly, together, is_burst = self._route.policy.plan(
            ready, len(self._recent), self._burst is not None, now, self._sent_at
        )
        if not is_burst:
            self._burst = None
        elif self._burst is None:
            self._burst = set(self._recent if self._route.name == SCREEN else ())  # a push cannot be replaced
        for arrival in singly:
            if self._ring(arrival, now) and not arrival.lasts:
                self._recent[arrival.notice.id] = now
        if together and self._summarise(together, self._burst or set(), now) and is_burst:
            self._recent |= {arrival.notice.id: now for arrival in together}
            self._burst = None

    def _ring(self, arrival: _Arrival, now: float) -> bool:
        banner = self._banner(arrival.notice, arrival.feed.home)
        handle = self._show(banner, [arrival], now)
        if handle is None:
            return False
        self._note_change(arrival.notice.id, banner)
        verdict = self._after_showing(handle)
        self._settle(arrival, verdict.outcome, verdict.reason, handle=handle, words=_digest(banner))
        if arrival.notice.kind in events.PROMPT_KINDS:
            self._reminders.setdefault(arrival.notice.id, _Reminder(arrival.feed, now)).rang_at = now
        self._store.save()  # at once: a kill repeats at most the banner in flight
        return True

    def _summarise(self, arrivals: list[_Arrival], just_before: set[str], now: float) -> bool:
        """Shows one banner for all. It also takes the place of what rang `just_before`, singly or in a summary."""
        replaced = {self._standing[each].summary for each in just_before & self._standing.keys()} - {""}
        earlier = [entry for entry in self._standing.values() if entry.id in just_before or entry.summary in replaced]
        members = [Notice(kind=entry.kind, project=entry.project, host=entry.host) for entry in earlier]
        is_silent = bool(replaced) or all(arrival.notice.silent for arrival in arrivals)
        notice = Notice(id=home.new_id(), kind=events.INFO, time=now, silent=is_silent)
        members += [arrival.notice for arrival in arrivals]
        handle = self._show(self._route.wording.summary(notice, members), arrivals, now)
        if handle is None:
            return False
        verdict = self._after_showing(handle)
        summary = self._entry(
            self._route.wording.summary(notice, [each.without_previews() for each in members]), _SUMMARIES, now
        )
        self._record(summary._replace(outcome=verdict.outcome, reason=verdict.reason, handle=handle))
        for entry in earlier:
            self._record(self._take_down(entry)._replace(summary=notice.id))
        for_each = verdict if verdict.outcome == HELD else Verdict(SUMMARISED, "")
        for arrival in arrivals:
            self._settle(arrival, for_each.outcome, for_each.reason, summary=notice.id)
        self._retire(replaced)
        return True

    def _show(self, banner: Banner, arrivals: list[_Arrival], now: float) -> str | None:
        try:
            handle = self._outlet.show(banner)
        except UndeliveredError as error:
            for arrival in arrivals:
                arrival.failures += 1
                pause = self._route.policy.pause_before_retry(error, arrival.failures, arrival.lasts)
                arrival.rested_from, arrival.rest_until = now, now + (pause or 0.0)
                self._settle(arrival, FAILED if pause is None else HELD, str(error))
            return None
        self._sent_at.append(now)
        return handle

    def _after_showing(self, handle: str) -> Verdict:
        """Judges a banner that was drawn. One that Do Not Disturb hides is still held, and rings when that ends."""
        if self._outlet.is_muffled(handle):
            return Verdict(HELD, "Do Not Disturb")
        doubt = self._outlet.doubt(handle)
        return Verdict(UNCONFIRMED if doubt else RANG, doubt)

    def _retire(self, notice_ids: Iterable[str]) -> None:
        """Ends notices that no longer stand, and each summary with its last member."""
        summaries = set()
        for notice_id in notice_ids:
            self._reminders.pop(notice_id, None)
            if (arrival := self._arrivals.pop(notice_id, None)) and notice_id not in self._standing:
                self._record(self._entry_of(arrival)._replace(reason="gone before its summary"))
            if entry := self._standing.get(notice_id):
                outcome = SILENT if entry.outcome == HELD else entry.outcome
                self._record(self._take_down(entry)._replace(standing=False, outcome=outcome))
                summaries.add(entry.summary)
        if summaries := summaries - {"", *(entry.summary for entry in self._standing.values())}:
            self._retire(summaries)

    def _take_down(self, entry: Entry) -> Entry:
        if entry.handle:
            self._outlet.withdraw(entry.handle)
            self._note_change(entry.id, None)
            entry = entry._replace(handle="")
            self._record(entry)
        return entry

    def _settle(
        self, arrival: _Arrival, outcome: "Outcome", reason: str, handle: str = "", summary: str = "", words: str = ""
    ) -> None:
        """Records what has become of it. It keeps any banner that it has."""
        if outcome != HELD:
            del self._arrivals[arrival.notice.id]
        known = self._standing.get(arrival.notice.id)
        if known and not (handle or summary):
            if (known.outcome, known.reason) != (outcome, reason):
                self._record(known._replace(outcome=outcome, reason=reason))
        else:
            entry = self._entry_of(arrival)
            self._record(entry._replace(outcome=outcome, reason=reason, handle=handle, summary=summary, words=words))

    def _record(self, entry: Entry) -> None:
        self._store.put(entry)
        if entry.standing:
            self._standing[entry.id] = entry
        else:
            self._standing.pop(entry.id, None)

    def _banner(self, notice: Notice, source: str) -> Banner:
        banner = self._worded(notice, source)
        if source in self._stale and notice.kind in events.PROMPT_KINDS:
            return self._route.wording.stale(banner)
        return self._route.buttons.add_to(banner, self._outlet) if self._route.buttons else banner

    def _worded(self, notice: Notice, source: str) -> Banner:
        wording = self._route.wording
        return {OUTAGES: wording.outage, DIRECTIONS: wording.directions}.get(source, wording.banner)(notice)

    def _note_change(self, notice_id: str, banner: Banner | None) -> None:
        if self._route.buttons:
            self._route.buttons.note_change(notice_id, banner)

    def _entry_of(self, arrival: _Arrival) -> Entry:
        source = arrival.feed.home
        return self._entry(self._worded(arrival.notice.without_previews(), source), source, arrival.stood_from)

    def _entry(self, banner: Banner, source: str, at: float) -> Entry:
        notice = banner.notice
        project, agent, host, session = map(plain, (notice.project, notice.agent, notice.host, notice.session))
        entry = Entry(notice.id, source, at, notice.kind, banner.title, project, agent, host, session, SILENT)
        return entry._replace(outlet=self._route.name)


def _digest(banner: Banner) -> str:
    """Stands for a banner's words in the history, which must not give a preview away. Empty if there is no key."""
    with suppress(OSError):
        return home.digest("\n".join([banner.title, banner.body, *(each.key for each in banner.buttons)]).encode())
    return ""

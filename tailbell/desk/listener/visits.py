"""Takes the person to a session, and tells its host when they have seen its finish."""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from ...common import home
from ...core import events, wire
from ...core.notices import Activity, Notice
from ...host.board import phrases
from ...host.link import panes
from ..focus import session_window, window_systems
from ..focus.attention import Attention
from ..remote import hosts
from ..transport import LOCAL, Feed
from .control import messages
from .control.server import Call

_LOOK_SECONDS = 3.0
_DIRECTIONS_SECONDS = 60.0
_GONE = "the session is gone"

log = logging.getLogger(__name__)


class Visits:
    """Carries out clicks, `go` and marks as seen. Whatever has to wait does so in a thread of its own."""

    def __init__(self, attention: Attention, show_directions: Callable[[dict[str, Notice]], None]) -> None:
        """`show_directions` replaces the banners that say how to get to a session. It is called from any thread."""
        self._attention, self._show_directions = attention, show_directions
        self._directions_until = 0.0  # so that the first tick takes down an earlier listener's
        self._looking: threading.Thread | None = None
        self._looked_at = 0.0

    def on_click(self, notice_id: str, feeds: Iterable[Feed]) -> None:
        if feed := next((each for each in feeds if notice_id in each.snapshot.notices and each.request), None):
            _in_thread(lambda: self._follow_click(feed.snapshot.notices[notice_id], feed))

    def go(self, request: messages.Go, feed: Feed | None, call: Call) -> None:
        session = feed.snapshot.activities.get(request.key) if feed else None
        if not (feed and session):
            call.refuse(_GONE)
            return

        def visit() -> None:
            arrival = _visit(session, feed, wire.GoTo(activity=request.key))
            if request.explains_on_screen:
                self._explain_if_needed(session, arrival)
            call.reply(arrival)

        _in_thread(visit)

    def mark_seen(self, request: messages.MarkSeen, feed: Feed | None, call: Call) -> None:
        def answer(reply: wire.Reply) -> None:
            if reply.outcome == wire.DONE:
                call.reply(messages.Done())
            else:
                call.refuse(reply.reason)

        if feed and feed.request:
            asked = feed.request(wire.MarkSeen(activity=request.key, finish=request.finish))
            asked.add_done_callback(lambda future: answer(future.result()))
        else:
            call.refuse(_GONE)

    def tick(self, feeds: Iterable[Feed], is_present: bool) -> None:
        if time.monotonic() >= self._directions_until:
            self._directions_until = float("inf")
            self._show_directions({})
        if is_present:
            self._note_what_is_looked_at(feeds)

    def _note_what_is_looked_at(self, feeds: Iterable[Feed]) -> None:
        """Marks a finish as seen once its window is in front."""
        if time.monotonic() - self._looked_at < _LOOK_SECONDS or (self._looking and self._looking.is_alive()):
            return
        self._looked_at = time.monotonic()
        unseen = [
            (feed, key, notice)
            for feed in feeds
            for key, session in feed.snapshot.activities.items()
            if not session.has_ended and (notice := feed.snapshot.notices.get(session.unseen))
        ]

        def look() -> None:
            is_in_front = self._attention.glance()
            for feed, key, notice in unseen:
                if feed.request and is_in_front(notice, feed.link):
                    feed.request(wire.MarkSeen(activity=key, finish=notice.id))

        self._looking = _in_thread(look) if unseen else None

    def _follow_click(self, notice: Notice, feed: Feed) -> None:
        session = feed.snapshot.activities.get(panes.key_of(notice, feed.snapshot))
        arrival = _visit(session or Activity.read(vars(notice)), feed, wire.GoTo(notice=notice.id))
        if session and "TMUX" in session.place and not session.has_ended:  # else the banner has said all there is
            self._explain_if_needed(session, arrival)

    def _explain_if_needed(self, session: Activity, arrival: messages.Arrival) -> None:
        if arrival.remark:
            about = Notice(id=home.new_id(), kind=events.INFO, time=time.time(), silent=True)
            self._directions_until = time.monotonic() + _DIRECTIONS_SECONDS
            self._show_directions({about.id: about.but(name=session.name, text=arrival.remark)})


def _visit(session: Activity, feed: Feed, request: wire.GoTo) -> messages.Arrival:
    """Has the host select the pane, and meanwhile raises the window here."""
    if not feed.request:
        return messages.Arrival(remark=phrases.outcome(session, wire.refused("no link leads there"), False, "")[1])
    asked = feed.request(request)
    was_raised = session_window.go_to(session, feed.link, window_systems.current())
    reply = asked.result()
    alias = "" if feed.link == LOCAL or hosts.via(feed.link) else feed.link
    was_reached, remark = phrases.outcome(session, reply, was_raised, reply.result.get("node", ""), alias)
    return messages.Arrival(was_reached=was_reached, remark=remark)


def _in_thread(work: Callable[[], None]) -> threading.Thread:
    def run() -> None:
        try:
            work()
        except Exception:
            log.exception("could not find a session's window")

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread

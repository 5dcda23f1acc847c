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
from ..transport import LOCAL, Feed
from .control import messages
from .control.server import Call

_LOOK_SECONDS = 3.0
_GONE = "the session is gone"

log = logging.getLogger(__name__)


class Visits:
    """For the listener's thread. Whatever has to wait does so in a thread of its own."""

    def __init__(self, attention: Attention, explain: Callable[[Notice], None]) -> None:
        """`explain` shows a quiet banner, and is called from any thread."""
        self._attention, self._explain = attention, explain
        self._looking: threading.Thread | None = None
        self._looked_at = 0.0

    def on_click(self, notice_id: str, feeds: Iterable[Feed]) -> None:
        for feed in feeds:
            if notice := feed.snapshot.notices.get(notice_id):
                _in_thread(lambda feed=feed, notice=notice: self._follow_click(notice, feed))  # type: ignore[misc]
                return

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

    def note_what_is_looked_at(self, feeds: Iterable[Feed]) -> None:
        """Marks a finish as seen once its window is in front. To be called often while the person is present."""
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
            self._explain(about.but(name=session.name, text=arrival.remark))


def _visit(session: Activity, feed: Feed, request: wire.GoTo) -> messages.Arrival:
    """Has the host select the pane, and meanwhile raises the window here."""
    if not feed.request:
        return messages.Arrival(remark=phrases.outcome(session, wire.refused("no link leads there"), False, "")[1])
    asked = feed.request(request)
    was_raised = session_window.go_to(session, feed.link, window_systems.current())
    reply = asked.result()
    alias = "" if feed.link == LOCAL else feed.link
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

"""Carries out a listener's requests to go to a session, and to mark one as seen."""

import threading
from collections import deque

from ...core import wire
from ...core.events import Origin
from ...core.notices import Snapshot
from ...core.tracker import Tracker
from . import panes, seen, visibility

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Respond = Callable[[wire.Reply], None]


class Visits:
    """Carries out the listener's `go` and `seen`, in the follower's thread, and never waits for another node."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._finished: "deque[tuple[Respond, wire.Reply]]" = deque()
        self.under_way = 0

    def go(self, request: wire.GoTo, snapshot: Snapshot, respond: "Respond") -> None:
        notice = snapshot.notices.get(request.notice)
        key = panes.key_of(notice, snapshot) if notice else request.activity
        activity = snapshot.activities.get(key)
        session = activity or notice
        if not session:
            respond(wire.refused("the session is gone"))
            return
        if activity and (not notice or notice.id == activity.unseen):
            seen.mark(self._tracker, key, activity.unseen)
        reply = visibility.select(session)
        if reply:
            respond(reply)
        else:
            self.under_way += 1
            arguments = (session, list(snapshot.activities.values()), respond)
            threading.Thread(target=self._go_elsewhere, args=arguments, daemon=True).start()

    def mark_seen(self, request: wire.MarkSeen) -> wire.Reply:
        seen.mark(self._tracker, request.activity, request.finish)
        return wire.done()

    def send_replies(self) -> None:
        while self._finished:
            respond, reply = self._finished.popleft()
            self.under_way -= 1
            respond(reply)

    def _go_elsewhere(self, session: Origin, others: "list[Origin]", respond: "Respond") -> None:
        reply = wire.unconfirmed("the home folder could not be read")
        try:
            reply = visibility.select_elsewhere(session, others)
        finally:
            self._finished.append((respond, reply))

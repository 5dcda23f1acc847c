"""A listener's requests to one follower, from when they are made until each has its reply."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future

from ...core import wire
from ...core.wording import plain

REPLY_SECONDS = 10.0


class Requests:
    """The requests that are under way on one link.

    Each request gets exactly one reply, and in time: the follower's own, or one that says why there is none.

    Any thread may call any method, and none waits.
    """

    def __init__(self, wake_sender: Callable[[], None]) -> None:
        self._wake_sender = wake_sender
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._unsent: dict[int, wire.Request] = {}
        self._open: dict[int, tuple[Future[wire.Reply], threading.Timer]] = {}
        self._is_closed = False

    def make(self, request: wire.Request) -> Future[wire.Reply]:
        future: Future[wire.Reply] = Future()
        future.set_running_or_notify_cancel()  # a request cannot be taken back
        with self._lock:
            request = request.but(id=next(self._ids))
            timer = threading.Timer(REPLY_SECONDS, self._give_up, [request.id, f"no reply in {REPLY_SECONDS:.0f} s"])
            timer.daemon = True
            self._unsent[request.id], self._open[request.id] = request, (future, timer)
        timer.start()
        if self._is_closed:
            self.close()
        self._wake_sender()
        return future

    def take_unsent(self) -> list[wire.Request]:
        with self._lock:
            unsent, self._unsent = self._unsent, {}
        return list(unsent.values())

    def settle(self, reply: wire.Reply) -> None:
        """Hands a reply to whoever asked. One that is late, repeated or was not asked for is dropped."""
        with self._lock:
            self._unsent.pop(reply.id, None)
            future, timer = self._open.pop(reply.id, (None, None))
        if future and timer:
            timer.cancel()
            outcome = reply.outcome if reply.outcome in (wire.DONE, wire.REFUSED) else wire.UNCONFIRMED
            future.set_result(reply.but(outcome=outcome, reason=plain(reply.reason)))

    def close(self) -> None:
        """Gives up on all that are open, and on any that come later."""
        with self._lock:
            self._is_closed = True
            open_ids = list(self._open)
        for request_id in open_ids:
            self._give_up(request_id, "the link is down")

    def _give_up(self, request_id: int, reason: str) -> None:
        with self._lock:
            was_sent = self._unsent.pop(request_id, None) is None
        self.settle((wire.unconfirmed if was_sent else wire.refused)(reason).but(id=request_id))

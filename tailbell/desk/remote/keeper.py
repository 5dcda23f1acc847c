"""Keeps a link to one host up, in a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable

from ...core.errors import TailbellError
from ..lookout import Watch
from ..transport import DOWN, SHARED, Desk, LinkState, LinkStatus
from .hosts import Host
from .link import FOLLOWER_SOURCE, Link, SharedHomeError
from .python import RemotePython
from .route import Route

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 60.0  # between tries, unless something changes
_AFTER_A_FAULT_SECONDS = 5.0

log = logging.getLogger(__name__)


class Keeper:
    """A subclass knows one way to reach a host, and when to try it."""

    over_ssh = False

    def __init__(self, desk: Desk, name: str, host: Host | None, clock: Callable[[], float] = time.monotonic) -> None:
        """`host` is None for one that only matches the pattern, and so is never missed."""
        self.desk, self.name, self.host, self.clock = desk, name, host, clock
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._closed = threading.Event()
        self._watch = Watch(self._probe)
        self._link: Link | None = None
        self._status: LinkStatus | None = None
        self._shared_home = ""  # as shown in this run; where it once led is no reason not to attach

    def try_to_link(self) -> None:
        """Tries once to link the host.

        Called while there is no link, when a try is due or the signs change. It may take as long as it likes.
        """
        raise NotImplementedError

    def times_to_try(self) -> list[float]:
        """When tries are due, by `clock`."""
        raise NotImplementedError

    def signs(self) -> object:
        """What else calls for a try when it changes. The listener's thread asks, so this must be quick."""
        return None

    def forget_failures(self) -> None:
        """Lets every way be tried anew, since `install` or `connect` has just mended something."""
        raise NotImplementedError

    def start(self) -> None:
        self._thread.start()

    def revise(self, host: Host | None) -> None:
        """Takes note of the host's details, and replaces a follower that they make old."""
        before, self.host = self.host, host
        has_new_code = (host or Host()).code != (before or Host()).code
        if host != before and (link := self._link) and (link.is_outdated or has_new_code):
            link.end()
        if host != before:
            self._watch.wake()

    def close(self) -> None:
        self._closed.set()
        self._watch.wake()
        if link := self._link:
            link.end()
        self._thread.join(timeout=1)

    def follow(self, route: Route) -> tuple[TailbellError, bool]:
        """Follows until the link ends. Returns why it did, and whether it had worked."""
        self._link = link = Link(self.desk, self.name, RemotePython(route, FOLLOWER_SOURCE), over_ssh=self.over_ssh)
        if self._closed.is_set():
            link.end()
        try:
            ending = link.follow()
        finally:
            self._link = None
            self._watch.wake()  # there may be another way to try at once
        if link.was_greeted:
            self._status = None  # the link has reported on itself
        if isinstance(ending, SharedHomeError):
            raise ending
        return ending, link.was_linked

    def report(self, state: LinkState, detail: str, fix: str = "") -> None:
        status = LinkStatus(self.name, state, detail, fix, over_ssh=self.over_ssh)
        if status != self._status and not self._closed.is_set():
            self._status = status
            self.desk.inbox.put(status)

    def report_shared(self, other_link: str) -> None:
        self.report(SHARED, f"the same home as {other_link}")

    def _run(self) -> None:
        tried_with = self.host
        with self.desk.lookout.keeping(self._watch):
            while not self._closed.is_set():
                if self.host != tried_with:
                    tried_with = self.host
                    self.forget_failures()
                began = self.clock()
                if not self._take_a_turn():
                    self._closed.wait(_AFTER_A_FAULT_SECONDS)
                    continue
                pauses = [due - self.clock() for due in self.times_to_try() if due > began]
                self._watch.sleep(max(_SHORTEST_PAUSE_SECONDS, min([*pauses, _LONGEST_PAUSE_SECONDS])))

    def _probe(self) -> object:
        if self._link:
            return None
        homes = self._shared_home, self.desk.last_homes.get(self.name, "")
        return self.signs(), list(map(self.desk.follower_of, homes))

    def _take_a_turn(self) -> bool:
        """Returns whether it went without a fault, such as a missing program or a full disk."""
        try:
            if not self.desk.follower_of(self._shared_home):
                self._shared_home = ""
                self.try_to_link()
        except SharedHomeError as error:
            self._shared_home = error.home
            self.report_shared(error.other_link)
        except Exception as error:
            if not isinstance(error, TailbellError | OSError):
                log.exception("%s: the link failed", self.name)
            self.report(DOWN, str(error), "tailbell doctor" if self.host else "")
            return False
        return True

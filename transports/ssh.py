"""Hosts, over the SSH masters that are open. It never logs in, but where `connect --auto` said so."""

import threading
import time
from collections.abc import Callable

from tailbell.core.errors import TailbellError
from tailbell.desk.backoff import LONGEST_SECONDS, Backoff
from tailbell.desk.listener import lock
from tailbell.desk.remote import hosts
from tailbell.desk.remote.link import FOLLOWER_SOURCE, Link, SharedHomeError, UnusableError
from tailbell.desk.remote.python import NoSessionError, RemotePython
from tailbell.desk.remote.ssh import routes
from tailbell.desk.remote.ssh.discovery import Discovery, Resolver
from tailbell.desk.remote.ssh.routes import Master
from tailbell.desk.transport import DOWN, LINKED, SHARED, Desk, LinkGone, LinkState, LinkStatus

_TICK_SECONDS = 0.5
_NEVER = float("inf")


def run(desk: Desk) -> None:
    resolver = Resolver(desk.settings)
    discovery = Discovery(desk.settings, resolver)
    followed: dict[str, _Host] = {}
    try:
        while True:
            resolver.refresh()
            named = filter(hosts.is_alias, [*desk.hosts, *desk.settings.hosts])
            expected: dict[str, dict[str, object]] = {alias: {} for alias in named} | hosts.remembered()
            wanted = [*expected, *(alias for alias in discovery.aliases() if alias not in expected)]
            for alias in followed.keys() - wanted:
                followed.pop(alias).close()
                desk.inbox.put(LinkGone(alias))
            for alias in wanted:
                if alias not in followed:
                    followed[alias] = _Host(desk, resolver, alias)
                riders = {host.riding: name for name, host in followed.items() if name != alias}
                followed[alias].tend(expected.get(alias), riders)
            if desk.stopping.wait(_TICK_SECONDS):
                return
    finally:
        for host in followed.values():
            host.close()


class _Host:
    """Decides when to attach to a host. Whatever may take long runs in a thread, one thing at a time."""

    def __init__(self, desk: Desk, resolver: Resolver, alias: str) -> None:
        self._desk, self._resolver, self._alias = desk, resolver, alias
        self._details: dict[str, object] | None = None  # None for a host that only matches the pattern
        self._thread: threading.Thread | None = None
        self._link: Link | None = None
        self._retry_at: dict[Master, float] = {}
        self._stale: set[Master] = set()
        self._attach_backoff, self._login_backoff = Backoff(), Backoff()
        self._login_at = 0.0
        self._shared_home = ""  # as the host itself said in this run; where it once led is no reason not to attach
        self._status: LinkStatus | None = None
        self._closed = False
        self.riding: Master | None = None

    def tend(self, details: dict[str, object] | None, riders: dict[Master | None, str]) -> None:
        if details != self._details:
            has_new_code = (details or {}).get("code") != (self._details or {}).get("code")
            self._details = details
            self._retry_at.clear()  # `install` or `connect` has just mended something
            self._login_at = 0.0
            if (link := self._link) and (link.is_outdated or has_new_code):
                link.end()
        if self._thread and self._thread.is_alive():
            return
        self.riding = None
        if self._desk.follower_of(self._shared_home):
            return
        if lock.is_listening(self._alias):
            self._report(LINKED, "held by tailbell connect")
            return
        try:
            masters = self._live_masters()
        except TailbellError as error:
            self._report(DOWN, str(error), f"ssh -G {self._alias}")
            return
        if masters:
            self._attach(masters, riders)
        else:
            self._do_without_master(details or {})

    def close(self) -> None:
        self._closed = True
        if link := self._link:
            link.end()
        if self._thread:
            self._thread.join(timeout=1)

    def _live_masters(self) -> list[Master]:
        masters = routes.masters(self._alias, self._resolver.resolve(self._alias))
        self._retry_at = {master: at for master, at in self._retry_at.items() if master in masters}
        self._stale &= set(masters)
        return [master for master in masters if master not in self._stale]

    def _attach(self, masters: list[Master], riders: dict[Master | None, str]) -> None:
        due = [master for master in masters if self._retry_at.get(master, 0) <= time.monotonic()]
        if rider := next(filter(None, map(riders.get, masters)), None):  # another name for the same connection
            if home := self._desk.last_homes.get(rider):
                self._desk.last_homes[self._alias] = home
                self._report_shared(rider)
        elif due:
            self.riding = due[0]
            self._start(lambda: self._ride(due[0]))

    def _do_without_master(self, details: dict[str, object]) -> None:
        if other := self._desk.follower_of(self._desk.last_homes.get(self._alias, "")):
            self._report_shared(other)
        elif not (details.get("auto") and routes.CAN_SHARE):
            self._report(DOWN, str(details.get("refused") or "no connection is open"))
        elif time.monotonic() >= self._login_at:
            self._start(self._log_in)

    def _start(self, work: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=work, daemon=True)
        self._thread.start()

    def _ride(self, master: Master) -> None:
        self._link = link = Link(self._desk, self._alias, RemotePython(master, FOLLOWER_SOURCE))
        error = link.follow()
        self._link = self._status = None
        cause = error.cause if isinstance(error, NoSessionError) else None
        if isinstance(error, SharedHomeError):
            self._shared_home = error.home
            self._report(SHARED, str(error))
            return
        if cause == "stale":
            self._stale.add(master)
        # Each try on a master that asks would raise another dialog.
        hopeless = master.asks or cause in ("declined", "no python") or isinstance(error, UnusableError)
        self._retry_at[master] = _NEVER if hopeless else time.monotonic() + self._attach_backoff.next(link.was_linked)
        self._report(DOWN, str(error), error.fix if isinstance(error, UnusableError) else "")

    def _log_in(self) -> None:
        last_lasted = time.monotonic() - self._login_at > LONGEST_SECONDS
        self._login_at = time.monotonic() + self._login_backoff.next(after_success=last_lasted)
        try:
            routes.start_master(self._desk.settings, self._alias, in_background=True)
        except routes.RefusedError as error:
            hosts.remember(self._alias, auto=False, refused=str(error))  # for good: retries lock accounts
        except TailbellError as error:
            self._report(DOWN, str(error))

    def _report_shared(self, other_link: str) -> None:
        self._report(SHARED, f"the same home as {other_link}")

    def _report(self, state: LinkState, detail: str, fix: str = "") -> None:
        is_missed = state == DOWN and self._details is not None
        fix = (fix or f"tailbell connect {self._alias}") if is_missed else ""
        status = LinkStatus(self._alias, state, detail, fix, over_ssh=True)
        if status != self._status and not self._closed:
            self._status = status
            self._desk.inbox.put(status)

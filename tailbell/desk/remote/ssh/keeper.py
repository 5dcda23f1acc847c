"""Keeps a link to a host over the SSH masters that are open. It logs in only where `connect --auto` said so."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ....core.errors import TailbellError
from ...backoff import LONGEST_SECONDS, Backoff
from ...transport import DOWN, LINKED, Desk
from .. import hosts
from ..hosts import Host
from ..keeper import Keeper
from ..link import UnusableError
from ..route import NoSessionError
from . import routes
from .config import Resolved
from .discovery import Resolver
from .routes import Master

_NEVER = float("inf")


@dataclass(frozen=True)
class Shared:
    """What all of a listener's SSH keepers have in common."""

    resolver: Resolver
    is_held_elsewhere: Callable[[str], bool]  # whether `connect --foreground` follows that host
    riders: dict[Master, str] = field(default_factory=dict)  # the name that is attached; several may lead to a master


class SshKeeper(Keeper):
    over_ssh = True

    def __init__(
        self, desk: Desk, name: str, host: Host | None, shared: Shared, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__(desk, name, host, clock)
        self._shared = shared
        self._retry_at: dict[Master, float] = {}
        self._stale: set[Master] = set()
        self._attach_backoff, self._login_backoff = Backoff(), Backoff()
        self._login_at = 0.0
        self._resolved: Resolved | None = None  # as of the latest try

    def forget_failures(self) -> None:
        self._retry_at.clear()
        self._login_at = 0.0

    def times_to_try(self) -> list[float]:
        return [*self._retry_at.values(), self._login_at]

    def signs(self) -> object:
        shared, masters = self._shared, routes.masters(self.name, self._resolved) if self._resolved else []
        riders = [(rider, self.desk.last_homes.get(rider)) for rider in filter(None, map(shared.riders.get, masters))]
        return masters, riders, shared.resolver.files, shared.is_held_elsewhere(self.name)

    def try_to_link(self) -> None:
        if self._shared.is_held_elsewhere(self.name):
            self.report(LINKED, "held by tailbell connect")
            return
        try:
            masters = self._live_masters()
        except TailbellError as error:
            self._report_down(str(error), f"ssh -G {self.name}")
            return
        due = [master for master in masters if self._retry_at.get(master, 0) <= self.clock()]
        if not masters:
            self._do_without_master()
        elif rider := next(filter(None, map(self._shared.riders.get, masters)), None):
            self._share_with(rider)
        elif due and self._shared.riders.setdefault(due[0], self.name) == self.name:
            try:
                self._ride(due[0])
            finally:
                del self._shared.riders[due[0]]

    def _live_masters(self) -> list[Master]:
        self._resolved = self._shared.resolver.resolve(self.name)
        masters = routes.masters(self.name, self._resolved)
        self._retry_at = {master: at for master, at in self._retry_at.items() if master in masters}
        self._stale &= set(masters)
        return [master for master in masters if master not in self._stale]

    def _share_with(self, rider: str) -> None:
        if home := self.desk.last_homes.get(rider):
            self.desk.last_homes[self.name] = home
            self.report_shared(rider)

    def _ride(self, master: Master) -> None:
        ending, had_worked = self.follow(master)
        cause = ending.cause if isinstance(ending, NoSessionError) else None
        if cause == "stale":
            self._stale.add(master)
        lacks_something = cause == "no python" or isinstance(ending, UnusableError)
        # Where tailbell has been, it may only seem gone, as while a file server is away.
        has_had_it = self.name in self.desk.last_homes or bool(self.host and self.host.code)
        # Each try on a master that asks would raise another dialog.
        hopeless = master.asks or cause == "declined" or (lacks_something and not has_had_it)
        self._retry_at[master] = _NEVER if hopeless else self.clock() + self._attach_backoff.next(had_worked)
        self._report_down(str(ending), ending.fix if isinstance(ending, UnusableError) else "")

    def _do_without_master(self) -> None:
        host = self.host or Host()
        if other := self.desk.follower_of(self.desk.last_homes.get(self.name, "")):
            self.report_shared(other)
        elif not (host.auto and routes.CAN_SHARE):
            self._report_down(host.refused or "no connection is open")
        elif self.clock() >= self._login_at:
            self._log_in()

    def _log_in(self) -> None:
        last_lasted = self.clock() - self._login_at > LONGEST_SECONDS
        try:
            routes.start_master(self.desk.settings, self.name, in_background=True)
        except NoSessionError as error:
            if error.cause == "refused":  # for good, since retries lock accounts
                self._login_at = _NEVER
                hosts.remember(self.name, auto=False, refused=str(error))
                return
            self._report_down(str(error))
        self._login_at = self.clock() + self._login_backoff.next(after_success=last_lasted)

    def _report_down(self, detail: str, fix: str = "") -> None:
        self.report(DOWN, detail, (fix or f"tailbell connect {self.name}") if self.host else "")

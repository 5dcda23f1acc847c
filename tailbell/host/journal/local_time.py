"""Puts the times in a snapshot on this node's clock, so that ages are right whichever node's clock is off."""

import copy
import os
import time
from contextlib import suppress

from ...common import bare_os, home
from ...core.notices import Snapshot
from . import clocks

_REFRESH_SECONDS = 600.0


class LocalTime:
    def __init__(self) -> None:
        self._leads: "dict[str, float]" = {}  # of other nodes over this one
        self._measured_at = float("-inf")

    def of(self, snapshot: Snapshot) -> Snapshot:
        notices, activities = snapshot.notices, snapshot.activities
        hosts = {each.host for each in (*notices.values(), *activities.values())} - {bare_os.hostname()}
        is_stale = snapshot.after_gap or time.monotonic() - self._measured_at > _REFRESH_SECONDS
        if hosts and (is_stale or not hosts.issubset(self._leads)):
            with suppress(OSError):  # the next snapshot tries again
                self._measure(hosts)
        if not any(self._leads.values()):
            return snapshot
        local, lead = copy.copy(snapshot), self._leads.get
        local.notices = {key: each.but(time=each.time - lead(each.host, 0)) for key, each in notices.items()}
        local.activities = {key: each.but(since=each.since - lead(each.host, 0)) for key, each in activities.items()}
        return local

    def _measure(self, hosts: "set[str]") -> None:
        """A lead that has hardly changed is kept as it was, or all of that node's notices would be sent again."""
        os.utime(home.JOURNAL)
        own, before, leads = clocks.own_lead(), self._leads, {}
        for host in hosts:
            lead, known = clocks.noted_lead(host) - own, before.get(host, 0.0)
            leads[host] = lead if abs(lead - known) > clocks.TOLERANCE_SECONDS else known
        self._leads, self._measured_at = leads, time.monotonic()

"""What linked listeners say of the person, kept where couriers on any node can read it.

One file per listener, which lapses unless it is touched. Ages go by the file server's clock
alone, so the nodes' clocks do not matter.
"""

import contextlib
import os
import time

from ...common import bare_os, home, mute
from ...core import wire
from ...core.delivery import Person
from ...core.notices import DeskState
from ...core.records import from_json, to_json
from ...core.settings import Settings

_SUFFIX = ".v1.json"  # the format's version
_TOUCH_SECONDS = wire.LEASE_SECONDS / 4


class Report:
    """One listener's word, kept up by its follower."""

    def __init__(self) -> None:
        self._path = f"{home.DESKS}/{home.new_id()}{_SUFFIX}"
        self._written: "DeskState | None" = None
        self._touched_at = 0.0

    def renew(self, desk: DeskState) -> None:
        """Keeps the report from lapsing. Called on every change, and at least every few seconds.

        A relay's is touched each time, since a courier may be waiting for that sign of life.
        """
        if desk.relays or desk != self._written or not 0 <= time.time() - self._touched_at < _TOUCH_SECONDS:
            with contextlib.suppress(OSError):  # a full home: the phone then rings too often, not too seldom
                self._write(desk)

    def retract(self) -> None:
        """Removes the report, when the link ends."""
        if self._written:
            self._written = None
            bare_os.remove(self._path)

    def _write(self, desk: DeskState) -> None:
        self._touched_at = time.time()
        if desk == self._written and bare_os.exists(self._path):
            os.utime(self._path)
        elif bare_os.exists(home.JOURNAL) or bare_os.exists(home.LIBRARY):  # or tailbell was removed
            home.replace(self._path, to_json(desk).encode())
            self._written = desk
            _reports()  # sweeps up after followers that were killed


def person(settings: Settings) -> Person:
    """How the person is placed, by this machine's own mute and by what the listeners say."""
    desk = heard()
    return Person(quiet=mute.reason(settings) or ("your computer is muted" if desk.quiet else ""), present=desk.present)


def heard() -> DeskState:
    """All listeners as one. A quiet one has no say while another is not quiet."""
    reports = list(_reports().values())
    audible = [report for report in reports if not report.quiet]
    return DeskState(
        present=any(report.present for report in audible),
        quiet=bool(reports) and not audible,
        min_seconds=min((report.min_seconds for report in reports), default=DeskState.min_seconds),
    )


def signs_of_relays(channel: str) -> "set[tuple[str, float]]":
    """The latest sign of life from each listener that relays to the channel. One that is new shows it to be awake."""
    return {sign for sign, report in _reports().items() if channel in report.relays.split(",")}


def _reports() -> "dict[tuple[str, float], DeskState]":
    """Each report that has not lapsed, by its file and the time of its last touch."""
    try:
        now, names = home.look_afresh(home.DESKS)
    except OSError:
        return {}
    reports = {}
    for path in (f"{home.DESKS}/{name}" for name in names if name.endswith(_SUFFIX)):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            touched_at = os.fstat(file.fileno()).st_mtime
            if abs(now - touched_at) < wire.LEASE_SECONDS:
                reports[path, touched_at] = DeskState.read(from_json(file.read()) or {})
            else:
                os.unlink(path)
    return reports


def min_seconds(settings: Settings) -> float:
    """The shortest turn that rings here: this host's own setting, or else that of a linked listener."""
    return settings.min_seconds if settings.is_set("TAILBELL_MIN_SECONDS") else heard().min_seconds

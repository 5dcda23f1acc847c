"""Keeps notices in the outbox while they are being sent, so that they outlast the courier that sends them.

A claim is a folder in the box, whose name says who holds it, until when, and whether a request has gone out.
Every change is a rename, so of a slow holder and one who takes over, only one succeeds.
"""

import contextlib
import os

from ...common import bare_os, home
from ...core.errors import UndeliveredError
from .. import identity

_UNSENT, _WRITTEN = ".unsent", ".written"
RENEWAL_SECONDS = 5.0
_SPARE_SECONDS = 3 * RENEWAL_SECONDS


class TakenOverError(UndeliveredError):
    """The claim had lapsed, and its notices are another courier's now."""


class Claim:
    """This process's hold on the notices of one message."""

    def __init__(self, box: str, request_seconds: float) -> None:
        self._box, self._seconds, self._id = box, request_seconds + _SPARE_SECONDS, home.new_id()
        self.folder = ""

    def open(self, now: float) -> None:
        self.folder = self._path(now, is_written=False)
        home.make_folder(self.folder)

    def take_over(self, name: str, now: float) -> None:
        """Makes another's claim this one, or raises OSError."""
        self._move(f"{self._box}/{name}", self._path(now, is_written(name)))

    def renew(self, is_written: bool = False) -> None:
        """Holds the notices for as long as one more request may take. Raises TakenOverError if it is too late."""
        try:
            self._move(self.folder, self._path(home.look_afresh(self._box)[0], is_written))
        except OSError:  # the file server's trouble must not stop a push
            if home.is_removed(self.folder):
                raise TakenOverError("another courier has taken over") from None

    def close(self) -> None:
        """Takes its notices out of the outbox for good."""
        with contextlib.suppress(OSError):
            for name in home.names_in(self.folder):
                bare_os.remove(f"{self.folder}/{name}")
            os.rmdir(self.folder)

    def _move(self, source: str, target: str) -> None:
        os.rename(source, target)
        self.folder = target

    def _path(self, now: float, is_written: bool) -> str:
        name = f"{now + self._seconds:.2f}~{os.getpid()}~{self._id}~{identity.machine()}"
        return f"{self._box}/{name}{_WRITTEN if is_written else _UNSENT}"


def is_claim(name: str) -> bool:
    return name.endswith((_UNSENT, _WRITTEN))


def is_written(name: str) -> bool:
    """Whether a request for its notices has gone out, and may have arrived."""
    return name.endswith(_WRITTEN)


def is_abandoned(name: str, now: float) -> bool:
    """Whether it has lapsed, or its holder was on this node and is gone."""
    try:
        until, pid, _, machine = name.rpartition(".")[0].split("~", 3)
        return now > float(until) or (machine == identity.machine() and not bare_os.is_alive(int(pid)))
    except ValueError:
        return True

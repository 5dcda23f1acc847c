"""Lets one process at a time, on any node that shares the home, have a role.

Many clusters' file systems have no locks. So a lease is a numbered file: whoever makes the next
number holds it, until it lapses. Ages go by the file server's clock, never by a node's.
"""

import contextlib
import os
import time

from ..common import bare_os, home
from ..core.events import Event
from ..core.records import from_json, to_json
from . import identity

_FOLDER = home.JOURNAL + "/leases-v1"  # the format's version
_COARSEST_TIMESTAMP_SECONDS = 1.0


class Lease:
    def __init__(self, name: str, seconds: float) -> None:
        """It lapses `seconds` after it was taken or last touched."""
        self._name, self._seconds = name, seconds

    def seconds_left(self) -> float:
        """Returns how long it stays taken, which is 0 if it is free."""
        return self._seconds_left(max(self._numbers(), default=0))

    def take(self) -> "str | None":
        """Takes it if it is free, and returns the holder's file. Removing that gives it back."""
        home.make_folder(_FOLDER)
        latest = max(self._numbers(), default=0)
        if self._seconds_left(latest):
            return None
        try:
            home.write(self._path(latest + 1), b"", os.O_EXCL)
        except FileExistsError:
            return None
        for number in sorted(self._numbers())[:-1]:
            bare_os.remove(self._path(number))  # which tells a holder that was only slow
        return self._path(latest + 1)

    def take_within(self, seconds: float) -> "str | None":
        """Takes it as `take` does, but first waits for it to lapse if that is so near."""
        left = self.seconds_left()
        if 0 < left < seconds:
            time.sleep(left + _COARSEST_TIMESTAMP_SECONDS)
        return self.take()

    def _numbers(self) -> "list[int]":
        with contextlib.suppress(OSError):
            os.utime(_FOLDER)  # asks the file server for the time, and makes NFS list the folder afresh
        parts = (name.rpartition(".") for name in home.names_in(_FOLDER))
        return [int(number) for name, _, number in parts if name == self._name and number.isdecimal()]

    def _seconds_left(self, number: int) -> float:
        try:
            with open(self._path(number), "rb") as file:
                age = os.stat(_FOLDER).st_mtime - os.fstat(file.fileno()).st_mtime
                holder = Event.read(from_json(file.read()) or {})
        except FileNotFoundError:
            return 0.0
        if holder.pid and identity.is_from_here(holder) and not identity.is_running(holder):
            return 0.0
        return max(0.0, self._seconds - abs(age))

    def _path(self, number: int) -> str:
        return f"{_FOLDER}/{self._name}.{number}"


def tie_to_process(held: str, pid: int) -> None:
    """Has a lease end with a process, so that on that node nobody need wait for it to lapse."""
    home.write(held, to_json(Event(machine=identity.machine(), pid=pid, born=identity.birth_of(pid))).encode())


def sweep_leases(prefix: str, seconds: float) -> None:
    """Removes the leases whose names start so, and that have been untouched for that long."""
    now, names = home.look_afresh(_FOLDER)
    for path in (f"{_FOLDER}/{name}" for name in names if name.startswith(prefix)):
        with contextlib.suppress(OSError):
            if now - os.stat(path).st_mtime > seconds:
                os.unlink(path)

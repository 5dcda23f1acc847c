"""Whether this machine is to keep quiet: `tailbell mute`, and quiet hours."""

import sys
import time

from ..core.records import Record, from_json, to_json
from ..core.settings import Settings
from . import bare_os, home

UNTIL_UNMUTED = 1e12


class _Mute(Record):
    version: int = 1
    until: float = 0.0


def mute(until: float) -> None:
    home.replace(home.MUTE, to_json(_Mute(version=1, until=until)).encode())


def unmute() -> None:
    bare_os.remove(home.MUTE)


def muted_until() -> "float | None":
    until = _Mute.read(from_json(home.read(home.MUTE)) or {}).until
    return until if until > time.time() else None


def reason(settings: Settings) -> "str | None":
    if muted_until():
        return "muted"
    hours, day = settings.quiet_hours, 24 * 60
    if hours and (_minute_of_the_day() - hours[0]) % day < ((hours[1] - hours[0]) % day or day):
        return "quiet hours"
    return None


def _minute_of_the_day() -> int:
    """Reads the clock in this moment's time zone. The C library would keep the one in which the process began."""
    if sys.platform == "win32":
        import ctypes

        system_time = (ctypes.c_uint16 * 8)()
        ctypes.windll.kernel32.GetLocalTime(system_time)
        return int(system_time[4] * 60 + system_time[5])
    time.tzset()
    now = time.localtime()
    return now.tm_hour * 60 + now.tm_min

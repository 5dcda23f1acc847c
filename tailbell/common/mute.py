"""Whether this machine is to keep quiet: `tailbell mute`, and quiet hours."""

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
    hours = settings.quiet_hours
    if hours:
        now, day = time.localtime(), 24 * 60
        if (now.tm_hour * 60 + now.tm_min - hours[0]) % day < ((hours[1] - hours[0]) % day or day):
            return "quiet hours"
    return None

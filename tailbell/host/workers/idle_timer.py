"""One process for a minute after a stop, for agents that do not say themselves that they are idle."""

import os
import time
from contextlib import suppress

from ...common import home, processes
from ...common.terminal import emulators
from ...core import events
from ...core.events import Event
from .. import identity
from ..recording import recorder
from . import courier

IDLE_SECONDS = 60.0
_POLL_SECONDS = 1.0


def run(stop: Event) -> None:
    """Records that the agent is idle, unless a key is pressed in its terminal first."""
    terminal = processes.terminal(stop.pid) or emulators.device(stop.place)
    if not terminal:
        return
    try:
        typed_at, deadline = _mark_for_next_key(terminal), time.monotonic() + IDLE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            if os.stat(terminal).st_atime != typed_at or (stop.pid and not identity.is_running(stop)):
                return
    except FileNotFoundError:
        return  # the terminal was closed
    if os.path.exists(home.JOURNAL):  # or tailbell was removed
        idle, settings = stop.followed_by(events.IDLED).but(call=stop.id), home.settings()
        recorder.record(idle, settings)
        if settings.channels:
            courier.run(idle)


def _mark_for_next_key(terminal: str) -> float:
    """The terminal's access time, put back if need be so that the very next key changes it."""
    times = os.stat(terminal)
    if time.time() - times.st_atime < processes.KEY_PERIOD_SECONDS:
        with suppress(PermissionError):
            os.utime(terminal, (times.st_atime - processes.KEY_PERIOD_SECONDS, times.st_mtime))
    return os.stat(terminal).st_atime

"""Tries a service again after a failure that may pass."""

import threading
from typing import Callable

from . import PassingError

RETRY_PAUSES = (1.0, 4.0, 15.0)
_LONGEST_PAUSE_SECONDS = 120.0


def persist(attempt: "Callable[[], str | None]", stale: "threading.Event | None" = None) -> "str | None":
    """Tries again after a passing failure, a few times, unless `stale` is set meanwhile."""
    for pause in RETRY_PAUSES:
        try:
            return attempt()
        except PassingError as error:
            if error.pause > _LONGEST_PAUSE_SECONDS or (stale or threading.Event()).wait(max(pause, error.pause)):
                raise
    return attempt()

"""Tries a service again after a failure that may pass."""

import threading
from typing import Callable, TypeVar

from ..core import delivery
from ..core.errors import UndeliveredError

T = TypeVar("T")


def persist(attempt: "Callable[[], T]", stale: "threading.Event | None" = None, lasts: bool = False) -> T:
    """Tries as often as the delivery policy says, unless `stale` is set meanwhile. Then raises the last failure."""
    failures = 0
    while True:
        try:
            return attempt()
        except UndeliveredError as error:
            failures += 1
            pause = delivery.pause_for_service(error, failures, lasts)
            if pause is None or (stale or threading.Event()).wait(pause):
                raise

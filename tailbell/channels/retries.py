"""Tries a service again after a failure that may pass."""

import itertools
import time
from typing import Callable, TypeVar

from ..core import delivery
from ..core.errors import UndeliveredError

T = TypeVar("T")

_BRIEF_RETRIES = 3


def persist(attempt: "Callable[[], T]", gives_up: "Callable[[float], object]", lasts: bool = False) -> T:
    """Tries as often as the delivery policy says, and then raises the last failure.

    `gives_up` waits out each pause, and returns true if there is no more reason to try.
    """
    failures = 0
    while True:
        try:
            return attempt()
        except UndeliveredError as error:
            failures += 1
            pause = delivery.pause_for_service(error, failures, lasts)
            if pause is None or gives_up(pause):
                raise


def persist_briefly(attempt: "Callable[[], T]") -> T:
    """The same for taking a message back, which is not worth holding up what comes next for minutes."""
    retries = itertools.count(1)

    def gives_up(pause: float) -> bool:
        if next(retries) > _BRIEF_RETRIES:
            return True
        time.sleep(pause)
        return False

    return persist(attempt, gives_up)

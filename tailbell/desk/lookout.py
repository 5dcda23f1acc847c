"""Lets the listener's threads sleep until something that concerns them has changed.

Each thread that polled for itself would wake the processor. So one thread looks for all of them, at its tick.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core import wire


class Watch:
    """One thread's sleep. A change that comes while the thread is at work cuts its next sleep short."""

    def __init__(self, probe: Callable[[], object]) -> None:
        """`probe` returns what is to be compared. It runs in the listener's thread, so it must be quick."""
        self._probe = probe
        self._woken = threading.Event()
        self._seen: object = None

    def sleep(self, seconds: float | None = None) -> bool:
        """Returns whether it was woken early."""
        if was_woken := self._woken.wait(seconds):
            self._woken.clear()
        return was_woken

    def wake(self) -> None:
        """Ends the sleep, from any thread."""
        self._woken.set()

    def look(self) -> None:
        before = self._seen
        try:
            self._seen = self._probe()
        except OSError as error:
            self._seen = error.errno
        if self._seen != before:
            self.wake()


class Lookout:
    def __init__(self) -> None:
        self._watches: set[Watch] = set()
        self._looked_at = time.time()

    @contextmanager
    def keeping(self, watch: Watch) -> Iterator[Watch]:
        """Looks out for that watch meanwhile. Its first sleep may be cut short for nothing."""
        self._watches.add(watch)
        try:
            watch.look()
            yield watch
        finally:
            self._watches.discard(watch)

    def look(self) -> None:
        """Wakes those whose probes say something new, and all of them if this machine has slept."""
        now = time.time()
        if abs(now - self._looked_at) > wire.LEASE_SECONDS:
            self.wake_all()
        self._looked_at = now
        for watch in tuple(self._watches):
            watch.look()

    def wake_all(self) -> None:
        for watch in tuple(self._watches):
            watch.wake()

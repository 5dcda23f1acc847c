"""Hands what stands to every outlet. Each has a thread of its own, so that a slow one delays no other."""

import copy
import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from ...core import wire
from ...core.outlet import Outlet
from ..transport import Feed
from .ringer import Ringer, Route
from .store import Store

_TICK_SECONDS, _SLOW_TICK_SECONDS = 0.5, 2.0  # while something is held
_SLOW_AFTER_SECONDS = 60.0  # with no new job: a hold may last all night
_STUCK_SECONDS = 60.0  # longer than any deadline, with its retries

Job = Callable[[Ringer], object]


@dataclass
class _Update:
    feed: Feed
    first_start: bool

    def __call__(self, ringer: Ringer) -> None:
        ringer.update(self.feed, self.first_start)


class Router:
    """Keeps the outlets' threads, and gives them their work. No method but `close` waits for one."""

    def __init__(self, store: Store, on_crash: Callable[[BaseException], None]) -> None:
        self._store, self._on_crash = store, on_crash
        self._workers: dict[str, _Worker] = {}

    def add(self, route: Route, open_outlet: Callable[[], AbstractContextManager[Outlet]]) -> None:
        """Starts an outlet. It is made, used and closed in its own thread, since a backend may be bound to one."""
        self._workers[route.name] = _Worker(route, open_outlet, self._store, self._on_crash)

    def remove(self, name: str) -> None:
        self._workers.pop(name).stop()

    def names(self) -> set[str]:
        return set(self._workers)

    def update(self, feed: Feed, first_start: bool = False, only: str = "") -> None:
        for name, worker in self._workers.items():
            if worker.route.takes(feed) and only in ("", name):
                worker.jobs.put(_Update(feed, first_start))

    def for_all(self, job: Job) -> None:
        for name in self._workers:
            self.for_one(name, job)

    def for_one(self, name: str, job: Job) -> None:
        """Has that outlet's thread run `job`, after all that it was given before."""
        self._workers[name].jobs.put(job)

    def stuck(self) -> list[str]:
        """The outlets that have been at one thing for far too long."""
        return [name for name, worker in self._workers.items() if time.monotonic() - worker.busy_since > _STUCK_SECONDS]

    def shortfalls(self) -> list[str]:
        return [worker.outlet.shortfall for worker in self._workers.values() if worker.outlet.shortfall]

    def close(self, seconds: float) -> None:
        """Lets each outlet finish what it is at, so that no banner is shown and not recorded."""
        deadline = time.monotonic() + seconds
        for worker in self._workers.values():
            worker.stop()
        for worker in self._workers.values():
            worker.join(deadline - time.monotonic())


class _Worker(threading.Thread):
    def __init__(
        self,
        route: Route,
        open_outlet: Callable[[], AbstractContextManager[Outlet]],
        store: Store,
        on_crash: Callable[[BaseException], None],
    ) -> None:
        super().__init__(name=route.name, daemon=True)
        self.route, self._open_outlet, self._store, self._on_crash = route, open_outlet, store, on_crash
        self.jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self.outlet = Outlet()  # until its own is open
        self.busy_since = float("inf")
        self.is_stopping = False
        self._given_work_at = 0.0
        self.start()

    def stop(self) -> None:
        self.is_stopping = True
        self.jobs.put(lambda _: None)

    def run(self) -> None:
        try:
            with self._open_outlet() as self.outlet:
                ringer = Ringer(self.outlet, self.route, self._store)
                while not self.is_stopping:
                    self._work(ringer, self._await_jobs(ringer))
        except BaseException as error:
            self._on_crash(error)

    def _work(self, ringer: Ringer, jobs: list[Job]) -> None:
        for job in jobs:
            if not self.is_stopping:
                self.busy_since = time.monotonic()
                job(ringer)
        self.busy_since = float("inf")

    def _await_jobs(self, ringer: Ringer) -> list[Job]:
        """Waits for work, and returns all that has piled up, with a tick if anything is held."""
        is_waiting, began, jobs = ringer.is_waiting, time.time(), []
        tick = _TICK_SECONDS if time.monotonic() - self._given_work_at < _SLOW_AFTER_SECONDS else _SLOW_TICK_SECONDS
        try:
            jobs.append(self.jobs.get(timeout=tick if is_waiting else None))
            self._given_work_at = time.monotonic()
            while True:
                jobs.append(self.jobs.get_nowait())
        except queue.Empty:
            if is_waiting and time.time() - began > wire.LEASE_SECONDS:  # this machine has slept
                ringer.drop_held()
        return [*_without_overtaken(jobs), *[Ringer.tick] * is_waiting]


def _without_overtaken(jobs: list[Job]) -> list[Job]:
    """Keeps only the last of several feeds from one home, in the place of the first: the others are stale."""
    kept: list[Job] = []
    places: dict[str, int] = {}
    for job in jobs:
        if not isinstance(job, _Update):
            kept.append(job)
            places.clear()  # it may rely on the feeds before it
        elif (place := places.get(job.feed.home)) is None:
            places[job.feed.home] = len(kept)
            kept.append(job)
        else:
            earlier = kept[place]
            assert isinstance(earlier, _Update)
            kept[place] = _Update(_merged(earlier.feed, job.feed), earlier.first_start or job.first_start)
    return kept


def _merged(earlier: Feed, later: Feed) -> Feed:
    """The later feed, which comes after a gap if either does. Neither is changed: other threads read them."""
    if later.snapshot.after_gap or not earlier.snapshot.after_gap:
        return later
    snapshot = copy.copy(later.snapshot)
    snapshot.after_gap = True
    return replace(later, snapshot=snapshot)

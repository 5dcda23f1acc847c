"""Puts a time limit on a wait, on work that may stall, or on the whole process. On the hook's path."""

import _signal  # type: ignore[import-not-found]
import _thread
import sys
import time

from .bare_os import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_STALLED_SECONDS = 0.6
_alarms: "list[object]" = []  # the one that still counts


def within(seconds: float, condition: "Callable[[], bool]") -> bool:
    """Returns whether the condition, which another process brings about, held in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


def set_alarm(seconds: float, action: "Callable[[], object]") -> None:
    """Takes the place of any earlier one. On Windows the action runs in a thread, so it must end the process itself."""
    _alarms[:] = [object()]
    if sys.platform == "win32":

        def ring(token: object) -> None:
            time.sleep(seconds)
            if token in _alarms:
                action()

        _thread.start_new_thread(ring, (_alarms[0],))
    else:
        _signal.signal(_signal.SIGALRM, lambda *_: action())
        _signal.setitimer(_signal.ITIMER_REAL, seconds)


def cancel_alarm() -> None:
    """Cancels the alarm, and `exit_at_latest_in`. Any thread may call it."""
    _alarms.clear()
    if sys.platform != "win32":
        _signal.setitimer(_signal.ITIMER_REAL, 0)


def exit_in(seconds: float) -> None:
    """Sets an alarm that ends this process, with status 0."""
    set_alarm(seconds, lambda: native._exit(0))


def exit_at_latest_in(seconds: float) -> None:
    """Backs the alarm up inside a call to a stalled file server, where no signal's handler gets to run."""
    _start_guard(exit_at=time.monotonic() + seconds)


def unless_stalled(work: "Callable[[], T]", otherwise: "T") -> "T":
    """The result of work that reads a folder whose file server may have stalled, or `otherwise` after a moment."""
    guard = _guards.pop(native.getpid(), None) or _start_guard(exit_at=None)
    if not guard:
        return work()
    results: "list[T]" = []
    if guard.does_in_time(lambda: results.append(work())):
        _guards[native.getpid()] = guard
    else:
        _start_guard(guard.exit_at)
    return results[0] if results else otherwise


class _Guard:
    """A thread that does work which may stall, and while it has none watches the time.

    It never ends. Up to Python 3.10 a thread's end loads a library, and a process that is forked meanwhile crashes.
    """

    def __init__(self, exit_at: "float | None") -> None:
        self.exit_at = exit_at
        self._asked, self._finished = _thread.allocate_lock(), _thread.allocate_lock()
        self._asked.acquire()
        self._finished.acquire()
        _thread.start_new_thread(self._serve, ())

    def does_in_time(self, work: "Callable[[], None]") -> bool:
        self._work = work
        self._asked.release()
        return self._finished.acquire(timeout=_STALLED_SECONDS)

    def _serve(self) -> None:
        if sys.platform != "win32":  # signals are the main thread's, which may be waiting for them
            real_time = range(getattr(_signal, "SIGRTMIN", 1), getattr(_signal, "SIGRTMAX", 0) + 1)
            _signal.pthread_sigmask(_signal.SIG_BLOCK, [*range(1, 32), *real_time])
        while True:
            self._await_work()
            try:
                self._work()
            except Exception:
                continue  # so it has no result
            finally:
                self._finished.release()

    def _await_work(self) -> None:
        while self.exit_at and _alarms:
            if time.monotonic() >= self.exit_at:
                native._exit(0)
            if self._asked.acquire(timeout=max(0.0, self.exit_at - time.monotonic())):
                return
        self._asked.acquire()


_guards: "dict[int, _Guard]" = {}  # the one that is free, by pid, since a fork inherits no thread


def _start_guard(exit_at: "float | None") -> "_Guard | None":
    try:
        guard = _guards[native.getpid()] = _Guard(exit_at)
    except RuntimeError:  # the user's limit on processes counts threads
        return None
    return guard

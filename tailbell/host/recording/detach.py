"""Leaves work to a process that nobody waits for."""

import sys

from ...common import fault_log, home
from ...common.bare_os import native
from ...core.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def detach(work: "Callable[[Event], None]", event: Event) -> int:
    """Calls `work`, a function at the top of its module, in a process of its own. Returns the pid."""
    # Forking is the quickest. But a fork inherits other threads' locks, and on macOS may crash if it uses the network.
    if sys.platform == "win32" or "threading" in sys.modules or (sys.platform == "darwin" and home.settings().channels):
        return _in_new_python(work, event)
    pid = native.fork()
    if pid:
        return pid
    try:
        import _signal  # type: ignore[import-not-found]

        native.setsid()
        _signal.set_wakeup_fd(-1)  # the parent's, whose number is about to be free for any file
        nowhere = native.open("/dev/null", native.O_RDWR)
        for stream in range(3):
            native.dup2(nowhere, stream)  # the agent waits until its pipes are closed
        native.closerange(3, 1024)
        native.chdir("/")
        for number in (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP, _signal.SIGTSTP):
            _signal.signal(number, _signal.SIG_DFL)
        _call_and_log_failure(work, event)
    finally:
        native._exit(0)


def _in_new_python(work: "Callable[[Event], None]", event: Event) -> int:
    import pickle
    from pathlib import Path

    from ...common import programs, pythons

    process = programs.start(*pythons.command(_take_over), cwd=Path.home().anchor, stdin=programs.PIPE)
    assert process.stdin
    with process.stdin as pipe:
        pickle.dump((work, event), pipe)
    return process.pid


def _take_over() -> None:
    """Runs in the new Python, and does what its parent wrote to stdin."""
    import pickle

    _call_and_log_failure(*pickle.load(sys.stdin.buffer))


def _call_and_log_failure(work: "Callable[[Event], None]", event: Event) -> None:
    try:
        work(event)
    except Exception as error:
        fault_log.note(work.__name__.lstrip("_"), error)

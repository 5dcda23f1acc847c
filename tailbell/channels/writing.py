"""Lets a sender hear when its request is about to go out, whichever channel makes it."""

import contextlib
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_this_thread = threading.local()


@contextlib.contextmanager
def announced_to(callback: "Callable[[], None]") -> "Iterator[None]":
    """Has this thread's requests call back once they are connected. If that raises, nothing is written."""
    _this_thread.callback = callback
    try:
        yield
    finally:
        _this_thread.callback = None


def current_callback() -> "Callable[[], None] | None":
    return getattr(_this_thread, "callback", None)

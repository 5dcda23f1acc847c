"""Seeing a test notice through to the screen."""

import time
from contextlib import closing

from ..core.errors import UndeliveredError
from ..core.notices import Notice
from ..core.settings import Settings
from ..core.wording import Wording
from . import lock
from .screen import Screen
from .store import RANG, Store
from .transport import LOCAL

_DEADLINE_SECONDS = 10.0


def show_directly(notice: Notice, settings: Settings) -> None:
    """For when no listener runs."""
    with closing(Screen(settings, on_click=lambda _: None)) as screen:
        screen.show(Wording(settings).banner(notice))


def await_listener(notice_id: str) -> None:
    """Returns once the running listener has shown the notice."""
    deadline = time.monotonic() + _DEADLINE_SECONDS
    with closing(Store()) as store:
        while not (entry := store.entry(notice_id)):
            if time.monotonic() > deadline:
                raise UndeliveredError(f"the listener did not get it within {_DEADLINE_SECONDS:.0f} s")
            time.sleep(0.02)
    if entry.outcome != RANG:
        raise UndeliveredError(f"the listener did not show it: {entry.reason}")


def await_listener_start() -> bool:
    """Returns whether a listener follows this machine, within the deadline."""
    deadline = time.monotonic() + _DEADLINE_SECONDS
    with closing(Store()) as store:
        while not (lock.is_listening() and LOCAL in store.homes()):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True

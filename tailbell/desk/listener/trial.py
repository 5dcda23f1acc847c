"""Seeing a test notice through to the screen."""

from contextlib import closing

from ...common.polling import within
from ...core.errors import UndeliveredError
from ...core.notices import Notice
from ...core.settings import Settings
from ...core.wording import Wording
from ..screen.chooser import Screen
from ..transport import LOCAL
from . import lock
from .store import HELD, RANG, Store

_DEADLINE_SECONDS = 20.0  # time for two backends to hang before the third delivers
_RETRY_SECONDS = 4.0  # time for the router to try once more


def show_directly(notice: Notice, settings: Settings) -> None:
    """For when no listener runs."""
    with closing(Screen(settings, on_click=lambda _: None)) as screen:
        screen.show(Wording(settings).banner(notice))


def await_listener(notice_id: str) -> float:
    """Returns once the running listener has shown the notice, with the time at which it got it."""
    with closing(Store()) as store:
        if not within(_DEADLINE_SECONDS, lambda: store.entry(notice_id) is not None):
            raise UndeliveredError(f"the listener did not get it within {_DEADLINE_SECONDS:.0f} s")
        within(_RETRY_SECONDS, lambda: (entry := store.entry(notice_id)) is None or entry.outcome != HELD)
        entry = store.entry(notice_id)
    if not entry or entry.outcome != RANG:
        raise UndeliveredError(f"the listener did not show it: {entry and entry.reason}")
    return entry.time


def await_listener_start() -> bool:
    """Returns whether a listener follows this machine, within the deadline.

    Holding the lock is not enough: on its very first start a listener takes what it finds for
    old news. It saves the home that it follows only after that look.
    """
    with closing(Store()) as store:
        return within(_DEADLINE_SECONDS, lambda: lock.is_listening() and LOCAL in store.homes())

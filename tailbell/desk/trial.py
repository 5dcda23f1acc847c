"""Seeing a test notice through to the screen."""

from contextlib import closing

from ..common.deadlines import within
from ..core import delivery
from ..core.errors import UndeliveredError
from ..core.notices import Notice
from ..core.settings import Settings
from ..core.wording import Wording
from .listener.control import client
from .listener.control.messages import Fate, GetFate
from .screen.chooser import Screen
from .transport import LOCAL, SHARED

_DEADLINE_SECONDS = 20.0  # time for two backends to hang before the third delivers
_RETRY_SECONDS = 4.0  # time for the router to try once more


def show_directly(notice: Notice, settings: Settings) -> str:
    """Shows a notice when no listener runs. Returns why the backend cannot tell whether it drew, if so."""
    with closing(Screen(settings)) as screen:
        return screen.doubt(screen.show(Wording(settings).banner(notice)))


def await_listener(notice_id: str, link: str | None = None) -> Fate:
    """Returns once the running listener has shown the notice, or has handed it to a backend that cannot tell."""

    def fate() -> Fate:
        return client.ask(GetFate(notice=notice_id), link)

    if not within(_DEADLINE_SECONDS, lambda: bool(fate().outcome)):
        raise UndeliveredError(f"the listener did not get it within {_DEADLINE_SECONDS:.0f} s")
    within(_RETRY_SECONDS, lambda: fate().outcome != delivery.HELD)
    if (final := fate()).outcome not in (delivery.RANG, delivery.SUMMARISED, delivery.UNCONFIRMED):
        raise UndeliveredError(f"the listener did not show it: {final.reason}")
    return final


def await_listener_start(link: str = LOCAL) -> bool:
    """Returns whether a listener follows this machine, or that link's home, within the deadline.

    That it runs is not enough: at its very first look at a home, a listener takes what it finds for old news.
    """

    def is_followed() -> bool:
        return any(row.name == link and (row.has_reported or row.state == SHARED) for row in client.state().links)

    return within(_DEADLINE_SECONDS, is_followed)

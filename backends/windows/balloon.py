"""Windows: a balloon at the tray, through plyer. It needs no WinRT."""

import atexit
import contextlib
import ctypes
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tailbell.core.errors import UndeliveredError
from tailbell.core.notices import Notice
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk import systems
from tailbell.desk.backend import DEADLINE_SECONDS, HungError
from tailbell.desk.screen import sound

from .base import WindowsBackend, tag

_MAX_TITLE, _MAX_BODY = 63, 255
_STAY_SECONDS = 30.0  # a prompt's stays until it is withdrawn


class Balloon(WindowsBackend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        if systems.current() != systems.WINDOWS:
            raise UndeliveredError("it is only for Windows. Remove TAILBELL_RENDERER")
        # Not plyer.notification, which fails in a thread of its own where nobody hears of it.
        from plyer.platforms.win.libs.balloontip import WindowsBalloonTip

        self._new_tip = WindowsBalloonTip
        self._ends: dict[str, threading.Event] = {}

    def show(self, banner: Banner) -> str:
        handle, shown = tag(banner.notice), Future[None]()
        end = self._ends[handle] = threading.Event()
        threading.Thread(target=self._hold, args=(banner, shown, end), daemon=True).start()
        try:
            shown.result(DEADLINE_SECONDS)
        except Exception as error:
            self.withdraw(handle)
            raise HungError("the tray") if isinstance(error, TimeoutError) else UndeliveredError(error) from None
        self._play_sound(banner.notice)
        return handle

    def doubt(self, handle: str) -> str:
        return "Windows does not say whether it drew a balloon, and hides them while notifications are off"

    def withdraw(self, handle: str) -> None:
        """Ends the balloon. An earlier process's ended with that process."""
        if end := self._ends.pop(handle, None):
            end.set()

    def _play_sound(self, notice: Notice) -> None:
        """Plays the sound that a toast would, since a hidden balloon makes none."""
        name = sound.windows_event(self.settings, notice)
        if sys.platform == "win32" and name and self.may_be_heard():
            import winsound

            with contextlib.suppress(RuntimeError):  # there is no sound device
                winsound.PlaySound(name, winsound.SND_ALIAS | winsound.SND_ASYNC)

    def _hold(self, banner: Banner, shown: Future[None], end: threading.Event) -> None:
        """Shows a balloon and waits, since it lasts as long as the thread that made its window."""
        try:
            tip: Any = self._new_tip(
                _cut(banner.title, _MAX_TITLE), _cut(banner.body, _MAX_BODY), "tailbell", timeout=0
            )
        except Exception as error:
            shown.set_exception(error)
            return
        shown.set_result(None)
        deadline = time.monotonic() + (float("inf") if banner.stays else _STAY_SECONDS)
        while not end.wait(0.25) and time.monotonic() < deadline:
            _answer_messages()
        tip.remove_notify()
        atexit.unregister(tip.__del__)


def _cut(text: str, units: int) -> str:
    """Fits text to a limit in UTF-16 units. Windows shows no balloon whose text is empty."""
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore") or " "


def _answer_messages() -> None:
    """Answers the window's messages, or it would hold up every program that broadcasts one."""
    if sys.platform == "win32":
        from ctypes import wintypes

        ctypes.windll.user32.PeekMessageW(ctypes.byref(wintypes.MSG()), None, 0, 0, 1)

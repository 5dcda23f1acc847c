"""Banners through the desktop-notifier library."""

import asyncio
import html
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from desktop_notifier import DesktopNotifier, Notification, Urgency

from tailbell.core import events
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk.backend import Backend

_DEADLINE_SECONDS = 3.0
T = TypeVar("T")


class Notifier(Backend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._notifier = DesktopNotifier("tailbell", app_icon=None)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def check(self) -> str | None:
        try:
            return None if self._call(self._notifier.get_capabilities()) else "it has no way to draw on this system"
        except UndeliveredError as error:
            return str(error)

    def show(self, banner: Banner) -> str:
        notice, accepted = banner.notice, threading.Event()
        notification = Notification(
            title=banner.title,
            message=html.escape(banner.body, quote=False),
            urgency=Urgency.Critical if notice.kind in events.PROMPT_KINDS else Urgency.Normal,
            on_dispatched=accepted.set,
            on_clicked=lambda: self.on_click(notice.id),
            identifier=notice.id,
        )
        self._call(self._notifier.send_notification(notification))
        if not accepted.is_set():
            raise UndeliveredError("no notification daemon took it")
        return notice.id

    def withdraw(self, handle: str) -> None:
        try:
            self._call(self._notifier.clear(handle))
        except UndeliveredError:
            return  # clicked or expired

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(coroutine, _DEADLINE_SECONDS), self._loop).result()
        except Exception as error:
            raise UndeliveredError(str(error) or "the notification daemon did not answer") from None

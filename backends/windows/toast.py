"""Windows: toasts, through desktop-notifier."""

import contextlib
import sys
from collections.abc import Callable

from desktop_notifier import DesktopNotifier, Notification, Sound

from tailbell.common.files import Changes
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk.screen import sound

from .. import notifier_calls
from .base import WindowsBackend, tag

_APP = "tailbell"
_APP_KEY = rf"SOFTWARE\Classes\AppUserModelId\{_APP}"  # the library writes it


class Toast(WindowsBackend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._loop = notifier_calls.Loop("the notification service")
        self._notifier: DesktopNotifier | None = None

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        if sys.platform == "win32" and not changes.dry_run:
            import winreg

            with contextlib.suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, _APP_KEY)

    def probe(self) -> None:
        self._loop.call(self._ready())

    def show(self, banner: Banner) -> str:
        name = sound.on_windows(self.settings, banner.notice)
        notification = Notification(
            title=banner.title,
            message=banner.body,
            urgency=notifier_calls.urgency(banner.notice),
            sound=Sound(name=name) if name else None,
            on_clicked=lambda: self.on_click(banner.notice.id),
            identifier=tag(banner.notice),
        )
        self._loop.call(notifier_calls.checked(self._loop.call(self._ready()).send_notification(notification)))
        return notification.identifier

    def withdraw(self, handle: str) -> None:
        self._loop.call(self._loop.call(self._ready()).clear(handle))

    async def _ready(self) -> DesktopNotifier:
        try:
            self._notifier = self._notifier or DesktopNotifier(_APP, app_icon=None)
        except (OSError, ImportError, RuntimeError) as error:
            raise UndeliveredError(f"this Windows has no toasts: {error}") from None
        if not await self._notifier.get_capabilities():  # the library's stand-in, which drops all
            raise UndeliveredError("toasts need Windows 10 or later")
        if not await self._notifier.has_authorisation():
            raise UndeliveredError("notifications are off. Turn them on in Settings > System > Notifications")
        return self._notifier

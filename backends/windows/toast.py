"""Windows: toasts, through desktop-notifier."""

import contextlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from tailbell.common.files import Changes
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk.screen import sound

from .. import ICON, notifier_calls
from ..event_loop import EventLoop
from ..replacing import Replacing
from .base import WindowsBackend, tag

if TYPE_CHECKING:
    from desktop_notifier import DesktopNotifier

_APP = "tailbell"
_APP_KEY = rf"SOFTWARE\Classes\AppUserModelId\{_APP}"  # the library writes it


class Toast(WindowsBackend, Replacing):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        notifier_calls.prepare_import()
        self._loop = EventLoop("the notification service")
        self._notifier: DesktopNotifier | None = None
        self._notice_ids: dict[str, str] = {}  # by tag

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        if sys.platform == "win32" and not changes.dry_run:
            import winreg

            with contextlib.suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, _APP_KEY)

    def probe(self) -> None:
        self._loop.call(self._ready())

    def max_buttons(self) -> int:
        return 5

    def show(self, banner: Banner) -> str:
        from desktop_notifier import Button, Notification, Sound, Urgency

        name, handle = sound.on_windows(self.settings, banner.notice), tag(banner.notice)
        notification = Notification(
            title=banner.title,
            message=banner.body,
            urgency=Urgency.Critical if banner.stays else Urgency.Normal,
            buttons=tuple(Button(button.label, identifier=button.key.encode().hex()) for button in banner.buttons),
            sound=Sound(name=name) if name else None,
            identifier=handle,
        )
        self._notice_ids[handle] = banner.notice.id
        self._loop.call(notifier_calls.checked(self._loop.call(self._ready()).send_notification(notification)))
        return handle

    def is_up(self, handle: str) -> bool:
        return handle in self._loop.call(self._loop.call(self._ready()).get_current_notifications())

    def withdraw(self, handle: str) -> None:
        self._notice_ids.pop(handle, None)
        self._loop.call(self._loop.call(self._ready()).clear(handle))

    async def _ready(self) -> "DesktopNotifier":
        self._notifier = self._notifier or self._new_notifier()
        if not await self._notifier.get_capabilities():  # the library's stand-in, which drops all
            raise UndeliveredError("toasts need Windows 10 or later")
        if not await self._notifier.has_authorisation():
            raise UndeliveredError("notifications are off. Turn them on in Settings > System > Notifications")
        return self._notifier

    def _new_notifier(self) -> "DesktopNotifier":
        """Takes clicks at the notifier: the library forgets a toast's own handlers when it times out."""
        from desktop_notifier import DesktopNotifier, Icon

        try:
            notifier = DesktopNotifier(_APP, app_icon=Icon(path=ICON))
        except (OSError, ImportError, RuntimeError) as error:
            raise UndeliveredError(f"this Windows has no toasts: {error}") from None
        notifier.on_clicked, notifier.on_button_pressed = self._clicked, self._clicked
        return notifier

    def _clicked(self, handle: str, button: str | None = None) -> None:
        if handle not in self._notice_ids:
            return
        if button is None:
            self.on_click(self._notice_ids[handle])
        else:
            self.on_press(self._notice_ids[handle], bytes.fromhex(button).decode())

"""Notification Center, as seen from inside Tailbell.app: desktop-notifier's backend, with what that lacks.

The numbers are those of Apple's UserNotifications headers.
"""

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from desktop_notifier import Button, Notification, Sound, Urgency
from desktop_notifier.backends import macos
from rubicon.objc import objc_method, py_from_ns
from rubicon.objc.runtime import objc_block, objc_id

from tailbell.core.errors import UndeliveredError

from ... import notifier_calls
from .protocol import Click, Permission

_NOT_DETERMINED, _DENIED = 0, 1
_STYLE_NONE, _STYLE_ALERT = 0, 2
_SETTING_DISABLED = 1
_PRESENT_SOUND, _PRESENT_LIST, _PRESENT_BANNER = 1 << 1, 1 << 3, 1 << 4
_BUTTON = "button:"  # before a button's key, so that no key is taken for one of macOS's own actions
_LISTING_SECONDS = 3.0


class TailbellDelegate(macos.NotificationCenterDelegate):
    @objc_method  # type: ignore[untyped-decorator]
    def userNotificationCenter_willPresentNotification_withCompletionHandler_(  # noqa: N802
        self, center: objc_id, notification: objc_id, completion_handler: objc_block
    ) -> None:
        """Asks for a banner even while this is the active application, as it is after a click."""
        completion_handler(_PRESENT_SOUND | _PRESENT_LIST | _PRESENT_BANNER)


class Centre(macos.CocoaNotificationCenter):
    """Notification Center, as the listener may ask it.

    `permission`, `ask`, `show`, `is_up`, `withdraw` and `test` are the requests.
    """

    def __init__(self, on_click: Callable[[Click], None]) -> None:
        super().__init__("Tailbell")
        self._categories: dict[str, Any] = {}  # one for each banner that has buttons, by its token
        self._delegate = TailbellDelegate.alloc().init()  # the centre holds it only weakly
        self._delegate.implementation = self
        self.nc.delegate = self._delegate
        # Not on each notification, so that those of an earlier process are heard too.
        self.on_clicked = lambda token: on_click(Click(clicked=token, button=None))
        self.on_button_pressed = lambda token, action: on_click(
            Click(clicked=token, button=action.removeprefix(_BUTTON))
        )

    async def permission(self) -> Permission:
        """Reads the settings, which the library folds into one boolean."""
        read: Future[Permission] = Future()

        def take(pointer: objc_id) -> None:
            settings = py_from_ns(pointer)
            status, style = settings.authorizationStatus, settings.alertStyle
            found = Permission(
                status="not asked" if status == _NOT_DETERMINED else "refused" if status == _DENIED else "allowed",
                style="none" if style == _STYLE_NONE else "alerts" if style == _STYLE_ALERT else "banners",
                has_sound=settings.soundSetting != _SETTING_DISABLED,
            )
            read.set_result(found)

        self.nc.getNotificationSettingsWithCompletionHandler(take)
        return await asyncio.wrap_future(read)

    async def ask(self) -> None:
        """Returns once the person has answered, or the request has run out."""
        try:
            await notifier_calls.checked(self.request_authorisation())
        except notifier_calls.RefusedError:
            if (await self.permission())["status"] == "not asked":  # the person's own refusal is an error too
                raise

    async def show(self, token: str, title: str, body: str, sound: str, buttons: list[tuple[str, str]]) -> None:
        """Shows a banner, never as critical: that would be "time sensitive", and break through a Focus."""
        native_buttons = tuple(Button(label, identifier=_BUTTON + key) for key, label in buttons)
        native_sound = Sound(name=sound) if sound else None
        await self._deliver(Notification(title, body, buttons=native_buttons, sound=native_sound, identifier=token))

    async def is_up(self, token: str) -> bool:
        return token in await self.get_current_notifications()

    async def withdraw(self, token: str) -> None:
        await self.clear(token)
        if self._categories.pop(token, None):
            self._register_categories()
        await self.is_up(token)  # a round trip, since this process may be ended next

    async def test(self) -> None:
        await self._deliver(Notification("Tailbell", "Self-test", urgency=Urgency.Low, identifier="self-test"))
        await self.withdraw("self-test")

    async def _deliver(self, notification: Notification) -> None:
        """Sends a notification, and waits until Notification Center lists it."""
        await notifier_calls.checked(self.send(notification))
        for _ in range(30):
            if await self.is_up(notification.identifier):
                return
            await asyncio.sleep(_LISTING_SECONDS / 30)
        await self.withdraw(notification.identifier)  # or it might come late, beside the next backend's
        raise UndeliveredError("Notification Center did not take the notification")

    async def _find_or_create_notification_category(self, notification: Notification) -> str:
        """Registers the banner's buttons.

        The library's own would work on a locked screen, and would give equal labels the keys of their first use.
        """
        if not notification.buttons:
            return ""
        when_unlocked = macos.UNNotificationActionOptionAuthenticationRequired
        actions = [
            macos.UNNotificationAction.actionWithIdentifier(
                button.identifier, title=button.title, options=when_unlocked
            )
            for button in notification.buttons
        ]
        name = uuid.uuid4().hex
        self._categories[notification.identifier] = macos.UNNotificationCategory.categoryWithIdentifier(
            name, actions=actions, intentIdentifiers=[], options=macos.UNNotificationCategoryOptionNone
        )
        self._register_categories()
        await self._get_notification_categories()  # a round trip, so that it is known before its banner comes
        return name

    def _register_categories(self) -> None:
        self.nc.setNotificationCategories(macos.NSSet.setWithArray(list(self._categories.values())))

    def _clear_notification_categories(self) -> None:
        """Does nothing. The library clears them at each start, so `doctor` would take the listener's buttons away."""

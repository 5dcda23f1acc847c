"""Linux: the desktop's notification daemon, over D-Bus."""

import asyncio
import html
import os
from collections.abc import Callable
from typing import Any

from dbus_fast import Message, MessageType
from desktop_notifier import Notification, Sound, Urgency
from desktop_notifier.backends.dbus import DBusDesktopNotifier

from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk.backend import Backend
from tailbell.desk.screen import sound
from tailbell.desk.screen.tools import Call

from .. import notifier_calls

_NAME, _PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
_FIX = "Start one, such as dunst or mako, or set TAILBELL_RENDERER=console"
_BRIEFLY_SECONDS = 1.0
_UNTIL_CLOSED, _AS_THE_DAEMON_LIKES = 0, -1

# Do Not Disturb is no part of the standard. By the daemon's name: a property, or a command and its word for it.
_QUIET_PROPERTIES = {"dunst": ("org.dunstproject.cmd0", "paused"), "Plasma": (_NAME, "Inhibited")}
_QUIET_COMMANDS = {
    "gnome-shell": ("gsettings get org.gnome.desktop.notifications show-banners", "false"),
    "Cinnamon": ("gsettings get org.cinnamon.desktop.notifications display-notifications", "false"),
    "Xfce Notify Daemon": ("xfconf-query -c xfce4-notifyd -p /do-not-disturb", "true"),
    "SwayNotificationCenter": ("swaync-client --get-dnd --skip-wait", "true"),
    "mako": ("makoctl mode", "do-not-disturb"),
}


class Daemon(Backend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._loop = notifier_calls.Loop("the notification daemon")
        self._bus = _Bus()

    def probe(self) -> None:
        self._loop.call(self._bus.capabilities())

    def is_do_not_disturb(self) -> bool:
        try:
            return self._loop.call(self._bus.is_quiet())
        except UndeliveredError:
            return False

    def show(self, banner: Banner) -> str:
        return self._loop.call(self._show(banner))

    def has_lost(self, handle: str) -> bool:
        return not self._loop.call(self._bus.gave(handle))

    def withdraw(self, handle: str) -> None:
        """A frozen daemon finds the request when it thaws, so there is no need to wait long."""
        self._loop.call(self._withdraw(handle), _BRIEFLY_SECONDS)

    async def _withdraw(self, handle: str) -> None:
        await asyncio.shield(self._bus.close(handle))

    async def _show(self, banner: Banner) -> str:
        capabilities = await self._bus.capabilities()  # first, so that a frozen daemon is sent no banner
        is_quiet = await self._bus.is_quiet()
        urgency = notifier_calls.urgency(banner.notice)
        name = None if is_quiet and self.settings.respect_focus else sound.on_linux(self.settings, banner.notice)
        daemon_plays = name and "sound" in capabilities and not is_quiet and not os.path.isabs(name)
        notification = Notification(
            title=banner.title,
            message=html.escape(banner.body, quote=False) if "body-markup" in capabilities else banner.body,
            urgency=Urgency.Normal if is_quiet else urgency,  # GNOME and KDE let a critical one through
            timeout=_UNTIL_CLOSED if urgency == Urgency.Critical else _AS_THE_DAEMON_LIKES,
            sound=Sound(name=name) if daemon_plays else None,
            on_clicked=lambda: self.on_click(banner.notice.id),
        )
        handle = await self._bus.post(notification)
        if name and not daemon_plays:
            sound.play_on_linux(name)
        return handle


class _Bus(DBusDesktopNotifier):
    """The library's connection, with handles that outlive this process.

    A handle is the bus's id, the daemon's unique name on it, and the daemon's number for the banner.
    Numbers start again with each daemon, and unique names with each bus.
    """

    def __init__(self) -> None:
        super().__init__("tailbell")
        self._bus_id = self._owner = self._product = ""
        self._connecting = asyncio.Lock()

    async def capabilities(self) -> list[str]:
        """Also learns which daemon runs now."""
        await self._connect()
        reply = await self._ask(_NAME, "GetCapabilities")
        if reply.sender != self._owner:
            self._product = (await self._ask(_NAME, "GetServerInformation")).body[0]
            self._owner = str(reply.sender)
        return list(reply.body[0])

    async def is_quiet(self) -> bool:
        if self._product in _QUIET_COMMANDS:
            command, word = _QUIET_COMMANDS[self._product]
            return word in (Call(command.split()).output(_BRIEFLY_SECONDS) or "").split()
        if self._product in _QUIET_PROPERTIES:
            arguments = _QUIET_PROPERTIES[self._product]
            reply = await self._call(self._owner, "org.freedesktop.DBus.Properties", "Get", "ss", *arguments)
            return reply.message_type == MessageType.METHOD_RETURN and bool(reply.body[0].value)
        return False

    async def post(self, notification: Notification) -> str:
        posting = asyncio.ensure_future(self._post(notification))
        try:
            return await asyncio.shield(posting)
        except asyncio.CancelledError:
            posting.add_done_callback(self._take_back)
            raise

    async def gave(self, handle: str) -> bool:
        await self._connect()
        return handle.split(maxsplit=1)[0] == self._bus_id

    async def close(self, handle: str) -> None:
        _, owner, number = handle.split()
        if await self.gave(handle):  # an error in reply means that the banner or its daemon is gone already
            await self._call(owner, _NAME, "CloseNotification", "u", int(number))

    async def _post(self, notification: Notification) -> str:
        await notifier_calls.checked(self.send(notification))
        number = self._platform_to_interface_notification_identifier.inverse[notification.identifier]
        return f"{self._bus_id} {self._owner} {number}"

    def _take_back(self, posting: asyncio.Future[str]) -> None:
        """A banner that came after its deadline is being shown anew, and nobody holds its handle."""
        if not posting.exception():
            self._closing = asyncio.ensure_future(self.close(posting.result()))

    async def _connect(self) -> None:
        async with self._connecting:
            if not (self._bus_id and self.bus.connected):
                await self._connect_anew()

    async def _connect_anew(self) -> None:
        self._bus_id = self._owner = ""
        try:
            await self._init_dbus()
            self._bus_id = (await self._call("org.freedesktop.DBus", "org.freedesktop.DBus", "GetId")).body[0]
        except Exception as error:
            raise UndeliveredError(f"no notification daemon answers ({error}). {_FIX}") from None
        finally:
            if not self._bus_id and hasattr(self, "bus"):
                self.bus.disconnect()  # the library would leave a connection behind at each try

    async def _ask(self, destination: str, method: str) -> Message:
        reply = await self._call(destination, _NAME, method)
        if reply.message_type == MessageType.ERROR:
            raise UndeliveredError(f"no notification daemon answers ({reply.error_name}). {_FIX}")
        return reply

    async def _call(self, destination: str, interface: str, method: str, signature: str = "", *body: Any) -> Message:
        return await self.bus.call(Message(destination, _PATH, interface, method, signature=signature, body=list(body)))

"""The calls and signals of the Desktop Notifications Specification.

desktop-notifier is of no use here: it can neither replace a notification nor pass a hint.
"""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from tailbell.core.errors import UndeliveredError
from tailbell.desk.screen.tools import Call

from .. import ICON
from .habits import HABITS, Habits

LOW, NORMAL, CRITICAL = 0, 1, 2
UNTIL_CLOSED, AS_THE_DAEMON_LIKES = 0, -1
BRIEFLY_SECONDS = 1.0

_NAME, _PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
_BUS_ITSELF = "org.freedesktop.DBus"
_FIX = "Start one, such as dunst or mako, or set TAILBELL_RENDERER=console"


class Server(NamedTuple):
    """One run of a daemon. Its numbers for banners start again with each run, and unique names with each bus."""

    bus_id: str
    unique_name: str
    product: str
    capabilities: list[str]

    @property
    def habits(self) -> Habits:
        return HABITS.get(self.product, Habits())


class Notification(NamedTuple):
    title: str
    body: str
    actions: list[str]  # each key, and then its label
    urgency: int
    timeout: int
    sound: str = ""  # a name in the sound theme
    application: str = "tailbell"
    desktop_entry: str = ""
    is_transient: bool = False


class Bus:
    """The session bus, connected at first use and again after it broke."""

    def __init__(self, on_signal: Callable[[Message], None]) -> None:
        self._on_signal = on_signal
        self._connection: MessageBus | None = None
        self._id = ""
        self._connecting = asyncio.Lock()

    async def identity(self) -> str:
        async with self._connecting:
            if not (self._connection and self._connection.connected):
                await self._connect()
        return self._id

    async def server(self, known: Server | None) -> Server:
        """Asks which daemon runs now, which may be the one that is `known`."""
        bus_id, reply = await self.identity(), await self._ask(_NAME, "GetCapabilities")
        if known and (known.bus_id, known.unique_name) == (bus_id, reply.sender):
            return known
        product = (await self._ask(_NAME, "GetServerInformation")).body[0]
        return Server(bus_id, str(reply.sender), product, list(reply.body[0]))

    async def is_quiet(self, server: Server) -> bool:
        """Whether Do Not Disturb is on, which is no part of the standard."""
        if server.habits.quiet_command:
            command, word = server.habits.quiet_command
            return word in (Call(command.split()).output(BRIEFLY_SECONDS) or "").split()
        if arguments := server.habits.quiet_property:
            reply = await self._call(server.unique_name, f"{_BUS_ITSELF}.Properties", "Get", "ss", *arguments)
            return reply.message_type == MessageType.METHOD_RETURN and bool(reply.body[0].value)
        return False

    async def notify(self, server: Server, notification: Notification, replaces: int = 0) -> int:
        """Returns the daemon's number for it."""
        hints = {"urgency": Variant("y", notification.urgency)}
        if notification.sound:
            hints["sound-name"] = Variant("s", notification.sound)
        else:
            hints["suppress-sound"] = Variant("b", True)
        if notification.desktop_entry:
            hints["desktop-entry"] = Variant("s", notification.desktop_entry)
        if notification.is_transient:
            hints["transient"] = Variant("b", True)
        icon = str(ICON) if server.habits.has_room_for_icon else ""
        texts = (icon, notification.title, notification.body, notification.actions)
        arguments = (notification.application, replaces, *texts, hints, notification.timeout)
        reply = await self._call(server.unique_name, _NAME, "Notify", "susssasa{sv}i", *arguments)
        if reply.message_type == MessageType.ERROR:
            raise UndeliveredError(f"the notification daemon refused it: {reply.error_name}")
        return int(reply.body[0])

    async def close(self, unique_name: str, number: int) -> None:
        """Closes a banner. An error in reply only means that the banner or its daemon is gone already."""
        await self._call(unique_name, _NAME, "CloseNotification", "u", number)

    async def _connect(self) -> None:
        try:
            self._connection = await MessageBus().connect()
        except Exception as error:
            raise UndeliveredError(f"no notification daemon answers ({error}). {_FIX}") from None
        self._connection.add_message_handler(self._receive)
        await self._call(_BUS_ITSELF, _BUS_ITSELF, "AddMatch", "s", f"type='signal',interface='{_NAME}'")
        self._id = (await self._call(_BUS_ITSELF, _BUS_ITSELF, "GetId")).body[0]

    def _receive(self, message: Message) -> None:
        if message.message_type == MessageType.SIGNAL and message.interface == _NAME:
            self._on_signal(message)

    async def _ask(self, destination: str, method: str) -> Message:
        reply = await self._call(destination, _NAME, method)
        if reply.message_type == MessageType.ERROR:
            raise UndeliveredError(f"no notification daemon answers ({reply.error_name}). {_FIX}")
        return reply

    async def _call(self, destination: str, interface: str, method: str, signature: str = "", *body: Any) -> Message:
        assert self._connection
        path = "/org/freedesktop/DBus" if destination == _BUS_ITSELF else _PATH
        message = Message(destination, path, interface, method, signature=signature, body=list(body))
        return await self._connection.call(message)

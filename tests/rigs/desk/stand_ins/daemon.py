"""A notification daemon on a real bus that calls itself Cinnamon's, plays sounds and knows no markup."""

# ruff: noqa: F722, F821, N802 - dbus-fast reads D-Bus signatures from the annotations

import asyncio

from centre import Centre
from dbus_fast.aio import MessageBus
from dbus_fast.service import ServiceInterface, method

centre = Centre()


class Notifications(ServiceInterface):
    @method()
    def GetCapabilities(self) -> "as":
        return ["body", "persistence", "sound"]

    @method()
    def GetServerInformation(self) -> "ssss":
        return ["Cinnamon", "Linux Mint", "6", "1.2"]

    @method()
    async def Notify(
        self, app: "s", old: "u", icon: "s", title: "s", body: "s", actions: "as", hints: "a{sv}", timeout: "i"
    ) -> "u":
        while centre.has("Notify waits"):
            await asyncio.sleep(0.05)
        centre.note("notified", body=body, hints={name: each.value for name, each in hints.items()}, timeout=timeout)
        return len(centre.notes("notified"))

    @method()
    def CloseNotification(self, number: "u"):
        centre.note("closed", number=number)


async def main():
    bus = await MessageBus().connect()
    bus.export("/org/freedesktop/Notifications", Notifications("org.freedesktop.Notifications"))
    await bus.request_name("org.freedesktop.Notifications")
    centre.set("daemon runs")
    await bus.wait_for_disconnect()


asyncio.run(main())
